#include "engine.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <iostream>
#include <rivno/error.hpp>
#include <system_error>

#include "clock.hpp"
#include "flags.hpp"
#include "rank_jobs.hpp"

namespace rivno {

template <class Archive>
void serialize(Archive& archive, Options& options) {
  archive(options.balance, options.presplit, options.pieces, options.distribute, options.backend,
          options.threads, options.grain, options.reproducible, options.progress, options.stats,
          options.report, options.hierarchy, options.stack_size, options.bare_flags);
}

namespace detail {
namespace {

// Launches of milliseconds hide the cost of starting one and of its ragged end.
constexpr double gpu_slice_seconds = 10e-3;
constexpr double gpu_parts_of_share = 4;
constexpr std::size_t gpu_batch_pieces = 32768;

std::string name_of_run(const Work& work, const RunOptions& run_options) {
  if (!run_options.name.empty()) return run_options.name;
  std::string name = boost::core::demangle(work.type_name);
  const std::string noise = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(noise)) != std::string::npos;) {
    name.erase(at, noise.size());
  }
  return name;
}

// Collective, so that all ranks refuse a size that any of them cannot have.
void check_stacks(const Communicator& comm, int threads, std::uint64_t bytes) {
  int refused = 0;
  try {
    Crew::hire(threads + 1, bytes);
  } catch (const std::system_error&) {
    refused = 1;
  }
  const std::vector<int> all = comm.all_gather(refused);
  if (const auto rank = std::ranges::find(all, 1); rank != all.end()) {
    throw Error("--stack-size is more than rank " + std::to_string(rank - all.begin()) +
                " can give each of its workers");
  }
}

void learn(Experience& experience, const std::vector<WorkerRecord>& workers) {
  constexpr double brief_seconds = 5e-3;
  if (std::ranges::all_of(workers, [](const WorkerRecord& w) { return w.pieces == 0; })) return;
  experience = {0, true};
  for (const WorkerRecord& worker : workers) {
    experience.worst_item_seconds =
        std::max(experience.worst_item_seconds, worker.worst_item_seconds);
    experience.brief_pieces &= worker.longest_slice_seconds < brief_seconds;
  }
}

}  // namespace

Engine::Engine(std::shared_ptr<MpiSession> session, MPI_Comm communicator, Options defaults,
               const std::vector<std::string>& flags)
    : session_(std::move(session)), options_(std::move(defaults)) {
  if (communicator == MPI_COMM_NULL) throw Error("a Runtime cannot be built on MPI_COMM_NULL");
  refuse_foreign_launcher();
  Communicator comm = Communicator::duplicate(communicator);
  rank_ = comm.rank();
  ranks_ = comm.size();
  agree_on_options(comm, flags);
  Placement placement = discover_placement(comm, options_);
  threads_ = placement.threads[rank_];
  if (options_.stack_size > 0) check_stacks(comm, threads_, options_.stack_size);
  int world_ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
  if (placement.several_hosts && ranks_ == world_ranks) MpiSession::note_several_hosts();
  runner_ = std::make_unique<JobRunner>(std::make_unique<Transport>(std::move(comm)), options_,
                                        std::move(placement), rank_);
  session_->before_finalize([this] { leave(); });
}

Engine::~Engine() {
  session_->before_finalize(nullptr);
  leave();
}

void Engine::leave() {
  if (!runner_) return;
  if (report_) report_->finish();
  MpiSession::retire(runner_->leave());
  runner_.reset();
}

void Engine::agree_on_options(const Communicator& comm, const std::vector<std::string>& flags) {
  std::string error;
  Bytes bytes;
  if (rank_ == 0) {
    try {
      options_ = apply_flags(options_, flags);
      validate(options_, ranks_);
      report_.emplace(options_);
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    Writer{bytes}(error, options_);
  }
  comm.broadcast(bytes);
  Reader{bytes}(error, options_);
  if (!error.empty()) throw Error(error);
}

Opaque Engine::execute(Work& work, const RunOptions& run_options) {
  if (!runner_) throw Error("MPI was finalised before this run");
  if (work.misuse != nullptr) throw Error(work.misuse);
  if (running_.exchange(true)) {
    throw Error("a run cannot start while another is under way, as from inside compute");
  }
  const auto clear = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(clear)> until_return(&running_);
  return work.start == Start::own_result ? merge_ranks(work).result : run(work, run_options);
}

Opaque Engine::run(Work& work, const RunOptions& run_options) {
  const double began = now_seconds();
  if (options_.reproducible && work.start == Start::shared_root) {
    work.mode = MergeMode::reproducible;
    work.tallies = false;
  }
  JobOrder order;
  order.plan = plan_for(work);
  order.name = name_of_run(work, run_options);
  if (options_.progress) order.progress = &progress_;
  if (work.start == Start::own_root) order.experience = experience_[work.type_name];
  choose_executor(work, order);

  std::string name = order.name;
  const Balance balance = order.plan.balance;
  JobResult job = runner_->run(work, std::move(order));
  RunRecord record = record_of(job, balance);
  if (work.start == Start::own_root) learn(experience_[work.type_name], job.workers);
  if (work.tallies) {
    TallySum sum(work, job.workers);
    JobResult summed = merge_ranks(sum);
    for (std::size_t i = 0; i < record.per_rank.size(); ++i) {
      record.per_rank[i].busy_seconds += summed.records[i].busy_seconds;
      record.per_rank[i].messages += summed.records[i].messages;
    }
    job.result = std::move(summed.result);
  }

  record.name = std::move(name);
  record.seconds = now_seconds() - began;
  last_run_ = std::move(record);
  if (report_) report_->add(last_run_);
  if (options_.progress && rank_ == 0) progress_.end(now_seconds());
  return std::move(job.result);
}

Plan Engine::plan_for(const Work& work) const {
  Plan plan{options_.balance, options_.presplit, options_.distribute, options_.pieces};
  // One donor cannot give what other ranks hold, and a stream needs someone to take from it.
  const bool needs_thieves = work.start == Start::streamed_root && plan.balance == Balance::none;
  if (needs_thieves || (work.start != Start::shared_root && has_single_donor(plan.balance))) {
    plan.balance = Balance::all_topo;
  }
  return plan;
}

void Engine::choose_executor(Work& work, JobOrder& order) {
  const Placement& placement = runner_->placement();
  for (const int threads : placement.threads) {
    order.capacities.push_back(work.thread_safe ? threads : 1);
  }
  const bool demanded = options_.backend == Backend::cuda;
  if (!demanded && (options_.backend != Backend::automatic || !work.has_gpu_form)) return;

  GpuOffer offer;
  try {
    offer = work.open_gpu(placement.rank_on_machine, gpu_cache_);
  } catch (...) {
    offer.obstacle = current_text();
    offer.deserves_warning = true;
  }
  if (demanded && !offer.lane) {
    order.refusal = "--backend=cuda cannot be used: " + offer.obstacle;
  } else if (offer.deserves_warning && !std::exchange(warned_of_gpu_, true) &&
             placement.rank_on_machine == 0) {
    std::cerr << "rivno: warning: rank " + std::to_string(rank_) +
                     " uses the CPU: " + offer.obstacle + '\n';
  }

  if (options_.reproducible || order.plan.distribute == Distribute::weighted) {
    GpuCensus census(offer.lane ? offer.capacity : 0);
    const auto gpus = std::move(merge_ranks(census).result.as<std::vector<double>>());
    // The CPU and the GPU may round differently.
    if (options_.reproducible && std::ranges::count(gpus, 0.0) > 0) return;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      if (gpus[i] > 0) order.capacities[i] = gpus[i];
    }
  }
  if (!offer.lane) return;
  order.gpu = {std::move(offer.lane),
               {gpu_slice_seconds, offer.width, gpu_parts_of_share},
               gpu_batch_pieces};
}

JobResult Engine::merge_ranks(Work& work) {
  JobOrder order;
  order.plan.balance = Balance::none;
  return runner_->run(work, std::move(order));
}

RunRecord Engine::record_of(const JobResult& job, Balance balance) const {
  RunRecord record;
  record.count = 1;
  record.balance = name_of(balance);
  const auto gpus = std::ranges::count(job.records, 1, &RankRecord::gpus);
  const char* cpu = options_.backend == Backend::serial ? "serial" : "tbb";
  record.backend = gpus == 0 ? cpu : gpus == std::ssize(job.records) ? "cuda" : "mixed";
  if (rank_ > 0) return record;
  for (const RankRecord& rank : job.records) {
    record.per_rank.push_back(
        {rank.workers, rank.gpus, rank.busy_seconds, rank.pieces, rank.messages, rank.steals});
  }
  return record;
}

}  // namespace detail
}  // namespace rivno
