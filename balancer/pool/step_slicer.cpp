#include "step_slicer.hpp"

namespace rivno::detail {

void StepSlicer::begin_walk(std::uint64_t steps) {
  sees_demand();
  steps_.note_shown(host_.now());
  allow_steps(steps);
}

void StepSlicer::allow_steps(std::uint64_t steps) {
  steps_allowed_ = steps;
  allow(static_cast<std::int64_t>(steps));
  is_walking_ = true;
}

bool StepSlicer::sees_demand() {
  host_.poll(false);
  const bool wanted = take_demand();
  if (wanted) steps_.note_demand(host_.now());
  return wanted;
}

bool StepSlicer::renew() {
  const std::uint64_t steps = steps_allowed_ - steps_left();
  const double seconds = end_lap_(steps);
  steps_.record(steps, seconds);
  pool_.throughput().record(worker_, steps, seconds, 0);
  is_walking_ = false;
  if (!steps_.may_renew(steps_allowed_, host_.now()) || sees_demand() || host_.is_cut_short())
    return false;
  allow_steps(steps_.budget());
  return true;
}

void StepSlicer::fill_batch(std::size_t most_pieces) {
  // Half stay where thieves can reach them.
  if (most_pieces > 1 && steps_allowed_ > 1)
    pool_.pop_more(worker_, items_left_ / 2, most_pieces, batch);
}

void StepSlicer::put_back(std::vector<Piece>& rest) {
  batch.clear();
  if (!rest.empty()) pool_.push(worker_, rest, 0);
  rest.clear();
}

}  // namespace rivno::detail
