#include "job_runner.hpp"

#include <numeric>
#include <rivno/balancer/presplit.hpp>
#include <rivno/error.hpp>

#include "clock.hpp"
#include "wire.hpp"

namespace rivno::detail {
namespace {

Delivery* stream_of(Work& work, int rank) {
  return work.start == Start::streamed_root && rank == 0 ? work.delivery() : nullptr;
}

Hand first_hand(Work& work, Piece root, const JobOrder& order, const JobShape& shape) {
  if (work.start == Start::shared_root) {
    return deal(presplit(work, std::move(root), order.plan, shape.ranks), order.plan, work.mode,
                order.capacities, shape.rank);
  }
  const bool streamed = work.start == Start::streamed_root;
  std::vector<Piece> mine;
  Opaque result;
  if (work.start == Start::own_result) {
    result = std::move(root.value);
  } else if (root.size > 0 && (!streamed || shape.rank == 0)) {
    mine.push_back(std::move(root));
  }
  Hand hand = own_hand(std::move(mine), shape.rank, shape.ranks);
  if (result) hand.done.front().result = std::move(result);
  if (streamed) std::swap(hand.work, hand.reserve);
  return hand;
}

}  // namespace

JobRunner::JobRunner(std::unique_ptr<Transport> transport, const Options& options,
                     Placement placement, int rank)
    : options_(options),
      placement_(std::move(placement)),
      seat_(options.balance == Balance::all ? std::vector<Address>(placement_.addresses.size())
                                            : placement_.addresses,
            rank),
      exchange_(std::move(transport), seat_),
      staff_(exchange_, options, placement_, rank) {}

JobResult JobRunner::run(Work& work, JobOrder order) {
  const JobShape shape = shape_of(work, order);
  Pool pool(work, shape, exchange_.worker_bell());
  Workshop shop{work, pool, exchange_, shape};
  const Staff::Roles roles = staff_.roles(order.experience.brief_pieces && work.thread_safe);
  shop.pollers = roles.pollers;
  shop.polls_while_busy = shape.ranks > 1 || order.progress != nullptr;
  shop.spin_seconds = staff_.spin_seconds();
  shop.grain_rule = options_.grain.rule;
  shop.trusted_item_seconds = order.experience.worst_item_seconds;

  JobResult outcome;
  outcome.workers.resize(shape.workers);
  RankRecord record{.workers = shape.workers, .gpus = order.gpu.lane ? 1 : 0};
  exchange_.open(work, pool, shape.supply, order.progress, roles.caller_leads);
  Delivery* const stream = stream_of(work, shape.rank);
  const auto leader = [&] {
    lead(shop, order, roles.caller_leads ? stream : nullptr, outcome.workers);
  };
  staff_.lead(roles, leader, pool, stream);
  for (const WorkerRecord& worker : outcome.workers) {
    record.busy_seconds += worker.busy_seconds;
    record.pieces += worker.pieces;
  }

  Ending ending = close(record);
  if (ending.verdict.failure) throw Error(ending.verdict.failure->text);
  outcome.records = std::move(ending.records);
  try {
    outcome.result =
        shape.rank == 0 ? std::move(ending.result) : decode_result(ending.verdict.result, work);
  } catch (...) {
    throw Error(current_failure(shape.rank).text);
  }
  return outcome;
}

JobShape JobRunner::shape_of(const Work& work, const JobOrder& order) const {
  const std::vector<int>& threads = placement_.threads;
  JobShape shape;
  shape.supply = {order.plan.balance, work.start == Start::streamed_root};
  shape.rank = seat_.rank;
  shape.ranks = static_cast<int>(threads.size());
  const bool one_worker = !work.thread_safe || order.gpu.lane || work.start == Start::own_result;
  shape.workers = one_worker ? 1 : threads[seat_.rank];
  shape.all_workers = one_worker ? shape.ranks : std::reduce(threads.begin(), threads.end());
  return shape;
}

// On worker 0's thread, as is everything that runs the user's operators.
void JobRunner::lead(Workshop& shop, JobOrder& order, Delivery* stream,
                     std::vector<WorkerRecord>& workers) {
  Executor first = std::move(order.gpu);
  try {
    if (order.refusal) throw Error(*order.refusal);
    if (!first.lane) first.lane = shop.work.open_cpu();
    seed(shop, order);
    staff_.crew().run(shop.shape.workers, [&](int index) {
      workers[index] = index == 0 ? Worker(shop, 0, std::move(first), stream).run()
                                  : Worker(shop, index, {}, nullptr).run();
    });
  } catch (...) {
    exchange_.fail();
  }
}

void JobRunner::seed(Workshop& shop, const JobOrder& order) {
  Work& work = shop.work;
  Piece root = work.root();
  const std::uint64_t items = work.sized ? root.size : 0;
  root.leaf = work.sized && items == 0;
  if (work.sized && options_.grain.rule == Grain::Rule::fixed) {
    work.leaf_size = options_.grain.items;
  } else if (work.sized && work.mode == MergeMode::reproducible) {
    work.leaf_size = reproducible_leaf_size(items, work.large_result);
  }
  const bool own_root = work.start == Start::own_root;
  if (work.start == Start::shared_root) work.stamp_value(items);
  shop.share =
      static_cast<double>(items) / (own_root ? shop.shape.workers : shop.shape.all_workers);
  if (order.progress != nullptr)
    order.progress->begin(order.name, own_root ? 0 : items, now_seconds());

  Hand hand = first_hand(work, std::move(root), order, shop.shape);
  shop.pool.seed(hand);
  exchange_.start(std::move(hand.done), stream_of(work, seat_.rank) != nullptr ? items : 0);
}

Ending JobRunner::close(const RankRecord& record) {
  for (Backoff backoff(staff_.spin_seconds());;) {
    if (std::optional<Ending> ending = exchange_.try_close(record)) return std::move(*ending);
    if (exchange_.poll()) {
      backoff.reset();
    } else {
      backoff.pause(exchange_.is_transferring());
    }
  }
}

}  // namespace rivno::detail
