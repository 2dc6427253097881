// What the ranks of one host can tell one another without calling MPI: since when each has waited.
#pragma once

#include <atomic>
#include <boost/core/noncopyable.hpp>
#include <optional>
#include <span>

#include "communicator.hpp"

namespace rivno::detail {

/// In shared memory. A rank that cannot map it, as on another host, never counts as waiting.
class HostTimes : boost::noncopyable {
 public:
  /// Collective.
  explicit HostTimes(const Communicator& comm);
  ~HostTimes();

  // At `now`, this rank has been in that state since then.
  void note_blocked(double since, double now) { note(since, now, false); }
  void note_ended(double since, double now) { note(since, now, true); }

  /// The lowest rank that has ended.
  [[nodiscard]] std::optional<int> ended_rank() const { return first_rank(true); }
  /// The lowest rank that is blocked, if all have been blocked or ended together for that long.
  [[nodiscard]] std::optional<int> deadlock(double seconds) const;

 private:
  struct Wait {
    std::atomic<double> since;
    std::atomic<double> until;
    std::atomic<bool> has_ended;
  };

  void note(double since, double now, bool has_ended);
  [[nodiscard]] std::optional<int> first_rank(bool has_ended) const;

  int rank_;
  std::span<Wait> waits_;
};

}  // namespace rivno::detail
