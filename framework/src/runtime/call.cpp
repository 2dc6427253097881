#include "call.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>
#include <iostream>
#include <rivno/detail/record_readers.hpp>
#include <rivno/error.hpp>

#include "check/harness.hpp"
#include "config/flags.hpp"
#include "mpi/failure.hpp"
#include "profile/figures.hpp"
#include "records.hpp"
#include "tally_sum.hpp"
#include "work/all_reduce.hpp"

namespace rivno::detail {
namespace {

std::string name_of_run(const char* type_name, const RunOptions& run_options) {
  if (!run_options.name.empty()) return run_options.name;
  std::string name = boost::core::demangle(type_name);
  boost::erase_all(name, "(anonymous namespace)::");
  return name;
}

Plan plan_for(const Work& work, const Options& options) {
  Plan plan = plan_of(options);
  // One donor cannot give what other ranks hold, and a stream needs someone to take from it.
  const bool needs_thieves = work.start == Start::streamed_root && plan.balance == Balance::none;
  if (needs_thieves || (work.start != Start::shared_root && has_single_donor(plan.balance))) {
    plan.balance = Balance::all_topo;
  }
  if (work.is_internal()) plan.balance = Balance::none;
  return plan;
}

// Rivno's own errors are whole sentences, and need no rank before them.
Failure failure_of_call(int rank) try { throw; } catch (const Error& error) {
  return {error.what()};
} catch (...) {
  return current_failure(rank);
}

std::size_t hash_of_type(const Work& work) { return std::hash<std::string_view>{}(work.type_name); }

}  // namespace

Call::Call(Services& services, CallId id, Work& work, const RunOptions& options, CallTraits traits)
    : services_(services),
      rank_(services.scheduler.topology.rank),
      next_job_(first_job(id)),
      work_(&work),
      options_(options),
      traits_(traits),
      is_alone_(!services.scheduler.in_batch()) {
  if (work.start == Start::own_result || work.is_internal()) return;
  if (services.death_records != nullptr)
    name_in_records_ = services.death_records->name_call(work.type_name);
  if (services.checkpointer != nullptr)
    checkpoint_ = std::make_unique<RunCheckpoint>(*services.checkpointer, options_, false,
                                                  traits.takes_partial);
  if (services.checker != nullptr)
    run_check_ = std::make_unique<RunCheck>(*services.checker, work.type_name, options_);
}

Call::Call(Services& services, CallId id, std::unique_ptr<Submission> submission,
           std::vector<std::shared_ptr<Promise>> after)
    : services_(services),
      rank_(services.scheduler.topology.rank),
      next_job_(first_job(id)),
      submission_(std::move(submission)),
      after_(std::move(after)),
      options_(submission_->options) {
  if (services.death_records != nullptr)
    name_in_records_ = services.death_records->name_call(submission_->type_name);
  if (services.checkpointer != nullptr)
    checkpoint_ = std::make_unique<RunCheckpoint>(*services.checkpointer, options_, true, false);
  if (services.checker != nullptr)
    run_check_ = std::make_unique<RunCheck>(*services.checker, submission_->type_name, options_);
}

// Checks and witnesses compute pieces under worker 0's number, and GPUs are opened on its thread.
bool Call::runs_on_any_thread() const {
  if (!submission_) return !is_alone_;
  return submission_->thread_safe && !run_check_ && !(checkpoint_ && checkpoint_->may_be_saved()) &&
         !is_alone_ && !(submission_->has_gpu_form && services_.devices.may_use_gpus());
}

bool Call::advance(const std::function<void()>& on_end) {
  try {
    Work* work = job_ ? end_job() : nullptr;
    if (work == nullptr) work = begin_next_job();
    if (work != nullptr) {
      start_job(*work, on_end);
      return true;
    }
    finish();
  } catch (const std::bad_alloc&) {
    // Not even Rivno's own small records fit, and the other ranks cannot be told.
    std::terminate();
  } catch (...) {
    fail(failure_of_call(rank_));
  }
  return false;
}

void Call::start_job(Work& work, const std::function<void()>& on_end) {
  const auto make = [&](Work& own, JobSpec spec) {
    spec.id = next_job_;
    spec.on_end = on_end;
    job_ = std::make_unique<Job>(services_.scheduler, own, std::move(spec));
  };
  try {
    make(work, stage_ == Stage::work && &work == work_ ? spec_of_run() : spec_of_values());
  } catch (...) {
    make(*work_that_fails(), spec_of_values());
  }
  ++next_job_;
  job_->start();
}

// The other ranks may be in this stage's job already, and would wait for ever.
Work* Call::work_that_fails() {
  return keep(on_every_rank([why = failure_of_call(rank_)] { throw Failure(why); }));
}

Work* Call::end_job() {
  JobResult ended = std::exchange(job_, nullptr)->take_result();
  if (!ended.is_in_doubt) {
    end_stage(in_doubt_ ? std::move(*std::exchange(in_doubt_, nullptr)) : std::move(ended));
    return nullptr;
  }
  in_doubt_ = std::make_unique<JobResult>(std::move(ended));
  confirmation_ = on_every_rank([&failure = in_doubt_->load_failure] {
    if (failure) throw Failure(*failure);
  });
  return confirmation_.get();
}

Work* Call::begin_next_job() try {
  for (; stage_ != Stage::done; stage_ = Stage(int(stage_) + 1)) {
    if (Work* const work = begin_stage()) return work;
  }
  return nullptr;
} catch (...) {
  return work_that_fails();
}

Work* Call::begin_stage() {
  switch (stage_) {
    case Stage::prepare:
      prepare();
      return nullptr;
    case Stage::values:
      return work_->start == Start::own_result ? work_ : nullptr;
    case Stage::gpu_list:
      return keep(services_.devices.list_gpus(*work_));
    case Stage::check_before:
      return !run_check_ ? nullptr : run_check_->before(*work_, record.name, [this] {
        JobSpec own;
        services_.devices.choose(*work_, own);
        return std::move(own.gpus);
      });
    case Stage::lookup:
      return begin_lookup();
    case Stage::gpu_weights:
      if (run_check_) work_ = &run_check_->work_to_run();
      load_history();
      return keep(services_.devices.choose(*work_, spec_));
    case Stage::work:
      return work_;
    case Stage::check_after:
      return run_check_ ? run_check_->after(result) : nullptr;
    case Stage::recheck:
      return recheck_ ? recheck_->next_job(now_seconds() - began_) : nullptr;
    case Stage::tally_sum:
      if (!work_->tallies()) return nullptr;
      // The run's own result is what a checkpoint had of the tally, and any piece that was sampled.
      if (rank_ == 0) tallies_.emplace_back().tally = std::move(result);
      return keep(std::make_unique<TallySum>(*work_, tallies_));
    case Stage::restore:
      return is_restored_ ? keep(on_every_rank([this] { result = checkpoint_->result(); }))
                          : nullptr;
    case Stage::done:
      break;
  }
  return nullptr;
}

void Call::end_stage(JobResult ended) {
  const Stage stage = std::exchange(stage_, Stage(int(stage_) + 1));
  switch (stage) {
    case Stage::values:
      result = std::move(ended.result);
      stage_ = Stage::done;
      break;
    case Stage::gpu_list:
      return services_.devices.share_out_gpus(ended.result);
    case Stage::check_before:
      run_check_->conclude(std::move(ended.result));
      // The check counts neither in the run's seconds and account nor against its time limit. A
      // batch has one account, for all of its time.
      began_ = now_seconds();
      if (!submission_) services_.scheduler.counters.open(began_);
      break;
    case Stage::lookup:
      is_restored_ = checkpoint_->restore(std::move(ended.result));
      if (!is_restored_) break;
      record.count = 1;
      record.balance = name_of(Balance::none);
      record.backend = name_of(Backend::tbb);
      if (rank_ == 0) list_ranks(record, ended.records);
      stage_ = Stage::restore;
      break;
    case Stage::gpu_weights:
      return services_.devices.weigh(*work_, ended.result, spec_);
    case Stage::work:
      return end_run(std::move(ended));
    case Stage::check_after:
      return run_check_->conclude(std::move(ended.result));
    case Stage::recheck:
      if (rank_ == 0) add_later_job(record, ended.records);
      recheck_->take_result(std::move(ended.result));
      stage_ = Stage::recheck;
      break;
    case Stage::tally_sum:
      result = std::move(ended.result);
      return add_later_job(record, ended.records);
    case Stage::prepare:
    case Stage::restore:
    case Stage::done:
      break;
  }
}

void Call::prepare() {
  began_ = now_seconds();
  submission_ ? build_submission() : work_->prepare();
  if (work_->start == Start::own_result) return;
  if (!submission_) {
    record.name = name_of_run(work_->type_name, options_);
    history_key_ = work_->fingerprint;
    if (is_reported()) services_.report->open_run(record.name);
  }
  guard_items();
  digest_data();
}

void Call::guard_items() {
  check_item_options(options_, work_->row_stream() != nullptr);
  const Placement& placement = services_.scheduler.placement;
  item_guard_ =
      ItemGuard::open(*work_, options_,
                      {rank_, placement.threads[rank_], placement.cores,
                       services_.options.stack_size, services_.death_records, name_in_records_});
}

void Call::build_submission() {
  record.name = name_of_run(submission_->type_name, options_);
  is_alone_ = submission_->has_gpu_form && services_.devices.may_use_gpus();
  for (const auto& older : after_) {
    if (!older->cause) continue;
    cause = older->cause;
    if (older->failure.kind == Failure::Kind::suspended) throw Failure(older->failure);
    throw Error(fmt::format("{} did not run, because {} failed: {}", record.name, cause->task,
                            cause->text));
  }
  work_ = &submission_->build();
  work_->prepare();
  history_key_ = work_->fingerprint;
  // Ranks must agree that it was submitted, and after what.
  work_->stamp_value(after_.size());
  for (const auto& older : after_) work_->stamp_value(older->call);
}

void Call::digest_data() {
  const Options& options = services_.options;
  const bool has_others = services_.scheduler.placement.threads.size() > 1;
  if (has_others && !work_->lends && rank_ == 0 && options.balance != Balance::none &&
      !std::exchange(services_.has_kept_cells, true)) {
    std::cerr << fmt::format(
        "rivno: {} is not balanced between ranks, since cells of an integer type are usually "
        "indices into their own rank's arrays; if they are plain values, set cells_are_values\n",
        record.name);
  }
  if (work_->is_internal() || !((has_others && work_->lends) || checkpoint_)) return;
  data_.emplace(*work_, options_.fingerprint, submission_ != nullptr);
  if (!has_others) return;
  data_check_.emplace(*data_, record.name, rank_, options.check_tolerance);

  std::unique_lock lock(services_.mutex);
  const bool is_first = !services_.compared_types.contains(hash_of_type(*work_));
  const bool rechecks = traits_.pure_function != 0 && !data_->is_fingerprint() &&
                        options.record.empty() && options.compare.empty() &&
                        !services_.rechecked_functions.contains(traits_.pure_function);
  lock.unlock();
  if (is_first) data_->add_whole();
  if (!rechecks) return;
  // Ranks that differed here would wait in different jobs.
  work_->stamp_value(rechecks);
  const auto on_refusal = [this] {
    if (checkpoint_) checkpoint_->discard();
  };
  recheck_ = std::make_unique<Recheck>(
      *work_, rank_, options.check_tolerance, [this] { return recompute_aside(*work_, rank_); },
      on_refusal);
}

Work* Call::begin_lookup() {
  if (services_.options.reproducible && work_->start == Start::shared_root)
    work_->mode = MergeMode::reproducible;
  if (!checkpoint_) return nullptr;
  if (recheck_) checkpoint_->doubt_other_ranks();
  return checkpoint_->begin(*work_, *data_, [this] { return recompute_aside(*work_, 0); });
}

void Call::load_history() {
  const std::lock_guard lock(services_.mutex);
  history_ = (submission_ ? services_.submitted_histories : services_.histories).of(history_key_);
  spec_.history = &history_;
  spec_.shares_history = !submission_;
}

JobSpec Call::spec_of_run() {
  const Options& options = services_.options;
  JobSpec spec = std::move(spec_);
  spec.plan = plan_for(*work_, options);
  if (!work_->is_internal()) spec.grain = options.grain;
  spec.transfer = options.transfer;
  spec.is_alone = is_alone_;
  // In a batch a worker's time since its last record goes to whichever job ends next.
  spec.timed_threads = timed_threads_ =
      is_alone_ || spec.threads == 0 ? spec.threads : services_.scheduler.placement.threads[rank_];
  spec.deadline = deadline();
  spec.may_be_interrupted = options.time_limit > 0 || options_.time_limit > 0 || checkpoint_;
  if (rank_ == 0 && options_.on_improve) improve_hook_.emplace(*work_, options_.on_improve);
  spec.needs_polling = spec.deadline || options.progress || improve_hook_;
  spec.is_profiled = services_.profiler != nullptr || options.progress;
  spec.sends_records = are_records_read();

  if (services_.profiler != nullptr)
    profiler_ = std::make_unique<JobProfiler>(*services_.profiler, record.name);
  if (work_->has_needs)
    transfers_ = std::make_unique<JobTransfers>(services_.data, *work_, next_job_);
  if (options.progress)
    progress_hook_.emplace(submission_ ? progress_ : services_.progress, record.name);
  if (checkpoint_) spec.serializer = checkpoint_->serializer();
  const auto add = [&](auto&... hooks) { ((hooks ? spec.hooks.push_back(&*hooks) : void()), ...); };
  add(profiler_, progress_hook_, improve_hook_, data_check_, recheck_, transfers_, checkpoint_,
      item_guard_);

  record.count = 1;
  record.balance = name_of(spec.plan.balance);
  record.backend = name_of(spec.backend);
  record.startup_seconds = now_seconds() - began_;
  return spec;
}

JobSpec Call::spec_of_values() const {
  JobSpec spec;
  spec.plan.balance = Balance::none;
  // In a batch any worker may merge, since worker 0 may be inside another task's long piece.
  spec.threads = runs_on_any_thread() ? services_.scheduler.placement.threads[rank_] : 1;
  spec.is_alone = is_alone_;
  spec.timed_threads = timed_threads_;
  const bool is_in_record =
      stage_ == Stage::lookup || stage_ == Stage::recheck || stage_ == Stage::tally_sum;
  spec.sends_records = is_in_record && !in_doubt_ && are_records_read();
  return spec;
}

bool Call::are_records_read() const { return services_.profiler != nullptr || has_record_reader(); }

void Call::end_run(JobResult ended) {
  result = std::move(ended.result);
  tallies_ = std::move(ended.workers);
  if (rank_ == 0 && ended.records.empty() && are_records_read()) {
    record.per_rank = std::move(services_.spare_ranks);
    list_ranks(record, ended.reports, ended.workers_of_ranks);
  } else if (rank_ == 0) {
    list_ranks(record, ended.records);
    rank_records_ = std::move(ended.records);
  }
  const std::lock_guard lock(services_.mutex);
  (submission_ ? services_.submitted_histories : services_.histories).of(history_key_) =
      std::move(history_);
  if (data_) services_.compared_types.insert(hash_of_type(*work_));
}

std::optional<Deadline> Call::deadline() const {
  if (rank_ > 0 || work_->is_internal()) return std::nullopt;
  std::optional<Deadline> soonest;
  if (options_.time_limit > 0) soonest = {began_ + options_.time_limit, false};
  const double of_program = services_.began + services_.options.time_limit;
  if (services_.options.time_limit > 0 && (!soonest || of_program < soonest->seconds))
    soonest = {of_program, true};
  return soonest;
}

void Call::finish() {
  if (record.count == 0) return;
  if (recheck_ && !is_restored_) {
    const std::lock_guard lock(services_.mutex);
    services_.rechecked_functions.insert(traits_.pure_function);
  }
  const Stop stop = work_->shared.why();
  if (checkpoint_ && !is_restored_) {
    checkpoint_->end(result,
                     stop != Stop::time_limit || !deadline().value_or(Deadline{}).of_program);
  }
  if (stop != Stop::none && !traits_.takes_partial) throw stopped_by(stop);
  if (is_reported()) services_.report->add_profiles(record.name, "", work_->sized, rank_records_);
  record.seconds = now_seconds() - began_;
  if (submission_) return;
  even_out_accounts(record);
  if (services_.options.progress && rank_ == 0)
    services_.progress.end(now_seconds(), work_->shared.final_bound());
}

void Call::report_failure(Failure::Kind kind) {
  Report& report = *services_.report;
  const char* const ending = ending_of(kind);
  if (profiler_ && rank_records_.empty()) rank_records_ = std::move(profiler_->records_of_failure);
  if (record.count == 0 || rank_records_.size() != services_.scheduler.placement.threads.size()) {
    if (!submission_) report.close_run(ending, *services_.profiler);
    return;
  }
  report.add_profiles(record.name, ending, work_->sized, rank_records_);
  RunRecord& own = record_of_failure.emplace(record);
  if (own.per_rank.empty()) list_ranks(own, rank_records_);
  own.name += ending;
  own.seconds = now_seconds() - began_;
  if (submission_) return;
  even_out_accounts(own);
  report.add(own);
}

void Call::fail(Failure why) {
  (submission_ ? progress_ : services_.progress).break_off();
  if (checkpoint_ && (!submission_ || why.kind == Failure::Kind::checkpoint)) {
    const bool goes_on =
        why.kind == Failure::Kind::stopped && deadline().value_or(Deadline{}).of_program;
    checkpoint_->fail(why, !goes_on || work_->shared.why() == Stop::task);
  }
  if (is_reported() && !record.name.empty()) report_failure(why.kind);
  failure = std::move(why);
  record.count = 0;
  // Ranks that were in different runs would remember different ones.
  const std::lock_guard lock(services_.mutex);
  services_.histories = {};
}

}  // namespace rivno::detail
