#include "call.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>
#include <iostream>
#include <rivno/error.hpp>

#include "base/clock.hpp"
#include "check/harness.hpp"
#include "config/flags.hpp"
#include "profile/figures.hpp"
#include "rank_jobs.hpp"
#include "records.hpp"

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
  if (work.housekeeping) plan.balance = Balance::none;
  return plan;
}

std::size_t hash_of_type(const Work& work) { return std::hash<std::string_view>{}(work.type_name); }

}  // namespace

Call::Call(Services& services, CallId id, Work& work, const RunOptions& options)
    : services_(services), id_(id), next_job_(first_job(id)), work_(&work), options_(options) {
  const bool is_run = work.start != Start::own_result && !work.housekeeping;
  if (services.checkpointer != nullptr && is_run)
    log_.emplace(*services.checkpointer, options_, false);
  if (services.checker != nullptr && is_run) {
    run_check_ = std::make_unique<RunCheck>(*services.checker, work.type_name, options_);
  }
}

Call::Call(Services& services, CallId id, std::unique_ptr<Submission> submission,
           std::vector<std::shared_ptr<Promise>> after)
    : services_(services),
      id_(id),
      next_job_(first_job(id)),
      submission_(std::move(submission)),
      after_(std::move(after)),
      options_(submission_->options) {
  if (services.checkpointer != nullptr) log_.emplace(*services.checkpointer, options_, true);
  if (services.checker != nullptr) {
    run_check_ = std::make_unique<RunCheck>(*services.checker, submission_->type_name, options_);
  }
}

Job* Call::advance() {
  try {
    job_ ? go_on() : begin();
  } catch (const Error& error) {
    fail({error.what()});
  } catch (...) {
    fail(current_failure(services_.runner.rank()));
  }
  if (!job_ && !failure && record.count > 0) {
    record.seconds = now_seconds() - began_;
    if (!submission_) even_out_accounts(record);
    const bool shows = services_.options.progress && services_.runner.rank() == 0 && !submission_;
    if (shows) services_.progress.end(now_seconds());
  }
  return job_.get();
}

void Call::fail(Failure why) {
  job_.reset();
  (submission_ ? progress_ : services_.progress).break_off();
  if (next_job_ == first_job(id_)) {
    // The other ranks may have begun this call, and would wait for ever.
    task_ = std::make_unique<FailedJob>(std::move(why));
    job_ = open_merge(*task_);
    return;
  }
  if (log_ && (!submission_ || why.kind == Failure::Kind::checkpoint)) {
    const bool goes_on =
        why.kind == Failure::Kind::stopped && deadline().value_or(Deadline{}).of_program;
    log_->fail(why, !goes_on || work_->shared.why() == Stop::task);
  }
  failure = std::move(why);
  record.count = 0;
  // Ranks that were in different runs would remember different ones.
  const std::lock_guard lock(services_.history_mutex);
  services_.memory = {};
}

void Call::begin() {
  began_ = now_seconds();
  submission_ ? build() : work_->prepare();
  if (work_->start == Start::own_result) return open_stage(Stage::values, *work_);
  if (!submission_) record.name = name_of_run(work_->type_name, options_);
  digest_data();

  const auto open_gpus = [this] {
    JobOrder order;
    services_.devices.equip(*work_, order, [this](Work& gather) { return merge_ranks(gather); });
    return std::move(order.gpus);
  };
  Work* const check = run_check_ ? run_check_->before(*work_, record.name, open_gpus) : nullptr;
  check != nullptr ? open_stage(Stage::check_before, *check) : look_up();
}

void Call::digest_data() {
  const bool has_others = services_.runner.placement().threads.size() > 1;
  if (has_others && !work_->lends && services_.runner.rank() == 0 &&
      services_.options.balance != Balance::none &&
      !std::exchange(services_.has_kept_cells, true)) {
    std::cerr << fmt::format(
        "rivno: {} is not balanced between ranks, since cells of an integer type are usually "
        "indices "
        "into their own rank's arrays; if they are plain values, set cells_are_values\n",
        record.name);
  }
  if (work_->housekeeping || !((has_others && work_->lends) || log_)) return;
  data_.emplace(*work_, options_.fingerprint, submission_ != nullptr);
  if (!has_others) return;

  std::unique_lock lock(services_.history_mutex);
  const std::size_t type = hash_of_type(*work_);
  const bool is_first = !services_.compared_types.contains(type);
  const bool rechecks = work_->pure_function != 0 && !data_->is_fingerprint() &&
                        services_.options.record.empty() && services_.options.compare.empty() &&
                        !services_.rechecked_functions.contains(work_->pure_function);
  lock.unlock();
  if (is_first) data_->add_whole();
  if (!rechecks) return;
  // Ranks that differed here would wait in different jobs.
  work_->stamp_value(rechecks);
  const int rank = services_.runner.rank();
  recheck_.emplace(
      *work_, rank, services_.options.check_tolerance,
      [&work = *work_, rank] { return recompute_aside(work, rank); },
      [this] {
        if (log_) log_->discard();
      });
}

std::optional<Failure> Call::compare_data(ByteView other, int rank) const {
  if (std::ranges::equal(other, data_->bytes())) return std::nullopt;
  const auto difference = data_->difference(other, services_.options.check_tolerance,
                                            fmt::format("on rank {}", services_.runner.rank()),
                                            fmt::format("on rank {}", rank));
  if (!difference) return std::nullopt;
  return Failure{fmt::format(
      "ranks hold different data: in {}, {}. A piece may run on any rank, so all must have the "
      "same. "
      "Share rank 0's with runtime.from_root{}",
      record.name, *difference,
      data_->is_fingerprint() ? ", or leave what differs on purpose out of the fingerprint"
                              : "; if ranks differ on purpose, give the task a fingerprint() or "
                                "set RunOptions::fingerprint")};
}

void Call::look_up() {
  if (services_.options.reproducible && work_->start == Start::shared_root) {
    work_->mode = MergeMode::reproducible;
    work_->tallies = false;
  }
  Work* const lookup =
      log_ ? log_->begin(*work_, *data_, [this] { return recompute_aside(*work_, 0); }) : nullptr;
  lookup != nullptr ? open_stage(Stage::lookup, *lookup) : open_work();
}

void Call::build() {
  record.name = name_of_run(submission_->type_name, options_);
  for (const auto& older : after_) {
    if (!older->cause) continue;
    cause = older->cause;
    if (older->failure.kind == Failure::Kind::suspended) throw Failure(older->failure);
    throw Error(fmt::format("{} did not run, because {} failed: {}", record.name, cause->task,
                            cause->text));
  }
  work_ = &submission_->build();
  if (work_->misuse != nullptr) throw Error(work_->misuse);
  work_->prepare();
  kind_ = work_->fingerprint;
  // Ranks must agree that it was submitted, and after what.
  work_->stamp_value(after_.size());
  for (const auto& older : after_) work_->stamp_value(older->call);
}

void Call::open_work() {
  const Options& options = services_.options;
  if (run_check_) work_ = &run_check_->work_to_run();

  JobOrder order;
  order.log = log_ ? &*log_ : nullptr;
  order.plan = plan_for(*work_, options);
  order.name = record.name;
  order.deadline = deadline();
  order.shares_history = !submission_;
  if (data_) {
    order.data = data_->bytes();
    order.check_data = [this](ByteView other, int rank) { return compare_data(other, rank); };
  }
  if (log_ && log_->takes_samples()) order.samplers.push_back(&*log_);
  if (recheck_) order.samplers.push_back(&*recheck_);
  if (options.progress) order.progress = submission_ ? &progress_ : &services_.progress;
  services_.devices.equip(*work_, order, [this](Work& gather) { return merge_ranks(gather); });
  timed_threads_ = order.timed_threads = order.threads;

  record.count = 1;
  record.balance = name_of(order.plan.balance);
  record.backend = name_of(order.backend);
  record.startup_seconds = now_seconds() - began_;
  stage_ = Stage::work;
  job_ = services_.runner.open(next_job_++, *work_, std::move(order), recall());
}

std::optional<Deadline> Call::deadline() const {
  if (services_.runner.rank() > 0 || work_->housekeeping) return std::nullopt;
  std::optional<Deadline> soonest;
  if (options_.time_limit > 0) soonest = {began_ + options_.time_limit, false};
  const double of_program = services_.began + services_.options.time_limit;
  if (services_.options.time_limit > 0 && (!soonest || of_program < soonest->seconds)) {
    soonest = {of_program, true};
  }
  return soonest;
}

void Call::note_end() {
  const Stop stop = work_->shared.why();
  if (log_ && stage_ != Stage::lookup) {
    log_->end(result, stop != Stop::time_limit || !deadline().value_or(Deadline{}).of_program);
  }
  if (stop != Stop::none && !work_->takes_partial) throw stopped_by(stop);
}

RunHistory& Call::recall() {
  if (!submission_) return services_.memory.of(work_->fingerprint);
  const std::lock_guard lock(services_.history_mutex);
  return hints_ = services_.hints.of(kind_);
}

void Call::go_on() {
  JobResult ended = JobRunner::take_result(*job_);
  job_.reset();
  const int rank = services_.runner.rank();
  switch (stage_) {
    case Stage::values:
      result = std::move(ended.result);
      if (work_->is_from_root && services_.checkpointer != nullptr && rank == 0) {
        const auto write = [&](Writer& writer) { work_->save_result(writer, result); };
        services_.checkpointer->journal().note_root_value(digest_of_contents(write).hash);
      }
      return;
    case Stage::check_before:
      run_check_->conclude(std::move(ended.result));
      // The check counts neither in the run's seconds and account nor against its time limit.
      began_ = now_seconds();
      // A batch has one account, for all of its time.
      if (!services_.runner.threads().in_batch()) services_.runner.counters().open(began_);
      return look_up();
    case Stage::lookup:
      if (!log_->restore(std::move(ended.result))) return open_work();
      result = log_->result();
      record.count = 1;
      record.balance = name_of(Balance::none);
      record.backend = name_of(Backend::tbb);
      if (rank == 0) list_ranks(record, ended.records);
      return note_end();
    case Stage::work:
      result = std::move(ended.result);
      tallies_ = std::move(ended.workers);
      if (rank == 0) {
        list_ranks(record, ended.records);
        services_.report->add_profiles(record.name, work_->sized, ended.records);
      }
      if (submission_ || data_) {
        const std::lock_guard lock(services_.history_mutex);
        if (submission_) services_.hints.of(kind_) = hints_;
        services_.compared_types.insert(hash_of_type(*work_));
      }
      return check_after();
    case Stage::check_after:
      run_check_->conclude(std::move(ended.result));
      return recheck();
    case Stage::recheck:
      if (rank == 0) add_later_job(record, ended.records);
      if (Work* const next = recheck_->advance(std::move(ended.result))) {
        return open_stage(Stage::recheck, *next);
      }
      services_.rechecked_functions.insert(work_->pure_function);
      return sum_tallies();
    case Stage::tally_sum:
      result = std::move(ended.result);
      add_later_job(record, ended.records);
      return note_end();
  }
}

void Call::check_after() {
  Work* const check = run_check_ ? run_check_->after(result) : nullptr;
  check != nullptr ? open_stage(Stage::check_after, *check) : recheck();
}

void Call::recheck() {
  recheck_ ? open_stage(Stage::recheck, *recheck_->begin(now_seconds() - began_)) : sum_tallies();
}

void Call::sum_tallies() {
  if (!work_->tallies) return note_end();
  // The job's own result is what a checkpoint had of the tally, and any piece that was sampled.
  if (services_.runner.rank() == 0) tallies_.emplace_back().tally = std::move(result);
  task_ = std::make_unique<TallySum>(*work_, tallies_);
  open_stage(Stage::tally_sum, *task_);
}

void Call::open_stage(Stage stage, Work& work) {
  stage_ = stage;
  job_ = open_merge(work);
}

std::unique_ptr<Job> Call::open_merge(Work& work) {
  JobRunner& runner = services_.runner;
  // On a shift any worker may merge, since worker 0 may be inside another task's long piece.
  const bool any_worker = runner.ready().is_on_shift() && is_thread_safe();
  const int threads = any_worker ? runner.placement().threads[runner.rank()] : 1;
  JobOrder order;
  order.plan.balance = Balance::none;
  order.threads = threads;
  order.timed_threads = timed_threads_;
  return runner.open(next_job_++, work, std::move(order), no_history_);
}

Opaque Call::merge_ranks(Work& work) {
  const std::unique_ptr<Job> job = open_merge(work);
  services_.runner.run_alone(*job);
  return JobRunner::take_result(*job).result;
}

}  // namespace rivno::detail
