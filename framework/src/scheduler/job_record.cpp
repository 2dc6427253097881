// Sums what a job's workers did into their rank's record.
#include "job.hpp"
#include "scheduler.hpp"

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

WorkerReport Job::report(int worker, double now) {
  WorkerRecord& own = workers[worker];
  const auto rise = [](auto total, auto& reported) {
    return total - std::exchange(reported, total);
  };
  return {.rank = spec.rank,
          .worker = worker,
          .busy_seconds = rise(own.busy_seconds, own.reported_seconds),
          .items = rise(pool.items_done(worker), own.reported_items),
          .pieces = rise(own.pieces, own.reported_pieces),
          .account = scheduler.counters[worker].take(now)};
}

RankRecord Job::record() {
  const double ended = now_seconds();
  RankRecord record;
  record.accounts.reserve(spec.timed_threads);
  for (int index = 0; index < spec.timed_threads; ++index) {
    record.accounts.push_back(scheduler.counters[index].take(ended));
  }
  for (const Gpu& gpu : spec.gpus) {
    record.gpus.push_back({gpu.number, gpu.offer.name, gpu.busy_seconds(), 0,
                           account_of_gpu(gpu, spec, scheduler.counters, ended)});
  }
  for (int index = 0; index < spec.workers(); ++index) {
    const WorkerSlot slot = spec.slots[index];
    record.pieces += workers[index].pieces;
    record.io_wait_seconds += workers[index].io_wait_seconds;
    if (slot.device != WorkerSlot::cpu) {
      std::ranges::find(record.gpus, slot.device, &GpuRecord::number)->items +=
          pool.items_done(index);
    } else if (slot.weight > 0) {
      ++record.workers;
      record.busy_seconds += workers[index].busy_seconds;
      record.items += pool.items_done(index);
    }
  }
  for (JobHook* const hook : spec.hooks) hook->on_close(record);
  return record;
}

}  // namespace rivno::detail
