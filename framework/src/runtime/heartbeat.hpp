// Shows which ranks still answer, and carries their delays to rank 0.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "balancer/policy/victims.hpp"
#include "balancer/protocol/message.hpp"
#include "delays.hpp"
#include "mpi/transport.hpp"

namespace rivno::detail {

/// Each edge of the spanning tree has one packet, which its two ranks pass back and forth while
/// they have a job open. So nothing piles up at a rank that is silent. Safe for all threads.
class Heartbeat {
 public:
  /// `exchange` is called about once in `tick_seconds`.
  Heartbeat(std::unique_ptr<Transport> transport, const RankTopology& topology,
            double tick_seconds);

  /// On a thread that may call MPI, with the rank's oldest open job.
  void exchange(JobId oldest, double now);
  void set_own(Delays own);
  /// Gives up the draining transport.
  std::unique_ptr<Transport> leave();

  struct View {
    /// Of this rank, and of those below it in the tree.
    Delays below{};
    /// Silent ranks elsewhere, as far as the parent has told of them, or the parent itself.
    Delays above{};
    /// For this long, nothing that this rank knows has reached its parent.
    double cut_off_seconds = 0;
  };
  [[nodiscard]] View view(double now) const;

 private:
  struct Neighbour {
    int rank = 0;
    bool has_packet = false;
    double silent_seconds = 0;
    Delays told{};
  };

  /// It has missed several turns.
  [[nodiscard]] double late_seconds() const { return 8 * tick_seconds_; }
  [[nodiscard]] Delays known_from(const Neighbour& neighbour) const;
  [[nodiscard]] View fresh_view() const;

  std::unique_ptr<Transport> transport_;
  const int parent_;
  const double tick_seconds_;
  mutable std::mutex mutex_;
  std::vector<Neighbour> neighbours_;
  Delays own_;
  JobId oldest_ = 0;
  double last_exchange_ = 0;
};

}  // namespace rivno::detail
