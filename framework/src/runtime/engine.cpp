#include "engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <rivno/error.hpp>
#include <system_error>

#include "base/affinity.hpp"
#include "config/flags.hpp"
#include "config/named_files.hpp"
#include "mpi/broadcast.hpp"
#include "mpi/exit_guard.hpp"
#include "mpi/failure.hpp"
#include "mpi/launcher.hpp"
#include "mpi/monitor_link.hpp"
#include "mpi/uncaught.hpp"
#include "profile/shared_clock.hpp"
#include "work/all_reduce.hpp"
#include "work/work_serializer.hpp"

namespace rivno {

template <class Archive>
void serialize(Archive& archive, Options& options) {
  archive(options.balance, options.presplit, options.pieces, options.distribute, options.backend,
          options.threads, options.grain.rule, options.grain.items, options.transfer,
          options.transfer_estimate, options.transfer_memory, options.reproducible,
          options.progress, options.stats, options.report, options.hierarchy, options.stack_size,
          options.bare_flags, options.time_limit, options.checkpoint, options.checkpoint_every,
          options.resume, options.resumes_itself, options.trace, options.check,
          options.check_tolerance, options.record, options.compare, options.topology,
          options.resume_anyway, options.patience, options.private_arrays);
}

namespace detail {
namespace {

// Collective, so that all ranks refuse a size that any of them cannot have.
void check_stacks(const Communicator& comm, int threads, std::uint64_t bytes) {
  int refused = 0;
  try {
    const ThreadTeam trial(threads + 1, bytes, {}, [](int) { return [] {}; });
  } catch (const std::system_error&) {
    refused = 1;
  }
  const std::vector<int> all = comm.all_gather(refused);
  if (const auto rank = std::ranges::find(all, 1); rank != all.end()) {
    throw Error("--stack-size is more than rank " + std::to_string(rank - all.begin()) +
                " can give each of its workers");
  }
}

// A program that has given its arguments to one Runtime may well make others without them.
std::atomic<bool> has_told_or_read_flags = false;

// The program may have read the flag itself, and set the option.
bool is_in_force(const std::string& flag, const Options& options) try {
  return digest_of(apply_flags(options, {flag})).hash == digest_of(options).hash;
} catch (const Error&) {
  return false;
}

void warn_of_unread_flags(const Options& options) {
  if (has_told_or_read_flags) return;
  std::vector<std::string> flags = command_line_of_process(options.bare_flags).flags;
  std::erase_if(flags, [&](const std::string& flag) { return is_in_force(flag, options); });
  if (flags.empty() || has_told_or_read_flags.exchange(true)) return;
  std::cerr << fmt::format(
      "rivno: warning: ignoring {}, since the program made its Runtime without its arguments; pass "
      "them, as in Runtime(comm, argc, argv), or set Options::bare_flags = false if the program "
      "has flags of its own by these names\n",
      fmt::join(flags, " "));
}

}  // namespace

Engine::Engine(std::shared_ptr<MpiSession> session, MPI_Comm communicator, Options defaults,
               const std::vector<std::string>& flags,
               const std::optional<std::vector<std::string>>& own_arguments)
    : session_(std::move(session)), options_(std::move(defaults)) {
  if (communicator == MPI_COMM_NULL) throw Error("a Runtime cannot be built on MPI_COMM_NULL");
  refuse_foreign_launcher();
  if (own_arguments) has_told_or_read_flags = true;
  // The rank's cores are taken from this thread's mask, here and by TBB.
  const UnpinnedThread unpinned;
  Communicator comm = Communicator::duplicate(communicator);
  rank_ = comm.rank();
  ranks_ = comm.size();
  guard_exits(rank_in_world());
  report_crashes_as(rank_in_world());
  agree_on_options(comm, flags, own_arguments);
  Placement placement = discover_placement(comm, options_);
  threads_ = placement.threads[rank_];
  if (options_.stack_size > 0) check_stacks(comm, threads_, options_.stack_size);
  if (!options_.checkpoint.empty()) {
    checkpointer_.emplace(
        options_, comm,
        own_arguments ? *own_arguments : command_line_of_process(true).own_arguments);
  }
  if (wants_checks(options_)) checker_.emplace(options_, comm);
  death_records_ = DeathRecords::open(comm, threads_);
  start_profiling(comm, placement);
  describe_runtime(rank_ == 0, checkpointer_.has_value());
  MpiSession::watch_for_early_ends(comm, options_.patience);

  Communicator for_watchdog = Communicator::duplicate(comm.get());
  auto for_data = std::make_unique<Transport>(Communicator::duplicate(comm.get()));
  scheduler_ = std::make_unique<Scheduler>(std::make_unique<Transport>(std::move(comm)), options_,
                                           std::move(placement), rank_);
  BufferCache::TransferHook on_transfer;
  if (profiler_) on_transfer = std::bind_front(&Profiler::note_transfer, profiler_);
  data_ =
      std::make_unique<DataService>(std::move(for_data), options_, scheduler_->placement.addresses,
                                    rank_, scheduler_->engine.worker_event(), on_transfer);
  // NOLINTNEXTLINE(modernize-make-unique): it is an aggregate that cannot be moved.
  services_.reset(new Services{options_,
                               *scheduler_,
                               *data_,
                               {options_, scheduler_->placement, rank_},
                               checkpointer_ ? &*checkpointer_ : nullptr,
                               report_ ? &*report_ : nullptr,
                               checker_ ? &*checker_ : nullptr,
                               profiler_.get(),
                               death_records_.get()});
  calls_.emplace(*services_, std::make_shared<Origin>(*this, rank_ == 0));
  if (profiler_ && !checkpointer_) signals_.emplace();
  if (checkpointer_ && rank_ == 0) {
    save_on_abort_.emplace([this] { checkpointer_->journal().save(false); },
                           grace_after_limit(options_));
  }
  if (profiler_ && report_) report_on_abort_.emplace([this] { report_->finish(*profiler_); });
  watchdog_.emplace(*services_, std::move(for_watchdog), signals_ ? &*signals_ : nullptr);
  session_->before_finalize([this] { leave(); });
  tell_monitor(rank_note::ready, checkpointer_ ? 1 : 0);
}

Engine::~Engine() {
  // Only `exit` destroys a Runtime in the middle of a call, and it does so to a static one.
  if (in_call_) fail_if_exit_ends_run();
  session_->before_finalize(nullptr);
  if (!scheduler_) return;
  leave();
  end_if_suspended();
}

void Engine::start_profiling(const Communicator& comm, const Placement& placement) {
  if (!options_.stats && options_.report.empty() && options_.trace.empty()) return;
  const TraceLimits limits(ranks_, std::reduce(placement.threads.begin(), placement.threads.end()));
  const double origin = options_.trace.empty() ? now_seconds() : own_time_at(comm, now_seconds());
  profiler_ = std::make_shared<Profiler>(options_, rank_, origin, limits);
  if (report_) report_->begin(placement, limits);
}

void Engine::end_if_suspended() {
  if (calls_->is_suspended()) raise({{}, Failure::Kind::suspended});
}

void Engine::leave() {
  if (!scheduler_) return;
  watchdog_->set_unwinding(is_unwinding_alone());
  finish_batch();
  MpiSession::retire(watchdog_->leave());
  if (report_ && profiler_) report_->finish(*profiler_);
  report_on_abort_.reset();
  // After a suspension it is `raise` that ends the program.
  if (signals_ && !calls_->is_suspended()) signals_->pass_on();
  if (checker_) checker_->finish();
  save_on_abort_.reset();
  checkpointer_.reset();
  tell_monitor(rank_note::left);
  const auto why = calls_->is_suspended() ? Failure::Kind::suspended : Failure::Kind::error;
  MpiSession::retire(scheduler_->engine.leave(calls_->next_call(), why));
  MpiSession::retire(data_->transport.leave());
  data_.reset();
  scheduler_.reset();
}

void Engine::agree_on_options(const Communicator& comm, const std::vector<std::string>& flags,
                              const std::optional<std::vector<std::string>>& own_arguments) {
  const auto settle = [&] {
    const Options defaults = options_;
    options_ = apply_flags(defaults, flags);
    validate(options_, ranks_);
    if (!own_arguments) warn_of_unread_flags(options_);
    refuse_shared_files(options_);
    if (own_arguments) spare_own_files(options_, defaults, *own_arguments);
    if (ranks_ < ranks_in_world()) number_files(options_, defaults, rank_in_world());
    report_.emplace(options_);
    if (options_.checkpoint != defaults.checkpoint) claim_checkpoint(options_.checkpoint);
  };
  make_and_broadcast(comm, settle, options_);
}

/// The program's one call at a time.
class Engine::Turn {
 public:
  explicit Turn(Engine& engine) : in_call_(engine.in_call_) {
    if (!engine.scheduler_) throw Error("MPI was finalised before this run");
    if (engine.scheduler_->ready.is_served_by_this_thread() || in_call_.exchange(true)) {
      throw Error(
          "a Runtime cannot run, submit or wait from inside compute, nor on two threads at once");
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { in_call_ = false; }

 private:
  std::atomic<bool>& in_call_;
};

// A blocking call is a submission and a wait, in which the calling thread is usually worker 0.
Opaque Engine::execute(Work& work, const RunOptions& run_options, CallTraits traits) {
  const Turn turn(*this);
  const bool is_run = work.start != Start::own_result;
  if (is_run) finish_batch();
  end_if_suspended();
  Opaque result = call_and_wait(work, run_options, traits);
  if (traits.is_from_root && checkpointer_) return settle_root_value(work, std::move(result));
  if (is_run && report_) report_->add(last_run_);
  return result;
}

Opaque Engine::call_and_wait(Work& work, const RunOptions& run_options, CallTraits traits) {
  const std::shared_ptr<Promise> promise = calls_->add(work, run_options, traits, last_run_);
  scheduler_->wait([&promise] { return promise->done.load(); });
  return std::move(promise->value());
}

Opaque Engine::settle_root_value(const Work& work, Opaque value) {
  RootValues& values = checkpointer_->root_values();
  if (values.may_have_next()) {
    AllReduce<Bytes> lookup([&] { return values.saved(work, value); }, [](Bytes&, Bytes&&) {});
    Opaque saved = call_and_wait(lookup, {}, {});
    if (!saved.as<Bytes>().empty()) value = WorkSerializer(work).unpack(saved.as<Bytes>(), true);
  }
  values.note(work, value);
  return value;
}

std::shared_ptr<Promise> Engine::submit(std::unique_ptr<Submission> submission,
                                        std::vector<std::shared_ptr<Promise>> after) {
  const Turn turn(*this);
  end_if_suspended();
  auto promise = calls_->submit(std::move(submission), std::move(after));
  scheduler_->poll_if_no_other_may();
  return promise;
}

void Engine::wait() {
  if (!scheduler_) return;
  const Turn turn(*this);
  finish_batch();
  end_if_suspended();
}

void Engine::wait(const Promise& promise) {
  const Turn turn(*this);
  calls_->await(&promise);
  watchdog_->set_unwinding(is_unwinding_alone());
  scheduler_->wait([&promise] { return promise.done.load(); });
  watchdog_->set_unwinding(false);
  end_if_suspended();
}

void Engine::nudge(const Promise& promise) {
  if (scheduler_->ready.is_served_by_this_thread() || in_call_) return;
  const Turn turn(*this);
  scheduler_->nudge([&promise] { return promise.done.load(); });
}

void Engine::finish_batch() {
  if (scheduler_->in_batch()) scheduler_->wait([this] { return !scheduler_->in_batch(); });
  const auto records = calls_->take_batch();
  if (!records) return;
  last_run_ = {};
  for (const RunRecord& record : *records) last_run_ += record;
}

}  // namespace detail
}  // namespace rivno
