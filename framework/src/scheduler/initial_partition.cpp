#include "initial_partition.hpp"

#include <bit>
#include <rivno/detail/row_stream.hpp>

#include "balancer/partition/own_block.hpp"
#include "balancer/partition/presplit.hpp"
#include "balancer/policy/grain.hpp"

namespace rivno::detail {
namespace {

// Ranks that differed here would lose or repeat items.
void stamp_layout(Work& work, const Layout& layout) {
  work.stamp(std::as_bytes(std::span(layout)));
}

std::optional<Assignment> assign_shares(Job& job, const Piece& root) {
  JobSpec& spec = job.spec;
  const TuningHints& hints = spec.history->hints;
  job.work.stamp_value(std::bit_cast<std::uint64_t>(hints.worker_seconds));
  if (!job.work.halves_evenly || std::ranges::count(spec.capacities, spec.threads) != spec.ranks)
    return std::nullopt;
  auto shares = shares_of_rank({job.items, spec.rank, spec.ranks, spec.threads}, spec.short_run,
                               job.work.mode, hints.layout);
  if (!shares) return std::nullopt;
  stamp_layout(job.work, hints.layout);
  if (!shares->empty() && shares->front().stride > 1) spec.learns_layout = false;
  const auto make = [begin = std::uint64_t(root.value.as<Interval>().begin)](std::uint64_t first,
                                                                             std::uint64_t size) {
    return Opaque::of(Interval{std::int64_t(begin + first), std::int64_t(begin + first + size)});
  };
  return shared_assignment(std::move(*shares), job.items, make, spec.rank, spec.ranks);
}

Assignment assign_shared_root(Job& job, InitialWork& initial) {
  Work& work = job.work;
  const JobSpec& spec = job.spec;
  const auto deal_out = [&](std::vector<Piece> pieces) {
    return deal(std::move(pieces), spec.plan, work.mode, spec.capacities, spec.rank);
  };
  const auto able = [&] { return static_cast<int>(able_ranks(spec.capacities).size()); };
  if (!initial.resumed.empty())
    return deal_out(presplit_remains(work, std::move(initial.resumed), spec.plan, able()));

  Layout layout;
  if (spec.learns_layout) layout = spec.history->hints.layout;
  if (spec.has_gpus && allows_layout(work, spec.plan)) layout = layout_by_capacity(spec.capacities);
  if (!layout.empty()) {
    stamp_layout(work, layout);
    const Extent block = block_of(layout, spec.rank, spec.ranks);
    return own_assignment(pieces_in_block(work, std::move(initial.root), block), spec.rank,
                          spec.ranks);
  }
  if (initial.holdings && has_usual_start(spec.plan)) {
    if (auto by_data =
            assign_by_data(work, initial.root, initial.holdings, spec.capacities, spec.rank))
      return std::move(*by_data);
  }
  if (starts_from_blocks(work, spec.plan))
    return assign_block(work, std::move(initial.root), block_request(spec.capacities, spec.rank));
  return deal_out(presplit(work, std::move(initial.root), spec.plan, able()));
}

}  // namespace

bool allows_tuning(const Work& work, const Plan& plan) {
  return work.start == Start::shared_root && work.sized && work.mode != MergeMode::reproducible &&
         work.idle_ranks.empty() && is_all_to_all(plan.balance) && has_usual_start(plan);
}

bool allows_layout(const Work& work, const Plan& plan) {
  return allows_tuning(work, plan) && !work.has_needs;
}

Assignment initial_assignment(Job& job) {
  Work& work = job.work;
  const JobSpec& spec = job.spec;
  InitialWork initial{work.root()};
  if (work.sized) {
    job.items = initial.root.size;
    initial.root.leaf = job.items == 0;
    if (spec.grain.rule == Grain::Rule::fixed) {
      work.leaf_size = spec.grain.items;
    } else if (work.mode == MergeMode::reproducible) {
      work.leaf_size = reproducible_leaf_size(job.items, work.accumulates);
    }
  }
  for (JobHook* const hook : spec.hooks) hook->before_start(job, initial);
  if (job.stream != nullptr) initial.resumed = job.stream->missing_pieces();
  if ((!initial.resumed.empty() && work.sized) || job.stream != nullptr) {
    const std::uint64_t all = job.stream != nullptr ? job.stream->items().size() : job.items;
    job.items = 0;
    for (const Piece& piece : initial.resumed) job.items += piece.size;
    job.restored_items = all - std::min(all, job.items);
  }
  if (work.start == Start::shared_root) work.stamp_value(job.items);
  if (spec.short_run && !work.has_needs && initial.resumed.empty()) {
    if (auto assignment = assign_shares(job, initial.root)) return std::move(*assignment);
  }
  // A lone rank has nothing to deal out.
  const bool is_lone = spec.ranks == 1 && initial.resumed.empty() && allows_layout(work, spec.plan);
  if (work.start == Start::shared_root && !is_lone) return assign_shared_root(job, initial);

  std::vector<Piece>& mine = initial.resumed;
  if (is_lone || (work.start == Start::own_root && job.items > 0))
    mine.push_back(std::move(initial.root));
  Assignment assignment = own_assignment(std::move(mine), spec.rank, spec.ranks);
  if (work.start == Start::streamed_root) std::swap(assignment.work, assignment.reserve);
  if (work.start == Start::own_result)
    assignment.done.front().result = std::move(initial.root.value);
  return assignment;
}

}  // namespace rivno::detail
