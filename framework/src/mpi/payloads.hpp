// Bulk data, which goes from where it lies to where it is wanted with no copy of ours.
#pragma once

#include <mpi.h>

#include <boost/core/noncopyable.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace rivno::detail {

/// Ranges of memory, in rising order.
using Runs = std::vector<std::span<std::byte>>;

/// Under 2 GiB in all.
struct Payload {
  Runs runs;
  /// Keeps that memory until MPI has done with it, which can be after its job has ended.
  std::shared_ptr<const void> memory;
};

/// A payload is sent only to a receive that has been posted, so none is ever left unmatched. One
/// thread at a time.
class Payloads : boost::noncopyable {
 public:
  Payloads(MPI_Comm comm, int first_tag) : comm_(comm), first_tag_(first_tag) {}
  /// Ends the receives that nobody answered.
  ~Payloads();

  [[nodiscard]] bool can_expect() const;
  /// Returns the tag to send with. The sender may also answer with an empty payload.
  int expect(int from, Payload payload);
  void send(int to, int tag, Payload payload);

  struct Completion {
    int tag;
    bool empty;
  };
  std::vector<Completion> poll();

  [[nodiscard]] std::uint64_t received() const { return received_; }
  [[nodiscard]] bool is_moving() const { return !requests_.empty(); }
  [[nodiscard]] bool is_sending() const { return requests_.size() > receiving_; }

 private:
  static constexpr int outgoing = -1;
  struct Pending {
    int tag;
    std::shared_ptr<const void> memory;
    bool from_anyone = false;
  };

  MPI_Comm comm_;
  int first_tag_;
  std::vector<MPI_Request> requests_;
  std::vector<Pending> pending_;
  std::vector<int> free_tags_;
  std::vector<int> finished_;
  std::vector<MPI_Status> statuses_;
  std::size_t receiving_ = 0;
  std::uint64_t received_ = 0;
};

}  // namespace rivno::detail
