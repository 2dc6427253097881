#include "checkpointer.hpp"

#include <fmt/core.h>

#include <iostream>

#include "base/cpu_time.hpp"
#include "scheduler/job.hpp"

namespace rivno::detail {
namespace {

// A signal handler cannot ring an event.
constexpr double checkpointer_nap_seconds = 10e-3;
// For a rank that has not come to the job yet, or does not look for messages.
constexpr double round_patience_seconds = 5;
// For running pieces, or the program's own code, after the last checkpoint.
constexpr double last_grace_seconds = 2;

Failure suspension() { return {"the program ends on a signal", Failure::Kind::suspended}; }

void give_snapshot(Job& job) {
  if (!job.channel.owes_snapshot()) return;
  Safepoints& safepoints = *job.safepoints;
  safepoints.hold_all([&] {
    job.channel.give_snapshot([&] {
      RankSnapshot share;
      const auto owners_part = [&](int worker, Segment& to) {
        safepoints[worker].slicer->record(job.serializer, to);
      };
      job.pool.record(job.serializer, share.segments, owners_part);
      for (int worker = 0; worker < job.shape.workers(); ++worker) {
        const Slicer* const slicer = safepoints[worker].slicer;
        if (slicer != nullptr) slicer->record_past(job.serializer, share);
      }
      return share;
    });
  });
}

}  // namespace

double seconds_between_checkpoints(const Options& options, double age_seconds,
                                   double cost_seconds) {
  if (options.checkpoint_every > 0) return options.checkpoint_every;
  // A crash then loses a twentieth of the work, and saving takes under 1% of the time.
  return std::max(std::clamp(age_seconds / 20, 1.0, 300.0), 100 * cost_seconds);
}

Checkpointer::Checkpointer(const Options& options, const Communicator& comm,
                           const std::vector<std::string>& arguments)
    : leads_(comm.rank() == 0),
      options_(options),
      journal_(options, comm, arguments),
      matcher_(journal_, options.check_tolerance),
      next_round_(now_seconds() + seconds_between_checkpoints(options, 0, 0)) {
  thread_.emplace([this] { keep(); }, options.stack_size);
  thread_->send();
}

Checkpointer::~Checkpointer() {
  program_ends_ = std::uncaught_exceptions() == 0;
  stopping_ = true;
  event_.notify();
  // The thread may not have begun, and the last checkpoint is its to write.
  for (auto key = event_.key(); stopping_; key = event_.key()) event_.wait(key, 1e-3);
}

void Checkpointer::enlist(Job& job, std::uint64_t run) {
  if (suspended_) throw suspension();
  const auto saved =
      std::make_shared<SavedJob>(SavedJob{run, job.shape.has_gpus, job.channel.gate(), &job});
  job.channel.setting.tell_checkpointer = [this, saved](std::optional<Snapshot> whole,
                                                        bool signalled) {
    const std::lock_guard lock(mutex_);
    if (whole) saved->fresh = std::move(whole);
    if (signalled) told_of_signal_ = true;
    event_.notify();
  };
  saved->takes_partial = job.context.work.takes_partial;
  job.channel.setting.save_for_limit = [this, saved](const Deadline& deadline) {
    const std::lock_guard lock(mutex_);
    Limit& limit = deadline.of_program ? program_limit_ : saved->own_limit;
    if (limit == Limit::ahead) {
      limit = Limit::reached;
      event_.notify();
    }
    return limit == Limit::saved;
  };
  if (is_signalled()) job.channel.tell_of_signal();
  const std::lock_guard lock(mutex_);
  saveds_.push_back(saved);
}

void Checkpointer::keep() {
  block_signals_here();
  for (auto key = event_.key(); !stopping_; key = event_.key()) {
    if (SignalWatch::has_heard()) visit([](Job& job) { job.channel.tell_of_signal(); });
    visit(give_snapshot);
    file_snapshots();
    if (leads_) lead(now_seconds());
    event_.wait(key, checkpointer_nap_seconds);
  }
  file_snapshots();
  journal_.save(program_ends_ && !suspended_);
  stopping_ = false;
}

void Checkpointer::visit(const std::function<void(Job&)>& step) {
  std::unique_lock lock(mutex_);
  const auto saveds = saveds_;
  lock.unlock();
  for (const auto& saved : saveds) {
    if (!saved->gate->enter()) continue;
    try {
      step(*saved->job);
    } catch (...) {
      saved->job->channel.fail();
    }
    saved->gate->leave();
  }
}

void Checkpointer::file_snapshots() {
  std::unique_lock lock(mutex_);
  std::vector<std::pair<std::shared_ptr<SavedJob>, Snapshot>> fresh;
  for (const auto& saved : saveds_) {
    if (auto whole = std::exchange(saved->fresh, std::nullopt)) {
      fresh.emplace_back(saved, std::move(*whole));
    }
  }
  saveds_.remove_if([](const auto& saved) { return saved->gate->is_shut(); });
  lock.unlock();
  for (auto& [saved, snapshot] : fresh) {
    bool is_sound = true;
    if (saved->gate->enter()) {
      try {
        if (saved->job->context.work.thread_safe) saved->job->serializer.compact(snapshot);
      } catch (...) {
        is_sound = false;
        saved->job->channel.fail();
      }
      saved->gate->leave();
    }
    if (is_sound) journal_.note_remains(saved->run, {std::move(snapshot), saved->on_gpus});
  }
}

void Checkpointer::lead(double now) {
  if (suspended_) {
    visit([](Job& job) { job.channel.fail(suspension()); });
    if (now < abort_at_) return;
    // A run may have ended just after the last round.
    journal_.save(false);
    abort_suspended();
  }
  if (!patient_until_) {
    is_last_round_ = is_signalled();
    const auto [limits, limits_write] = advance_limits(Limit::reached, Limit::in_round);
    round_writes_ = is_last_round_ || limits_write || now >= next_round_;
    if (!round_writes_ && limits == 0) return;
    round_began_ = thread_cpu_seconds();
    patient_until_ = now + round_patience_seconds;
    visit([](Job& job) { job.channel.ask_for_snapshot(); });
  }
  bool collecting = false;
  visit([&](Job& job) { collecting |= job.channel.is_collecting(); });
  if (collecting && now < *patient_until_) return;
  patient_until_.reset();
  file_snapshots();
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
  for (const auto& saved : saveds_) advance(saved->own_limit, !saved->takes_partial);
  return moved;
}

void Checkpointer::suspend(bool saved) {
  std::cerr << fmt::format("rivno: ending on a signal, {} '{}'; add --resume to go on\n",
                           saved ? "with the work saved in" : "but the latest work is not in",
                           journal_.path());
  abort_at_ = now_seconds() + last_grace_seconds;
  suspended_ = true;
  event_.notify();
}

}  // namespace rivno::detail
