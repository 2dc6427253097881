// Slices of a tree with no sizes: a walk on a private stack, which thieves see only between slices.
#include <algorithm>
#include <iterator>

#include "balancer/policy/grain.hpp"
#include "slicer.hpp"

namespace simulator {
namespace {

class StepSlicer final : public Slicer {
 public:
  using Slicer::Slicer;

  bool begin() override {
    std::optional<balancer::Piece> piece = next_piece();
    if (!piece) return false;
    // While steps are slow or untried, only the node's own value is kept back.
    const bool split = steps_.budget() == 1 && split_off_first(*piece);
    private_.push_back(std::move(*piece));
    if (split) {
      pay();
      phase_ = Phase::splitting;
    } else {
      start_walk();
    }
    return true;
  }

  bool proceed() override {
    const Phase ended = std::exchange(phase_, Phase::between_slices);
    if (ended == Phase::splitting) {
      context().pool.stack().push(other_parts(), 0);
      start_walk();
    } else if (ended == Phase::visiting) {
      go_on();
    }
    return phase_ != Phase::between_slices;
  }

  void restart() override { steps_.restart(); }

  [[nodiscard]] double private_seconds() const override {
    double seconds = 0;
    for (const balancer::Piece& piece : private_) {
      seconds += context().setting.workload.least_seconds(piece);
    }
    return seconds * context().setting.slowness;
  }

 private:
  enum class Phase : std::uint8_t { between_slices, splitting, visiting };

  void start_walk() {
    hears_demand();
    steps_.note_shown(lap_began());
    allow(steps_.budget());
    count_pieces(1);
    visit();
  }

  void visit() {
    balancer::Piece node = std::move(private_.back());
    private_.pop_back();
    if (split_off_first(node)) {
      std::ranges::move(other_parts(), std::back_inserter(private_));
      pay();
    }
    add_result(node);
    count_items(1);
    phase_ = Phase::visiting;
  }

  void go_on() {
    const bool walking = (++steps_made_ < steps_allowed_ && !context().pool.in_demand()) || renew();
    if (walking && private_.empty()) {
      if (std::optional<balancer::Piece> next = next_piece()) private_.push_back(std::move(*next));
    }
    if (walking && !private_.empty()) return visit();
    if (!private_.empty()) {
      std::ranges::reverse(private_);
      context().pool.stack().push(private_, 0);
      private_.clear();
    }
    lap();
  }

  bool renew() {
    steps_.record(steps_made_, lap());
    if (!steps_.may_renew(steps_allowed_, lap_began()) || hears_demand()) return false;
    allow(steps_.budget());
    return true;
  }

  bool hears_demand() {
    poll_if_due();
    const bool wanted = context().pool.take_demand();
    if (wanted) steps_.note_demand(lap_began());
    return wanted;
  }

  void allow(std::uint64_t steps) {
    steps_allowed_ = steps;
    steps_made_ = 0;
  }

  balancer::StepControl steps_;
  Phase phase_ = Phase::between_slices;
  std::vector<balancer::Piece> private_;
  std::uint64_t steps_allowed_ = 0;
  std::uint64_t steps_made_ = 0;
};

}  // namespace

std::unique_ptr<Slicer> slicer_by_steps(const JobContext& context) {
  return std::make_unique<StepSlicer>(context);
}

}  // namespace simulator
