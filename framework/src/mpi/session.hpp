// MPI's lifetime, whether Rivno or the program owns it.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "transport.hpp"

namespace rivno::detail {

/// An exception of this rank's own, and no Error, is unwinding this thread's stack.
[[nodiscard]] bool is_unwinding_alone();

/// Initialises MPI unless the program has. The last session then finalises it.
///
/// A rank that an exception of its own unwinds cannot count on the others to follow. It finalises
/// only at exit, and aborts the job if they still have their Runtime a few seconds later.
class MpiSession : boost::noncopyable {
 public:
  MpiSession();
  ~MpiSession();

  /// `shutdown` is called if the program finalises MPI while this session lives.
  void before_finalize(std::function<void()> shutdown) const;

  /// Collective, for a process that is about to exit. Every session is shut down and MPI is
  /// finalised, whoever initialised it. Does nothing if MPI is already finalised.
  static void finalize_now();

  /// Collective. The same, and then it exits so that the launcher reports `status`.
  [[noreturn]] static void end_job(int status);

  /// Takes a transport that has begun to drain, and keeps it until it has. This does not wait for
  /// the other ranks, which may themselves be waiting for this one in the program's own MPI calls.
  static void retire(std::unique_ptr<Transport> transport);

  /// Collective. Only the first call with all of the job's ranks, in their order, counts. See
  /// `EndWatch`.
  static void watch_for_early_ends(const Communicator& comm, double patience_seconds);
  /// Now and then, from a thread of Rivno's.
  static void look_for_early_ends();
  /// After `finalize_now`: the lowest rank that had an uncaught Error, where that is known.
  [[nodiscard]] static std::optional<int> first_failed_rank();

  /// Whether any thread may call MPI, one at a time.
  [[nodiscard]] static bool allows_any_thread();

 private:
  std::uint64_t number_ = 0;
};

}  // namespace rivno::detail
