#include "job.hpp"

#include <numeric>
#include <rivno/detail/row_stream.hpp>
#include <rivno/error.hpp>

#include "initial_partition.hpp"
#include "mpi/failure.hpp"
#include "scheduler.hpp"
#include "slice_runner.hpp"
#include "wire.hpp"

namespace rivno::detail {
namespace {

std::atomic<void*> spare_job_memory = nullptr;

JobSpec with_shape(JobSpec spec, Work& work, const Scheduler& scheduler) {
  const std::vector<int>& threads = scheduler.placement.threads;
  spec.steal_plan = {spec.plan.balance, work.start == Start::streamed_root};
  spec.rank = scheduler.topology.rank;
  spec.ranks = static_cast<int>(threads.size());
  spec.slots.resize(spec.threads);
  for (const Gpu& gpu : spec.gpus) {
    const std::size_t executors = gpu.offer.executors.size();
    spec.slots.insert(spec.slots.end(), executors,
                      {gpu.number, gpu.offer.weight / double(executors)});
  }
  if (spec.slots.empty()) spec.slots.push_back({WorkerSlot::cpu, 0});
  spec.all_workers = work.thread_safe ? std::reduce(threads.begin(), threads.end()) : spec.ranks;
  spec.total_weight = std::reduce(spec.capacities.begin(), spec.capacities.end());
  spec.has_heavy_result = work.heavy_result;
  spec.has_gpus = spec.backend == Backend::cuda || spec.backend == Backend::hybrid;
  if (!spec.gpus.empty()) {
    Speed own{0, 0, true};
    for (const WorkerSlot slot : spec.slots) own.weight += slot.weight;
    spec.steal_plan.breadth =
        thief_breadth(own, spec.total_weight, int(able_ranks(spec.capacities).size()));
  }
  // Seconds on a GPU say nothing of what the same items would cost elsewhere.
  spec.learns_layout =
      spec.shares_history && spec.ranks > 1 && !spec.has_gpus && allows_layout(work, spec.plan);
  if (spec.shares_history && !spec.has_gpus && !work.is_saved && spec.serializer == nullptr &&
      spec.grain.rule == Grain::Rule::automatic && allows_tuning(work, spec.plan)) {
    spec.short_run = ShortRun(spec.history->hints.worker_seconds);
    spec.steal_plan.delay_seconds = spec.short_run.steal_delay_seconds();
    // Only a rank's full record has the figures of its transfers.
    spec.ends_with_outcome =
        spec.short_run && !spec.is_profiled && !(work.has_needs && spec.sends_records);
    if (spec.short_run && work.adds_numbers) work.mode = MergeMode::commutative;
  }
  return spec;
}

// A rank that computes nothing never has work, and passes none on.
std::optional<RankTopology> among_able_ranks(const JobSpec& spec, const RankTopology& all) {
  if (spec.slots.front().weight == 0 || std::ranges::count(spec.capacities, 0.0) == 0)
    return std::nullopt;
  RankTopology able = all;
  able.victims = VictimSelector::among(able_ranks(spec.capacities), spec.rank);
  return able;
}

DeviceRates measured_rates(const Job& job) {
  DeviceRates rates;
  int timed_threads = 0;
  for (int index = 0; index < job.spec.workers(); ++index) {
    const auto items = static_cast<double>(job.pool.items_done(index));
    const int device = job.spec.slots[index].device;
    rates.items += items;
    if (items == 0) continue;
    if (device == WorkerSlot::cpu) {
      ++timed_threads;
      rates.threads += items / std::max(job.workers[index].busy_seconds, 1e-9);
    } else {
      rates.gpus += items / std::ranges::find(job.spec.gpus, device, &Gpu::number)->busy_seconds();
    }
  }
  // Threads that were held back are taken to be as quick as the others.
  if (job.spec.gpu_starts_alone && timed_threads > 0)
    rates.threads *= double(job.spec.threads) / timed_threads;
  return rates;
}

void add_to_history(const Job& job, TuningHints hints) {
  constexpr double brief_seconds = 5e-3;
  constexpr int most_runs = 64;
  RunHistory& history = *job.spec.history;
  RunHistory own{{}, 0, true, std::min(history.runs + 1, most_runs)};
  bool worked = false;
  for (int index = 0; index < job.spec.workers(); ++index) {
    const WorkerRecord& worker = job.workers[index];
    double& worst = job.spec.slots[index].device == WorkerSlot::cpu ? own.hints.worst_item_seconds
                                                                    : own.worst_gpu_item_seconds;
    worst = std::max(worst, worker.worst_item_seconds);
    own.brief_pieces &= worker.longest_slice_seconds < brief_seconds;
    worked |= worker.pieces > 0;
  }
  if (job.work.start == Start::shared_root) {
    history = {std::move(hints), own.worst_gpu_item_seconds, false, own.runs, history.rates};
    if (job.spec.devices) history.rates.update(measured_rates(job), *job.spec.devices);
    // A lone launch has no other to be compared with.
    if (job.spec.devices == Devices::gpus && history.rates.gpus > 0 && job.workers.size() == 1)
      history.worst_gpu_item_seconds = 1 / history.rates.gpus;
  } else if (job.work.start == Start::own_root && worked) {
    history = std::move(own);
  }
}

}  // namespace

Job::Job(Scheduler& its_scheduler, Work& its_work, JobSpec its_spec)
    : scheduler(its_scheduler),
      work(its_work),
      spec(with_shape(std::move(its_spec), work, scheduler)),
      cores_per_worker(std::max(1, scheduler.placement.cores / std::max(1, spec.threads))),
      stream(spec.rank == 0 ? work.row_stream() : nullptr),
      own_topology(among_able_ranks(spec, scheduler.topology)),
      pool(work, spec, *this),
      channel(*this, scheduler.engine, own_topology ? *own_topology : scheduler.topology),
      workers(spec.workers()) {
  if (spec.serializer != nullptr) safepoints.emplace(spec.workers());
  scheduler.provide_workers(spec.workers());
}

void* Job::operator new(std::size_t bytes, std::align_val_t alignment) {
  void* const kept = spare_job_memory.exchange(nullptr);
  return kept != nullptr ? kept : ::operator new(bytes, alignment);
}

void Job::operator delete(void* memory, std::align_val_t alignment) {
  ::operator delete(spare_job_memory.exchange(memory), alignment);
}

void Job::start() {
  // Another thread may fail the job as soon as a hook knows of it, and it must not end meanwhile.
  const std::shared_ptr<Gate> own_gate = gate;
  const Gate::Pass pass(*own_gate);
  try {
    if (spec.refusal) throw Error(*spec.refusal);
    Assignment assignment = initial_assignment(*this);
    pool.seed(assignment);
    channel.start(std::move(assignment.done));
    scheduler.publish({spec.id, spec.workers(), gate, this});
  } catch (...) {
    channel.fail();
  }
}

JobResult Job::take_result() {
  JobChannel::Ending ending = channel.take_ending();
  std::optional<Failure>& failure = ending.outcome.failure;
  if (failure && failure->kind != Failure::Kind::lost_result) throw Failure(std::move(*failure));
  const bool is_in_doubt = spec.ranks > 1 && (failure || may_fail_to_load(ending.outcome.result));
  if (failure) {
    failure->kind = Failure::Kind::error;
  } else if (spec.rank > 0) {
    try {
      ending.result = decode_result(ending.outcome.result, work, ending.hints);
    } catch (...) {
      // The others have gone on, and cannot be told that this rank has no memory at all.
      if (!is_in_doubt) std::terminate();
      failure = current_failure(spec.rank);
    }
  }
  if (spec.history != nullptr) add_to_history(*this, std::move(ending.hints));
  return {std::move(ending.result),   std::move(ending.records), std::move(ending.reports),
          std::move(spec.capacities), std::move(workers),        is_in_doubt,
          std::move(failure)};
}

bool Job::consume_rows() {
  try {
    if (stream == nullptr || gate->is_shut() || !stream->consume()) return false;
  } catch (...) {
    channel.fail();
  }
  // The buffer has room again.
  wake_workers();
  return true;
}

void Job::give_snapshot(Bytes witness) {
  const auto record = [&] {
    RankSnapshot own{.segments = {}, .witness = std::move(witness)};
    pool.record(*spec.serializer, own.segments,
                [&](int worker, Segment& to) { (*safepoints)[worker].results->record(to); });
    for (int worker = 0; worker < spec.workers(); ++worker) {
      if (const WorkerResults* results = (*safepoints)[worker].results) results->record_past(own);
    }
    return own;
  };
  safepoints->hold_all([&] { channel.give_snapshot(record); });
}

TuningHints Job::tuning_hints(CostSamples samples) const {
  TuningHints hints{{}, samples.worst_item_seconds};
  if (work.shared.is_stopped()) return hints;
  if (!spec.has_gpus) hints.worker_seconds = samples.seconds / spec.all_workers;
  if (spec.learns_layout) {
    hints.layout =
        improved_layout(spec.history->hints.layout, std::move(samples.costs), spec.capacities);
  }
  return hints;
}

void Job::wake_workers() { scheduler.engine.worker_event().notify(); }

Flow Job::flow() const { return {0, stream->items_consumed(), stream->buffer_items()}; }

std::uint64_t Job::place_in_stream(const Piece& piece) const { return stream->place_of(piece); }

}  // namespace rivno::detail
