#include "keeper.hpp"

#include <fmt/core.h>

#include <iostream>

#include "../open_job.hpp"
#include "../profile/run_queue.hpp"

namespace rivno::detail {
namespace {

// A signal handler cannot ring a bell.
constexpr double keeper_nap_seconds = 10e-3;
// For a rank that has not come to the job yet, or does not look for messages.
constexpr double round_patience_seconds = 5;
// For running pieces, or the program's own code, after the last checkpoint.
constexpr double last_grace_seconds = 2;

Failure suspension() { return {"the program ends on a signal", Failure::Kind::suspended}; }

void give_snapshot(OpenJob& job) {
  if (!job.exchange.owes_snapshot()) return;
  Desks& desks = *job.desks;
  desks.hold_all([&] {
    job.exchange.give_snapshot([&] {
      Share share;
      const auto owners_part = [&](int worker, Segment& to) {
        desks[worker].slicer->record(job.scribe, to);
      };
      job.pool.record(job.scribe, share.segments, owners_part);
      for (int worker = 0; worker < job.shape.workers(); ++worker) {
        const Slicer* const slicer = desks[worker].slicer;
        if (slicer != nullptr) slicer->record_past(job.scribe, share);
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

Keeper::Keeper(const Options& options, const Communicator& comm,
               const std::vector<std::string>& arguments)
    : leads_(comm.rank() == 0),
      options_(options),
      journal_(options, comm, arguments),
      matcher_(journal_, options.check_tolerance),
      next_round_(now_seconds() + seconds_between_checkpoints(options, 0, 0)) {
  thread_.emplace([this] { keep(); }, options.stack_size);
  thread_->send();
}

Keeper::~Keeper() {
  program_ends_ = std::uncaught_exceptions() == 0;
  dismissed_ = true;
  bell_.ring();
  // The thread may not have begun, and the last checkpoint is its to write.
  for (auto ticket = bell_.ticket(); dismissed_; ticket = bell_.ticket()) bell_.wait(ticket, 1e-3);
}

void Keeper::enlist(OpenJob& job, std::uint64_t run) {
  if (suspended_) throw suspension();
  const auto ward =
      std::make_shared<Ward>(Ward{run, job.shape.has_gpus, job.exchange.door(), &job});
  job.exchange.setting.tell_keeper = [this, ward](std::optional<Snapshot> whole, bool signalled) {
    const std::lock_guard lock(mutex_);
    if (whole) ward->fresh = std::move(whole);
    if (signalled) told_of_signal_ = true;
    bell_.ring();
  };
  ward->takes_partial = job.shop.work.takes_partial;
  job.exchange.setting.save_for_limit = [this, ward](const Deadline& deadline) {
    const std::lock_guard lock(mutex_);
    Limit& limit = deadline.of_program ? program_limit_ : ward->own_limit;
    if (limit == Limit::ahead) {
      limit = Limit::reached;
      bell_.ring();
    }
    return limit == Limit::saved;
  };
  if (is_signalled()) job.exchange.tell_of_signal();
  const std::lock_guard lock(mutex_);
  wards_.push_back(ward);
}

void Keeper::keep() {
  block_signals_here();
  for (auto ticket = bell_.ticket(); !dismissed_; ticket = bell_.ticket()) {
    if (SignalWatch::has_heard()) visit([](OpenJob& job) { job.exchange.tell_of_signal(); });
    visit(give_snapshot);
    file_snapshots();
    if (leads_) lead(now_seconds());
    bell_.wait(ticket, keeper_nap_seconds);
  }
  file_snapshots();
  journal_.save(program_ends_ && !suspended_);
  dismissed_ = false;
}

void Keeper::visit(const std::function<void(OpenJob&)>& step) {
  std::unique_lock lock(mutex_);
  const auto wards = wards_;
  lock.unlock();
  for (const auto& ward : wards) {
    if (!ward->door->enter()) continue;
    try {
      step(*ward->job);
    } catch (...) {
      ward->job->exchange.fail();
    }
    ward->door->leave();
  }
}

void Keeper::file_snapshots() {
  std::unique_lock lock(mutex_);
  std::vector<std::pair<std::shared_ptr<Ward>, Snapshot>> fresh;
  for (const auto& ward : wards_) {
    if (auto whole = std::exchange(ward->fresh, std::nullopt)) {
      fresh.emplace_back(ward, std::move(*whole));
    }
  }
  wards_.remove_if([](const auto& ward) { return ward->door->is_shut(); });
  lock.unlock();
  for (auto& [ward, snapshot] : fresh) {
    bool is_sound = true;
    if (ward->door->enter()) {
      try {
        if (ward->job->shop.work.thread_safe) ward->job->scribe.compact(snapshot);
      } catch (...) {
        is_sound = false;
        ward->job->exchange.fail();
      }
      ward->door->leave();
    }
    if (is_sound) journal_.note_remains(ward->run, {std::move(snapshot), ward->on_gpus});
  }
}

void Keeper::lead(double now) {
  if (suspended_) {
    visit([](OpenJob& job) { job.exchange.fail(suspension()); });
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
    visit([](OpenJob& job) { job.exchange.ask_for_snapshot(); });
  }
  bool collecting = false;
  visit([&](OpenJob& job) { collecting |= job.exchange.is_collecting(); });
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

std::pair<int, bool> Keeper::advance_limits(Limit from, Limit to) {
  const std::lock_guard lock(mutex_);
  std::pair<int, bool> moved;
  const auto advance = [&](Limit& limit, bool needs_disk) {
    if (limit != from) return;
    limit = to;
    moved = {moved.first + 1, moved.second || needs_disk};
  };
  advance(program_limit_, true);
  for (const auto& ward : wards_) advance(ward->own_limit, !ward->takes_partial);
  return moved;
}

void Keeper::suspend(bool saved) {
  std::cerr << fmt::format("rivno: ending on a signal, {} '{}'; add --resume to go on\n",
                           saved ? "with the work saved in" : "but the latest work is not in",
                           journal_.path());
  abort_at_ = now_seconds() + last_grace_seconds;
  suspended_ = true;
  bell_.ring();
}

}  // namespace rivno::detail
