// Runs the walks through pieces that have no size.
#include "balancer/pool/step_slicer.hpp"
#include "scheduler.hpp"
#include "slice_runner.hpp"

namespace rivno::detail {
namespace {

class StepRunner final : public SliceRunner {
 public:
  StepRunner(Job& job, WorkerDevice device)
      : SliceRunner(job, std::move(device)),
        slicer_(job.pool, device_.worker, *this,
                [this](std::uint64_t steps) { return lap_of_steps(steps); }),
        executor_walks_(work_.mode != MergeMode::reproducible && device_.gpu == nullptr &&
                        !(work_.is_saved && work_.tallies())) {
    attach(slicer_);
  }

  bool slice() override {
    if (job_.pool.throughput().is_held_back(device_.worker) && slicer_.gives_up()) return false;
    std::optional<Piece> next = slicer_.next_piece();
    if (!next) return false;
    const std::uint64_t steps = slicer_.budget();
    // Only the current leaf is then kept from thieves.
    if (steps == 1) slicer_.descend(*next, 0);
    slicer_.begin_walk(steps);
    for (; next; next = slicer_.next_piece()) {
      const bool is_leaf = next->leaf;
      slicer_.batch.push_back(std::move(*next));
      executor_walks_ && !is_leaf ? walk() : walk_leaves();
      if (!slicer_.is_walking() || is_stopping()) break;
    }
    slicer_.end_walk();
    return true;
  }

 private:
  void walk() {
    slicer_.fill_batch(work_.walk_pieces);
    if (snapshot_lock_ == nullptr) {
      walk_batch(slicer_.total());
    } else {
      Opaque found;
      {
        const Safepoints::Released safepoint(snapshot_lock_);
        walk_batch(found);
      }
      results().add_all(std::move(found));
    }
    slicer_.put_back(rest_);
    ++record_.pieces;
  }

  void walk_batch(Opaque& total) {
    const RunningPiece::Scope watched(job_.scheduler.running.at(device_.worker), work_,
                                      slicer_.batch.front(), true);
    with_hooks(slicer_.batch.front(), true,
               [&] { device_.executor->walk(slicer_.batch, slicer_, total, rest_); });
  }

  void walk_leaves() {
    slicer_.begin_leaves();
    do {
      slicer_.take_leaf();
      compute_batch();
      fold_batch();
    } while (slicer_.step() && !slicer_.unwalked().empty() && !is_stopping());
    slicer_.end_leaves();
  }

  StepSlicer slicer_;
  bool executor_walks_;
  std::vector<Piece> rest_;
};

}  // namespace

std::unique_ptr<SliceRunner> run_by_steps(Job& job, WorkerDevice device) {
  return std::make_unique<StepRunner>(job, std::move(device));
}

}  // namespace rivno::detail
