#include "job_runner.hpp"

#include <numeric>
#include <rivno/error.hpp>

#include "base/clock.hpp"
#include "data/buffer_set.hpp"
#include "initial_partition.hpp"
#include "runtime/records.hpp"
#include "wire.hpp"

namespace rivno::detail {
namespace {

RowStream* stream_of(Work& work, int rank) { return rank == 0 ? work.row_stream() : nullptr; }

void learn(RunHistory& history, TuningHints hints, const Work& work, const JobShape& shape,
           const std::vector<WorkerRecord>& workers) {
  constexpr double brief_seconds = 5e-3;
  constexpr int most_runs = 64;
  RunHistory own{{}, 0, true, std::min(history.runs + 1, most_runs)};
  bool worked = false;
  for (int index = 0; index < shape.workers(); ++index) {
    double& worst = shape.slots[index].device == WorkerSlot::cpu ? own.hints.worst_item_seconds
                                                                 : own.worst_gpu_item_seconds;
    worst = std::max(worst, workers[index].worst_item_seconds);
    own.brief_pieces &= workers[index].longest_slice_seconds < brief_seconds;
    worked |= workers[index].pieces > 0;
  }
  if (work.start == Start::shared_root) {
    history = {std::move(hints), own.worst_gpu_item_seconds, false, own.runs};
  } else if (work.start == Start::own_root && worked) {
    history = std::move(own);
  }
}

}  // namespace

JobRunner::JobRunner(std::unique_ptr<Transport> transport, std::unique_ptr<Transport> for_data,
                     const Options& options, Placement placement, int rank, Profiler* profiler)
    : options_(options),
      placement_(std::move(placement)),
      topology_(options.balance == Balance::all ? std::vector<Address>(placement_.addresses.size())
                                                : placement_.addresses,
                rank),
      profiler_(profiler),
      counters_(placement_.threads[rank]),
      progress_engine_(std::move(transport), topology_),
      ready_(progress_engine_.worker_event()),
      data_(std::move(for_data), options, placement_.addresses, rank,
            progress_engine_.worker_event(), profiler),
      threads_(progress_engine_, ready_, options, placement_, rank) {
  if (options.balance == Balance::all_topo && !placement_.links.empty()) {
    topology_.victims = VictimSelector::along(placement_.links, rank);
  }
}

std::unique_ptr<Job> JobRunner::open(JobId id, Work& work, JobOrder order, RunHistory& history) {
  JobShape shape = shape_of(work, order);
  // A rank that computes nothing never has work, and passes none on.
  std::optional<RankTopology> among_able;
  if (shape.slots.front().weight > 0 && std::ranges::count(order.capacities, 0.0) > 0) {
    among_able.emplace(topology_).victims =
        VictimSelector::among(able_ranks(order.capacities), shape.rank);
  }
  auto opened = std::make_unique<Job>(
      id, work, std::move(order), std::move(shape), history, progress_engine_, counters_, topology_,
      std::move(among_able), work.has_needs ? std::make_unique<JobTransfers>(data_) : nullptr);
  Job& job = *opened;
  job.context.transfers = job.transfers.get();
  job.context.grain_rule = options_.grain.rule;
  JobChannel::Setting& setting = job.channel.setting;

  setting.deadline = job.order.deadline;
  setting.check_data = job.order.check_data;
  setting.data = job.order.data;
  job.context.samplers = job.order.samplers;
  // A stream's rows are saved as they are consumed.
  if (job.order.log != nullptr && work.delivery() == nullptr) {
    job.safepoints = std::make_unique<Safepoints>(job.shape.workers());
    job.context.safepoints = job.safepoints.get();
    setting.serializer = &job.serializer;
  }
  setting.transfers = job.transfers.get();
  setting.teach = [&job](CostSamples cost_samples) {
    TuningHints hints{{}, cost_samples.worst_item_seconds};
    if (job.shape.learns_layout && !job.context.work.shared.is_stopped()) {
      hints.layout = improved_layout(job.history.hints.layout, std::move(cost_samples.costs),
                                     job.order.capacities);
    }
    return hints;
  };
  observe(job);
  return opened;
}

void JobRunner::observe(Job& job) {
  const Work& work = job.context.work;
  JobChannel::Setting& setting = job.channel.setting;
  // Only a job with GPUs has more workers than the rank has threads, and it runs alone.
  counters_.provide_for(job.shape.workers());
  if (job.order.timed_threads > 0 && ready_.is_on_shift()) {
    job.order.timed_threads = placement_.threads[topology_.rank];
  }
  setting.record = [&job] { return record_of_rank(job); };
  setting.progress = job.order.progress;
  setting.account_so_far = [&job](double now) {
    TimeAccount sum;
    for (int index = 0; index < job.shape.workers(); ++index) {
      if (job.shape.slots[index].weight > 0) add_to(sum, job.context.counters[index].peek(now));
    }
    return sum;
  };
  if (profiler_ == nullptr || job.order.name.empty()) return;
  job.profile = std::make_unique<JobProfiler>(*profiler_, job.shape, job.order.name,
                                              work.sized && work.start != Start::own_root);
  setting.profile = job.context.profile = job.profile.get();
}

void JobRunner::run_alone(Job& job) {
  Work& work = job.context.work;
  const ThreadRoles::Roles roles = threads_.roles(job.history.brief_pieces && work.thread_safe);
  job.context.pollers = roles.pollers;
  job.context.polls_while_busy =
      job.shape.ranks > 1 || job.order.progress != nullptr || job.order.deadline;
  if (job.order.deadline || job.order.progress != nullptr) threads_.cover_long_pieces();
  job.channel.setting.caller_event = roles.caller_leads ? &progress_engine_.worker_event()
                                                        : &progress_engine_.progress_thread_event();
  RowStream* const stream = stream_of(work, topology_.rank);
  if (roles.caller_leads) job.stream = stream;
  threads_.lead(roles, [&] { lead(job); }, job.channel, stream);
}

// On worker 0's thread, as is everything that runs the operators of a task that is not thread-safe.
void JobRunner::lead(Job& job) {
  const ReadyQueue::Duty duty(ready_);
  try {
    job.devices.resize(job.order.threads);
    if (job.order.threads > 0 && !job.order.refusal) {
      job.devices.front().executor = job.context.work.open_cpu();
    }
    for (Gpu& gpu : job.order.gpus) {
      for (auto& executor : gpu.offer.executors) job.devices.push_back({std::move(executor), &gpu});
    }
    job.devices.resize(job.shape.workers());
    seed(job);
    threads_.work(job.order.threads, job.shape.workers(),
                  [&](int index) { worker(index, job.context.polls(index)).run(); });
  } catch (...) {
    job.channel.fail();
  }
  job.devices.clear();
}

void JobRunner::launch(Job& job, std::function<void()> on_end) {
  job.context.pollers = threads_.roles(false).pollers;
  job.channel.setting.on_end = std::move(on_end);
  try {
    seed(job);
  } catch (...) {
    job.channel.fail();
  }
}

void JobRunner::work_shift(const std::function<bool()>& pause) {
  if (threads_.is_serial())
    return (paused_ ? *paused_ : paused_.emplace(worker(0, true))).run(pause);
  const int threads = placement_.threads[topology_.rank];
  const bool polls = threads_.roles(false).pollers == Pollers::all;
  threads_.work(threads, threads, [&](int index) { worker(index, polls).run(); });
}

JobResult JobRunner::take_result(Job& job) {
  const Work& work = job.context.work;
  const int rank = job.shape.rank;
  Ending ending = job.channel.take_ending();
  if (ending.outcome.failure) throw Failure(std::move(*ending.outcome.failure));
  if (rank > 0) ending.hints = decode_hints(ending.outcome.result);
  learn(job.history, std::move(ending.hints), work, job.shape, job.workers);
  try {
    return {rank == 0 ? std::move(ending.result) : decode_result(ending.outcome.result, work),
            std::move(ending.records), std::move(job.workers)};
  } catch (...) {
    throw current_failure(rank);
  }
}

JobShape JobRunner::shape_of(const Work& work, const JobOrder& order) const {
  const std::vector<int>& threads = placement_.threads;
  JobShape shape;
  shape.steal_plan = {order.plan.balance, work.start == Start::streamed_root};
  shape.rank = topology_.rank;
  shape.ranks = static_cast<int>(threads.size());
  shape.slots.resize(order.threads);
  for (const Gpu& gpu : order.gpus) {
    const std::size_t executors = gpu.offer.executors.size();
    shape.slots.insert(shape.slots.end(), executors,
                       {gpu.number, gpu.offer.weight / double(executors)});
  }
  if (shape.slots.empty()) shape.slots.push_back({WorkerSlot::cpu, 0});
  shape.all_workers = work.thread_safe ? std::reduce(threads.begin(), threads.end()) : shape.ranks;
  shape.total_weight = std::reduce(order.capacities.begin(), order.capacities.end());
  shape.has_gpus = order.backend == Backend::cuda || order.backend == Backend::hybrid;
  Speed own{0, 0, !order.gpus.empty()};
  for (const WorkerSlot slot : shape.slots) own.weight += slot.weight;
  if (own.has_gpu) {
    shape.steal_plan.breadth =
        thief_breadth(own, shape.total_weight, int(able_ranks(order.capacities).size()));
  }
  // Seconds on a GPU say nothing of what the same items would cost elsewhere.
  shape.learns_layout =
      order.shares_history && shape.ranks > 1 && !shape.has_gpus && allows_layout(work, order.plan);
  return shape;
}

void JobRunner::seed(Job& job) {
  const JobOrder& order = job.order;
  if (order.refusal) throw Error(*order.refusal);
  JobContext& context = job.context;
  Work& work = context.work;
  const JobShape& shape = context.shape;
  Piece root = work.root();
  std::uint64_t items = work.sized ? root.size : 0;
  root.leaf = work.sized && items == 0;
  if (work.sized && !work.housekeeping && options_.grain.rule == Grain::Rule::fixed) {
    work.leaf_size = options_.grain.items;
  } else if (work.sized && work.mode == MergeMode::reproducible) {
    work.leaf_size = reproducible_leaf_size(items, work.large_result);
  }
  std::vector<Piece> remains;
  if (order.log != nullptr) remains = order.log->remains(shape.has_gpus);
  RowStream* const stream = stream_of(work, shape.rank);
  if (stream != nullptr) remains = stream->missing_pieces();
  if ((!remains.empty() && work.sized) || stream != nullptr) {
    items = 0;
    for (const Piece& piece : remains) items += piece.size;
  }
  const bool own_root = work.start == Start::own_root;
  if (items > 0) {
    context.items_a_thread =
        static_cast<double>(items) / (own_root ? order.threads : shape.total_weight);
  }
  if (order.progress != nullptr) {
    order.progress->begin(order.name, own_root ? 0 : items, now_seconds());
  }

  Layout layout;
  if (shape.learns_layout) layout = context.history.hints.layout;
  if (shape.has_gpus && allows_layout(work, order.plan)) {
    layout = layout_by_capacity(order.capacities);
  }
  if (work.start == Start::shared_root) work.stamp_value(items);
  if (work.has_needs && !work.housekeeping) {
    job.transfers->stamp_arrays(work, root);
    if (context.history.runs == 0) refuse_overlapping_pieces(work, root);
  }
  // Ranks that differed here would lose or repeat items.
  if (!layout.empty()) work.stamp(std::as_bytes(std::span(layout)));

  Assignment assignment;
  if (work.start == Start::streamed_root) {
    assignment = own_assignment(std::move(remains), shape.rank, shape.ranks);
    std::swap(assignment.work, assignment.reserve);
  } else if (remains.empty()) {
    assignment = initial_assignment(work, std::move(root), order.plan, layout, order.capacities,
                                    shape.rank, shape.ranks);
  } else {
    assignment =
        resumed_assignment(work, std::move(remains), order.plan, order.capacities, shape.rank);
  }
  context.pool.seed(assignment);
  // The checkpointer may fail the job as soon as it knows of it, and it must not end before it
  // starts.
  const std::shared_ptr<Gate> gate = order.log != nullptr ? job.channel.gate() : nullptr;
  const std::unique_ptr<Gate, void (*)(Gate*)> inside(gate && gate->enter() ? gate.get() : nullptr,
                                                      [](Gate* own) { own->leave(); });
  if (order.log != nullptr) order.log->enlist(job);
  // Taken first, since a job that has started may end and go at any moment.
  JobHandle handle{job.channel.id(), shape.workers(), job.channel.gate(), &job};
  job.channel.start(std::move(assignment.done), stream);
  ready_.pin(std::move(handle));
}

}  // namespace rivno::detail
