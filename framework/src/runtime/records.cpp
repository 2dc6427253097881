#include "records.hpp"

#include "base/clock.hpp"
#include "profile/figures.hpp"

namespace rivno::detail {
namespace {

// A GPU is one worker, which computes while any of its executors has a launch out. The rest of its
// time divides as theirs does.
TimeAccount account_of_gpu(const Gpu& gpu, const JobShape& shape, TimeCounters& counters,
                           double now) {
  TimeAccount executors;
  for (int index = 0; index < shape.workers(); ++index) {
    if (shape.slots[index].device != gpu.number) continue;
    add_to(executors, counters[index].take(now), 1 / double(gpu.offer.executors.size()));
  }
  const double rest = std::max(executors.available_seconds() - gpu.busy_seconds(), 0.0);
  executors.compute_seconds = 0;
  TimeAccount account{gpu.busy_seconds()};
  add_to(account, executors, std::min(rest / std::max(executors.available_seconds(), 1e-12), 1.0));
  return account;
}

}  // namespace

RankRecord record_of_rank(Job& job) {
  const JobShape& shape = job.shape;
  const double now = now_seconds();
  RankRecord record;
  if (job.transfers) {
    record.peak_buffer_bytes = job.transfers->account().peak_bytes;
    record.bytes_moved = job.transfers->account().moved_bytes;
  }
  record.accounts.reserve(job.order.timed_threads);
  for (int index = 0; index < job.order.timed_threads; ++index) {
    record.accounts.push_back(job.context.counters[index].take(now));
  }
  for (const Gpu& gpu : job.order.gpus) {
    record.gpus.push_back({gpu.number, gpu.offer.name, gpu.busy_seconds(), 0,
                           account_of_gpu(gpu, shape, job.context.counters, now)});
  }
  if (job.profile) record.profile = job.profile->take().packed();
  for (int index = 0; index < shape.workers(); ++index) {
    const WorkerSlot slot = shape.slots[index];
    record.pieces += job.workers[index].pieces;
    record.io_wait_seconds += job.workers[index].io_wait_seconds;
    if (slot.device != WorkerSlot::cpu) {
      std::ranges::find(record.gpus, slot.device, &GpuRecord::number)->items +=
          job.pool.items_done(index);
    } else if (slot.weight > 0) {
      ++record.workers;
      record.busy_seconds += job.workers[index].busy_seconds;
      record.items += job.pool.items_done(index);
    }
  }
  return record;
}

void list_ranks(RunRecord& run, const std::vector<RankRecord>& ranks) {
  for (const RankRecord& rank : ranks) {
    RunRecord::Rank& entry = run.per_rank.emplace_back(RunRecord::Rank{rank.workers,
                                                                       0,
                                                                       rank.busy_seconds,
                                                                       rank.pieces,
                                                                       rank.messages,
                                                                       rank.steals,
                                                                       {},
                                                                       rank.io_wait_seconds,
                                                                       rank.peak_buffer_bytes,
                                                                       rank.bytes_moved});
    if (rank.workers > 0)
      entry.devices.push_back({"cpu", "", rank.items, rank.busy_seconds, rank.accounts});
    for (const GpuRecord& gpu : rank.gpus) {
      ++entry.threads;
      ++entry.gpus;
      entry.busy_seconds += gpu.busy_seconds;
      entry.devices.push_back({"gpu" + std::to_string(gpu.number),
                               gpu.model,
                               gpu.items,
                               gpu.busy_seconds,
                               {gpu.account}});
    }
  }
}

void add_later_job(RunRecord& run, const std::vector<RankRecord>& ranks) {
  for (std::size_t i = 0; i < run.per_rank.size(); ++i) {
    RunRecord::Rank& rank = run.per_rank[i];
    rank.busy_seconds += ranks[i].busy_seconds;
    rank.messages += ranks[i].messages;
    if (!ranks[i].accounts.empty() && !rank.devices.empty())
      add_accounts(rank.devices.front().workers, ranks[i].accounts);
  }
}

}  // namespace rivno::detail
