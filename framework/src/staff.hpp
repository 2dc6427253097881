// Which thread does what: one leads the workers, and another attends to messages meanwhile.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <rivno/options.hpp>

#include "companion.hpp"
#include "crew.hpp"
#include "exchange.hpp"
#include "placement.hpp"
#include "slicer.hpp"

namespace rivno::detail {

/// The calling thread leads, as worker 0, and the companion answers thieves when the workers are
/// inside long pieces. The two swap roles where MPI allows only the calling thread, and where the
/// leader needs a stack of a set size.
class Staff {
 public:
  Staff(Exchange& exchange, const Options& options, const Placement& placement, int rank);
  Staff(const Staff&) = delete;
  Staff& operator=(const Staff&) = delete;
  ~Staff();

  struct Roles {
    bool caller_leads;
    Pollers pollers;
  };

  /// With `brief_pieces` nobody need cover for a long one, so the calling thread leads even where
  /// it alone may call MPI. That spares each run two changes of thread, and the worker
  /// interruptions.
  [[nodiscard]] Roles roles(bool brief_pieces) const;

  /// Returns when `leader` has. `stream` is rank 0's, for the calling thread to consume.
  void lead(Roles roles, const std::function<void()>& leader, const Pool& pool, Delivery* stream);

  [[nodiscard]] double spin_seconds() const { return spin_seconds_; }
  /// For the leader: runs all the workers. The first `threads` are on the CPU, and the rest drive
  /// GPUs.
  void work(int threads, int workers, const Crew::Body& body);

 private:
  void attend(const Pool* pool, Delivery* stream);

  Exchange& exchange_;
  bool workers_poll_;
  bool caller_leads_;
  std::uint64_t stack_bytes_;
  double spin_seconds_;
  std::unique_ptr<Crew> crew_;
  std::unique_ptr<Crew> drivers_;
  int most_drivers_ = 0;
  const std::function<void()>* leader_ = nullptr;
  std::atomic<bool> leading_ = false;
  std::optional<Companion> companion_;
};

}  // namespace rivno::detail
