// Slices of pieces that have no size: a counted number of steps through the split tree.
#include <algorithm>

#include "slicer.hpp"

namespace rivno::detail {
namespace {

class StepSlicer final : public Slicer, private StepCounter {
 public:
  StepSlicer(const JobContext& context, int worker, WorkerDevice device)
      : Slicer(context, worker, std::move(device)),
        StepCounter(context.pool.demand()),
        executor_walks_(context.work.mode != MergeMode::reproducible && device_.gpu == nullptr &&
                        !(context.work.is_saved && context.work.tallies)) {}

  bool slice() override {
    std::optional<Piece> next = next_piece();
    if (!next) return false;
    // While steps are slow or untried, or a neighbour starves, only the leaf in hand is kept back.
    const std::uint64_t steps = context_.pool.hungry() ? 1 : steps_.budget();
    if (steps == 1) descend(*next, 0);
    hears_demand();
    steps_.note_shown(lap_began_);
    begin_steps(steps);
    for (; next; next = next_piece()) {
      if (executor_walks_ && !next->leaf) {
        walk(std::move(*next));
      } else {
        walk_leaves(std::move(*next));
      }
      if (!walking_ || context_.channel.stopping()) break;
    }
    lap_of_steps(walking_ ? steps_allowed_ - steps_left() : 0);
    return true;
  }

  void restart() override {
    steps_.restart();
    resume();
  }

 private:
  void begin_steps(std::uint64_t steps) {
    steps_allowed_ = steps;
    allow(static_cast<std::int64_t>(steps));
    walking_ = true;
  }

  bool hears_demand() {
    poll_if_due();
    const bool wanted = take_demand();
    if (wanted) steps_.note_demand(lap_began_);
    return wanted;
  }

  bool renew() override {
    const std::uint64_t steps = steps_allowed_ - steps_left();
    const double seconds = lap_of_steps(steps);
    steps_.record(steps, seconds);
    context_.pool.throughput().record(worker_, steps, seconds, 0);
    walking_ = false;
    if (!steps_.may_renew(steps_allowed_, lap_began_) || hears_demand() ||
        context_.work.shared.is_stopped())
      return false;
    begin_steps(steps_.budget());
    return true;
  }

  void walk(Piece piece) {
    batch_.push_back(std::move(piece));
    if (context_.work.walk_pieces > 1 && steps_allowed_ > 1) {
      // Half stay where thieves can reach them.
      context_.pool.pop_more(worker_, items_left_ / 2, context_.work.walk_pieces, batch_);
    }
    parts_.clear();
    if (context_.safepoints == nullptr) {
      executor().walk(batch_, *this, fold_.total(), parts_);
    } else {
      Opaque found;
      away([&] { executor().walk(batch_, *this, found, parts_); });
      fold_.add(std::move(found), 0, 0);
      note_folded();
    }
    batch_.clear();
    if (!parts_.empty()) context_.pool.push(worker_, parts_, 0);
    ++pieces_;
  }

  // It stops only after a leaf, whose right cut divides what is finished from what goes back.
  void walk_leaves(Piece piece) {
    std::uint64_t last_right_order = 0;
    unwalked_.push_back(std::move(piece));
    do {
      batch_.push_back(next_leaf());
      last_right_order = batch_.back().right_order;
      compute_batch();
      fold_results();
    } while (step() && !unwalked_.empty() && !context_.channel.stopping());
    std::ranges::reverse(unwalked_);
    if (!unwalked_.empty()) context_.pool.push(worker_, unwalked_, last_right_order);
    unwalked_.clear();
  }

  bool executor_walks_;
  StepControl steps_;
  std::uint64_t steps_allowed_ = 0;
  bool walking_ = false;
};

}  // namespace

std::unique_ptr<Slicer> slicer_by_steps(const JobContext& context, int worker,
                                        WorkerDevice device) {
  return std::make_unique<StepSlicer>(context, worker, std::move(device));
}

}  // namespace rivno::detail
