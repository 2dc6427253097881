// Feeds an executor that keeps a tree's open nodes on its device, and stands between it and
// thieves.
#include "slicer.hpp"

namespace rivno::detail {
namespace {

class FrontierSlicer final : public Slicer, private Frontier {
 public:
  FrontierSlicer(const JobContext& context, int worker, WorkerDevice device)
      : Slicer(context, worker, std::move(device)) {}

  bool slice() override {
    std::optional<Piece> piece = next_piece();
    if (!piece) return false;
    Opaque found;
    device_.gpu->occupy([&] { found = executor().explore(std::move(*piece), *this); });
    fold_.add(std::move(found), 0, 0);
    lap();
    return true;
  }

 private:
  void take(std::vector<Piece>& pieces) override {
    constexpr std::uint64_t most_taken = 1 << 16;
    const std::uint64_t there = context_.pool.items_of(worker_);
    // Others on this rank would be too slow to wake and take their share.
    const std::uint64_t count = context_.pool.has_idle_worker() ? there / 2 : there;
    context_.pool.pop_more(worker_, count, most_taken, pieces);
  }

  void give(std::span<Piece> pieces) override { context_.pool.push(worker_, pieces, 0); }

  bool is_wanted() override {
    const std::uint32_t before = std::exchange(demand_seen_, context_.pool.demand());
    return context_.pool.items_of(worker_) == 0 &&
           (demand_seen_ != before || context_.pool.hungry());
  }

  bool go_on(std::uint64_t nodes) override {
    ++pieces_;
    context_.pool.throughput().record(worker_, nodes, lap_of_steps(nodes), 0);
    poll_if_due();
    return !context_.work.shared.wants_no_more();
  }

  std::uint32_t demand_seen_ = 0;
};

}  // namespace

std::unique_ptr<Slicer> slicer_of_frontier(const JobContext& context, int worker,
                                           WorkerDevice device) {
  return std::make_unique<FrontierSlicer>(context, worker, std::move(device));
}

}  // namespace rivno::detail
