// Slices of pieces that have no size: a walk of a counted number of steps through the split tree.
// Thieves cannot reach the walk's pieces, so it ends soon after anyone has wanted work.
#pragma once

#include <rivno/detail/step_counter.hpp>

#include "balancer/policy/grain.hpp"
#include "slicer.hpp"

namespace rivno::detail {

/// The host calls `begin_walk`, then `step` after each step until that is false, and `end_walk`.
class StepSlicer final : public Slicer, public StepCounter {
 public:
  /// `end_lap` reads the host's clock, and gives the seconds of the steps that have been made.
  StepSlicer(Pool& pool, int worker, Host& host, std::function<double(std::uint64_t steps)> end_lap)
      : Slicer(pool, worker, host), StepCounter(pool.demand()), end_lap_(std::move(end_lap)) {}

  void restart() override { steps_.restart(); }

  /// While steps are slow or untried, or a neighbour starves, a walk has only one.
  [[nodiscard]] std::uint64_t budget() const { return pool_.hungry() ? 1 : steps_.budget(); }
  void begin_walk(std::uint64_t steps);
  [[nodiscard]] bool is_walking() const { return is_walking_; }
  void end_walk() { end_lap_(is_walking_ ? steps_allowed_ - steps_left() : 0); }

  /// For a host that walks by itself: adds to the batch, up to `most_pieces`.
  void fill_batch(std::size_t most_pieces);
  /// Takes what such a host has left of the batch, from left to right.
  void put_back(std::vector<Piece>& rest);

 private:
  void allow_steps(std::uint64_t steps);
  bool sees_demand();
  bool renew() override;

  std::function<double(std::uint64_t)> end_lap_;
  StepControl steps_;
  std::uint64_t steps_allowed_ = 0;
  bool is_walking_ = false;
};

}  // namespace rivno::detail
