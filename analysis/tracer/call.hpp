// One MPI call that has succeeded, and what it sends to whom.
#pragma once

#include <cstdint>

#include "recorder.hpp"

namespace tracer {

class Call {
 public:
  /// A call that makes a `persistent` request sends nothing yet, so its messages are stored.
  Call(Recorder& owner, Kind kind, MPI_Comm handle, const MPI_Request* persistent);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  [[nodiscard]] const Communicator& comm() const { return comm_; }

  void message(int peer, std::uint64_t bytes);
  /// One message of a collective. It is ignored if it is empty, or addressed to this rank.
  void collective_message(int peer, std::uint64_t bytes);
  void collective_to_all(std::uint64_t bytes, bool only_later = false);

 private:
  Recorder& recorder_;
  ThreadState& thread_;
  Communicator& comm_;
  const MPI_Request* persistent_;
  /// Its list of messages is filled only for a persistent request.
  Transmission transmission_;
};

/// The bytes sent, without a datatype's gaps. With no items the type may be null, so MPI is not
/// asked.
std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type);

}  // namespace tracer
