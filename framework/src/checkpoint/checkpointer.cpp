#include "checkpointer.hpp"

#include <fmt/format.h>
#include <sysexits.h>

#include <iostream>

#include "base/cpu_time.hpp"
#include "mpi/failure.hpp"
#include "mpi/monitor_link.hpp"
#include "mpi/uncaught.hpp"
#include "scheduler/job.hpp"
#include "work/work_serializer.hpp"

namespace rivno::detail {
namespace {

// A signal handler cannot notify an event count, so the thread polls.
constexpr double checkpointer_nap_seconds = 10e-3;
// For a rank that has not come to the job yet, or does not look for messages.
constexpr double round_patience_seconds = 5;
// For running pieces, or the program's own code, after the last checkpoint.
constexpr double last_grace_seconds = 2;

void announce_signal(JobProtocol& protocol) { protocol.learn({.signalled = true}); }

}  // namespace

double seconds_between_checkpoints(const Options& options, double age_seconds,
                                   double cost_seconds) {
  if (options.checkpoint_every > 0) return options.checkpoint_every;
  // A crash then loses a twentieth of the work, and saving takes under 1% of the time.
  return std::max(std::clamp(age_seconds / 20, 1.0, 300.0), 100 * cost_seconds);
}

Checkpointer::Checkpointer(const Options& options, const Communicator& comm,
                           const std::vector<std::string>& arguments)
    : is_rank_0_(comm.rank() == 0),
      options_(options),
      journal_(options, comm, arguments),
      matcher_(journal_, options.check_tolerance),
      next_round_(now_seconds() + seconds_between_checkpoints(options, 0, 0)) {
  end_with_status(EX_TEMPFAIL);
  thread_.emplace([this] { run(); }, options.stack_size);
  thread_->send();
}

Checkpointer::~Checkpointer() {
  program_ends_ = std::uncaught_exceptions() == 0 && !has_uncaught_error();
  stopping_ = true;
  event_.notify();
  // The thread may not have begun, and the last checkpoint is its to write.
  for (auto key = event_.key(); stopping_; key = event_.key()) event_.wait(key, 1e-3);
}

void Checkpointer::add_job(const std::shared_ptr<SavedJob>& saved, Job& job) {
  if (suspended_) throw ended_by_signal();
  saved->on_gpus = job.spec.has_gpus;
  saved->gate = job.gate;
  saved->job = &job;
  if (is_signalled()) job.channel.with_protocol(announce_signal);
  const std::lock_guard lock(mutex_);
  jobs_.push_back(saved);
}

void Checkpointer::note_witness(SavedJob& saved, Bytes witness) {
  const std::lock_guard lock(mutex_);
  saved.witness = std::move(witness);
}

void Checkpointer::note_change(SavedJob& saved, JobProtocol& protocol) {
  std::optional<Snapshot> whole = protocol.take_snapshot();
  const bool is_new_signal = protocol.shared_state().signalled && !told_of_signal_.exchange(true);
  if (!whole && !is_new_signal && !protocol.owes_snapshot()) return;
  const std::lock_guard lock(mutex_);
  if (whole) saved.fresh = std::move(whole);
  event_.notify();
}

bool Checkpointer::has_saved_for(SavedJob& saved, const Deadline& deadline) {
  const std::lock_guard lock(mutex_);
  Limit& limit = deadline.of_program ? program_limit_ : saved.own_limit;
  if (limit == Limit::ahead) {
    limit = Limit::reached;
    event_.notify();
  }
  return limit == Limit::saved;
}

void Checkpointer::give_snapshot(SavedJob& saved) {
  bool is_owed = false;
  saved.job->channel.with_protocol(
      [&](JobProtocol& protocol) { is_owed = protocol.owes_snapshot(); });
  if (!is_owed) return;
  std::unique_lock lock(mutex_);
  Bytes witness = saved.witness;
  lock.unlock();
  saved.job->give_snapshot(std::move(witness));
}

void Checkpointer::run() {
  block_signals_here();
  int told_signal = 0;
  for (auto key = event_.key(); !stopping_; key = event_.key()) {
    if (const int signal = SignalHandlers::last_signal(); signal != 0) {
      if (std::exchange(told_signal, signal) != signal) tell_monitor(rank_note::signalled, signal);
      visit([](SavedJob& saved) { saved.job->channel.with_protocol(announce_signal); });
    }
    visit([this](SavedJob& saved) { give_snapshot(saved); });
    store_snapshots();
    if (is_rank_0_) coordinate(now_seconds());
    event_.wait(key, checkpointer_nap_seconds);
  }
  store_snapshots();
  journal_.save(program_ends_ && !suspended_);
  stopping_ = false;
}

void Checkpointer::visit(const std::function<void(SavedJob&)>& step) {
  std::unique_lock lock(mutex_);
  const auto jobs = jobs_;
  lock.unlock();
  for (const auto& saved : jobs) {
    const Gate::Pass pass(*saved->gate);
    try {
      if (pass) step(*saved);
    } catch (...) {
      saved->job->channel.fail();
    }
  }
}

void Checkpointer::store_snapshots() {
  std::unique_lock lock(mutex_);
  std::vector<std::pair<std::shared_ptr<SavedJob>, Snapshot>> fresh;
  for (const auto& saved : jobs_) {
    if (auto whole = std::exchange(saved->fresh, std::nullopt)) {
      fresh.emplace_back(saved, std::move(*whole));
    }
  }
  jobs_.remove_if([](const auto& saved) { return saved->gate->is_shut(); });
  lock.unlock();
  for (auto& [saved, snapshot] : fresh) {
    if (const Gate::Pass pass(*saved->gate); pass && saved->job->work.thread_safe) {
      try {
        WorkSerializer(saved->job->work).compact(snapshot);
      } catch (...) {
        saved->job->channel.fail();
        continue;
      }
    }
    journal_.note_remains(saved->run, {std::move(snapshot), saved->on_gpus});
  }
}

void Checkpointer::coordinate(double now) {
  if (suspended_) {
    visit([](SavedJob& saved) { saved.job->channel.fail(ended_by_signal()); });
    if (now < abort_at_) return;
    // A run may have ended just after the last round.
    journal_.save(false);
    abort_suspended();
  }
  if (!round_deadline_) {
    is_last_round_ = is_signalled();
    const auto [limits, limits_write] = advance_limits(Limit::reached, Limit::in_round);
    round_writes_ = is_last_round_ || limits_write || now >= next_round_;
    if (!round_writes_ && limits == 0) return;
    round_began_ = thread_cpu_seconds();
    round_deadline_ = now + round_patience_seconds;
    visit(
        [](SavedJob& saved) { saved.job->channel.with_protocol(&JobProtocol::ask_for_snapshot); });
  }
  bool collecting = false;
  visit([&](SavedJob& saved) {
    saved.job->channel.with_protocol([&](JobProtocol& protocol) {
      // A job that is stopped takes no snapshot, but its result is about to come.
      collecting |= protocol.is_collecting() || protocol.shared_state().stop != Stop::none;
    });
  });
  if (collecting && now < *round_deadline_) return;
  round_deadline_.reset();
  store_snapshots();
  const bool saved = round_writes_ && journal_.save(false);
  if (round_writes_) {
    const double ended = now_seconds();
    next_round_ = ended + seconds_between_checkpoints(options_, ended - began_,
                                                      thread_cpu_seconds() - round_began_);
  }
  advance_limits(Limit::in_round, Limit::saved);
  if (is_last_round_) suspend(saved && !collecting);
}

std::pair<int, bool> Checkpointer::advance_limits(Limit from, Limit to) {
  const std::lock_guard lock(mutex_);
  std::pair<int, bool> moved;
  const auto advance = [&](Limit& limit, bool needs_disk) {
    if (limit != from) return;
    limit = to;
    moved = {moved.first + 1, moved.second || needs_disk};
  };
  advance(program_limit_, true);
  for (const auto& saved : jobs_) advance(saved->own_limit, !saved->takes_partial);
  return moved;
}

void Checkpointer::suspend(bool saved) {
  // `rivno run` says what comes next.
  if (!saved || !is_monitored()) {
    std::cerr << fmt::format("rivno: ending on a signal, {} '{}'{}\n",
                             saved ? "with the work saved in" : "but the latest work is not in",
                             journal_.path(), is_monitored() ? "" : "; add --resume to go on");
  }
  abort_at_ = now_seconds() + last_grace_seconds;
  suspended_ = true;
  event_.notify();
}

}  // namespace rivno::detail
