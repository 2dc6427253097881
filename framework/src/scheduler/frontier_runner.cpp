// Feeds an executor that keeps a tree's open nodes on its GPU, and stands between it and thieves.
#include "slice_runner.hpp"

namespace rivno::detail {
namespace {

class FrontierRunner final : public SliceRunner, private Frontier {
 public:
  FrontierRunner(Job& job, WorkerDevice device)
      : SliceRunner(job, std::move(device)),
        pool_(job.pool),
        worker_(device_.worker),
        slicer_(pool_, worker_, *this) {
    attach(slicer_);
  }

  bool slice() override {
    std::optional<Piece> piece = slicer_.next_piece();
    if (!piece) return false;
    Opaque found;
    device_.gpu->occupy([&] { found = device_.executor->explore(std::move(*piece), *this); });
    results().add_all(std::move(found));
    lap();
    return true;
  }

 private:
  void take(std::vector<Piece>& pieces) override {
    constexpr std::uint64_t most_taken = 1 << 16;
    const std::uint64_t there = pool_.items_of(worker_);
    // Others on this rank would be too slow to wake and take their share.
    pool_.pop_more(worker_, pool_.has_idle_worker() ? there / 2 : there, most_taken, pieces);
  }

  void give(std::span<Piece> pieces) override { pool_.push(worker_, pieces, 0); }

  bool is_wanted() override {
    const std::uint32_t before = std::exchange(demand_seen_, pool_.demand());
    return pool_.items_of(worker_) == 0 && (demand_seen_ != before || pool_.hungry());
  }

  bool go_on(std::uint64_t nodes) override {
    ++record_.pieces;
    pool_.throughput().record(worker_, nodes, lap_of_steps(nodes), 0);
    poll(false);
    return !work_.shared.wants_no_more();
  }

  bool is_snapshot_due() override {
    return snapshot_lock_ != nullptr && snapshot_lock_->owner.is_wanted();
  }

  void pause_for_snapshot(Opaque found, std::vector<Piece>&& open) override {
    results().add_all(std::move(found));
    snapshot_lock_->declines = open.empty();
    slicer_.batch = std::move(open);
    {
      const Safepoints::Released safepoint(snapshot_lock_);
    }
    snapshot_lock_->declines = false;
    slicer_.batch = std::vector<Piece>();
    lap(&TimeAccount::overhead_seconds);
  }

  Pool& pool_;
  int worker_;
  Slicer slicer_;
  std::uint32_t demand_seen_ = 0;
};

}  // namespace

std::unique_ptr<SliceRunner> run_frontier(Job& job, WorkerDevice device) {
  return std::make_unique<FrontierRunner>(job, std::move(device));
}

}  // namespace rivno::detail
