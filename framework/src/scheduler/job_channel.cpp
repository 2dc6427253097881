#include "job_channel.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"

namespace rivno::detail {

JobChannel::JobChannel(ProgressEngine& progress_engine, JobId id, const RankTopology& topology,
                       StealPlan steal_plan, Work& work, Pool& pool)
    : progress_engine_(progress_engine),
      topology_(topology),
      rank_(topology.rank),
      work_(work),
      pool_(pool),
      job_(id, topology, steal_plan, work.mode, pool) {}

// Splitting for a thief and packing both run users' code.
template <class Step>
void JobChannel::attempt(const Step& step) {
  try {
    step();
  } catch (...) {
    job_.fail(current_failure(rank_));
  }
}

void JobChannel::connect() {
  if (std::exchange(connected_, true)) return;
  if (setting.transfers != nullptr) setting.transfers->open(id());
  progress_engine_.connect(*this);
}

void JobChannel::start(std::vector<PartialResult> done, const RowStream* stream) {
  const std::lock_guard lock(progress_engine_.mutex_);
  for (PartialResult& partial : done) job_.merge_table().settle(std::move(partial));
  stream_ = stream;
  if (setting.serializer != nullptr)
    job_.allow_snapshots(*setting.serializer, progress_engine_.topology_.victims.ranks());
  first_best_ = work_.shared.shared_state().best;
  if (setting.deadline && now_seconds() >= setting.deadline->seconds) run_out_of_time();
  // Every packet bears a fingerprint, and this one makes sure that each rank's is compared.
  job_.share_progress({});
  connect();
  publish();
}

void JobChannel::fail(Failure failure) {
  const std::lock_guard lock(progress_engine_.mutex_);
  // It may have failed before it could start, and must still hear the outcome.
  connect();
  job_.fail(std::move(failure));
  publish();
}

void JobChannel::abandon(Failure failure) {
  job_.abandon(std::move(failure));
  publish();
}

std::optional<Failure> JobChannel::mismatch(const Header& header, const Arrival& arrival) const {
  if (header.fingerprint != work_.fingerprint && !ends_a_job(header.kind)) {
    return Failure{
        fmt::format("ranks {} and {} are in different runs: every rank must make the "
                    "same call, with the same task type and root. A size that only rank 0 has read "
                    "needs runtime.from_root",
                    rank_, arrival.from)};
  }
  if (!setting.check_data || !carries_data_digest(header.kind) || job_.stopping())
    return std::nullopt;
  return setting.check_data(data_digest_of(arrival.packet), arrival.from);
}

void JobChannel::receive(const Header& header, const Arrival& arrival) {
  attempt([&] {
    if (auto failure = mismatch(header, arrival)) return job_.fail(std::move(*failure));
    pool_.set_busy_elsewhere(progress_engine_.is_occupied());
    Message message = decode(arrival, &work_);
    for (PartialResult& partial : message.partials) absorb(partial);
    cost_samples_.add(std::move(message.cost_samples));
    if (message.kind == Kind::loan && setting.profile != nullptr) {
      setting.profile->note_loan(message.from, message.sent_at);
    }
    job_.receive(std::move(message));
    work_.shared.adopt(job_.shared_state());
  });
  flush();
  changed_ = true;
}

bool JobChannel::is_due(double now) {
  job_.learn(work_.shared.shared_state());
  if (changed_ || setting.transfers != nullptr || job_.has_news()) return true;
  if (setting.deadline && now >= setting.deadline->seconds) return true;
  if (!job_.has_lifeline_thieves() || stopping()) return false;
  pool_.set_busy_elsewhere(progress_engine_.is_occupied());
  return pool_.has_spare();
}

bool JobChannel::advance(StealBudget& budget, double now, bool shows_progress) {
  bool news = false;
  pool_.set_busy_elsewhere(progress_engine_.is_occupied());
  attempt([&] {
    // Not once it stops: a request for the next job's data then waits, and is not turned away.
    if (setting.transfers != nullptr && !job_.stopping()) {
      news = setting.transfers->poll(now);
      for (PartialResult& partial : setting.transfers->take_written())
        job_.merge_table().settle(std::move(partial));
    } else if (setting.transfers != nullptr) {
      setting.transfers->give_up();
    }
    conclude();
    if (setting.deadline && now >= setting.deadline->seconds) run_out_of_time();
    job_.learn(work_.shared.shared_state());
    budget.advance(job_, now);
  });
  if (shows_progress && setting.progress != nullptr) share_progress(now);
  flush();
  publish();
  changed_ = false;
  return news;
}

// Results that are delivered as they come leave nothing partial to return.
void JobChannel::run_out_of_time() {
  if (job_.stopping()) return;
  // The checkpoint comes first: a piece that has seen the stop may not be whole, and a program that
  // does not catch Stopped never destroys its Runtime.
  if (setting.save_for_limit && !setting.save_for_limit(*setting.deadline)) return;
  setting.deadline.reset();
  work_.delivery() != nullptr ? job_.fail(stopped_by(Stop::time_limit))
                              : work_.shared.stop(Stop::time_limit);
}

void JobChannel::absorb(PartialResult& partial) {
  Delivery* delivery = work_.delivery();
  if (delivery == nullptr || !partial.result) return;
  delivery->absorb(std::move(partial.result));
  if (stream_ != nullptr) setting.caller_event->notify();
}

void JobChannel::conclude() {
  if (!whole_) whole_ = job_.merge_table().take_whole();
  if (!whole_ || job_.stopping()) return;
  if (stream_ != nullptr && !stream_->is_finished()) return;
  hints_ = setting.teach(std::move(cost_samples_));
  Packet result;
  if (!topology_.tree.children.empty()) {
    result = encode_result(id(), hints_, *whole_, work_);
    // The other ranks load it only after the outcome, too late to fail together.
    constexpr std::size_t most_tried_bytes = 1 << 20;
    if (result->size() < most_tried_bytes) decode_result(result, work_);
  }
  job_.succeed(std::move(result));
}

void JobChannel::share_progress(double now) {
  constexpr double interval_seconds = 0.2;
  if (now < next_progress_) return;
  const bool just_began = next_progress_ == 0;
  next_progress_ = now + interval_seconds;
  if (just_began) return;
  const JobProgress all = job_.share_progress({pool_.items_done(), setting.account_so_far(now)});
  if (rank_ == 0) setting.progress->update(all, now);
}

void JobChannel::flush() {
  job_.learn(work_.shared.shared_state());
  // A failure to pack a message is itself a message.
  for (std::vector<Message> messages; !(messages = job_.take_messages()).empty();) {
    for (Message& message : messages) {
      if (message.kind == Kind::results && rank_ > 0) {
        message.cost_samples = std::exchange(cost_samples_, {});
      }
      if (message.kind == Kind::loan && setting.profile != nullptr)
        message.sent_at = setting.profile->clock();
      attempt([&] {
        const Packet packet = encode(message, &work_, setting.data);
        progress_engine_.transport_->send(message.to, packet);
        if (message.kind == Kind::closed) last_word_ = packet;
      });
    }
  }
}

void JobChannel::publish() {
  changed_ = true;
  if (setting.tell_checkpointer) publish_to_checkpointer();
  const bool stop = job_.stopping() && gate_->shut();
  if (stop) work_.shared.give_up();
  if (gate_->show_merge(job_.merge_table().has_merge()) || stop) worker_event().notify();
}

void JobChannel::publish_to_checkpointer() {
  std::optional<Snapshot> whole = job_.take_snapshot();
  const bool signalled = job_.shared_state().signalled && !std::exchange(has_told_of_signal_, true);
  if (whole || signalled || job_.owes_snapshot())
    setting.tell_checkpointer(std::move(whole), signalled);
}

void JobChannel::tell_of_signal() {
  const std::lock_guard lock(progress_engine_.mutex_);
  job_.learn({.signalled = true});
}

void JobChannel::ask_for_snapshot() {
  const std::lock_guard lock(progress_engine_.mutex_);
  if (setting.serializer == nullptr || !connected_) return;
  job_.ask_for_snapshot();
  publish();
}

bool JobChannel::is_collecting() {
  const std::lock_guard lock(progress_engine_.mutex_);
  // A job that is stopped takes no snapshot, but its result is about to come.
  return job_.is_collecting() || work_.shared.is_stopped();
}

bool JobChannel::owes_snapshot() {
  const std::lock_guard lock(progress_engine_.mutex_);
  job_.learn(work_.shared.shared_state());
  return job_.owes_snapshot();
}

void JobChannel::give_snapshot(const std::function<RankSnapshot()>& record) {
  const std::lock_guard lock(progress_engine_.mutex_);
  job_.learn(work_.shared.shared_state());
  if (!job_.owes_snapshot()) return;
  attempt([&] {
    RankSnapshot source = record();
    source.best_done = std::max(source.best_done, first_best_);
    job_.give_snapshot(std::move(source));
  });
  publish();
}

void JobChannel::settle(std::vector<PartialResult> partials, CostSamples cost_samples) {
  const std::lock_guard lock(progress_engine_.mutex_);
  cost_samples_.add(std::move(cost_samples));
  const Delivery* delivery = work_.delivery();
  for (PartialResult& partial : partials) {
    const int to =
        delivery != nullptr && partial.result ? delivery->addressee(partial.result) : rank_;
    if (to != rank_) {
      job_.deliver(std::move(partial), to);
    } else {
      absorb(partial);
      job_.merge_table().settle(std::move(partial));
    }
  }
  publish();
}

std::optional<PendingMerge> JobChannel::take_merge() {
  const std::lock_guard lock(progress_engine_.mutex_);
  auto merge = job_.merge_table().take_merge();
  publish();
  return merge;
}

bool JobChannel::try_close() {
  if (!closed_) {
    if (!job_.termination().decided() || !gate_->is_deserted()) return false;
    closed_ = true;
    job_.close(setting.record());
    flush();
  }
  // The parent waits for this packet, and may not get it unless this rank goes on calling MPI. Any
  // other packet can wait for the next run: its addressee may have returned already.
  return job_.termination().over() && !progress_engine_.transport_->is_sending(last_word_);
}

void JobChannel::end() {
  if (setting.transfers != nullptr) setting.transfers->close();
  const std::function<void()> on_end = std::move(setting.on_end);
  ended_ = true;
  if (on_end) on_end();
}

Ending JobChannel::take_ending() {
  return {job_.termination().outcome(), std::move(whole_).value_or(Opaque{}), std::move(hints_),
          job_.termination().records()};
}

}  // namespace rivno::detail
