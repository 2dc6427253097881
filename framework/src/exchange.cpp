#include "exchange.hpp"

#include <fmt/core.h>

#include "clock.hpp"

namespace rivno::detail {

Exchange::Exchange(Switchboard& switchboard, JobId id, const Seat& seat, Supply supply, Work& work,
                   Pool& pool)
    : switchboard_(switchboard),
      seat_(seat),
      rank_(seat.rank),
      work_(work),
      pool_(pool),
      job_(id, seat, supply, work.mode, pool) {}

// Splitting for a thief and packing both run users' code.
template <class Step>
void Exchange::attempt(const Step& step) {
  try {
    step();
  } catch (...) {
    job_.fail(current_failure(rank_));
  }
}

void Exchange::connect() {
  if (std::exchange(connected_, true)) return;
  if (setting.freight != nullptr) setting.freight->open(id());
  switchboard_.connect(*this);
}

void Exchange::start(std::vector<Span> done, const RowStream* stream) {
  const std::lock_guard lock(switchboard_.mutex_);
  for (Span& span : done) job_.ledger().settle(std::move(span));
  stream_ = stream;
  if (setting.scribe != nullptr)
    job_.allow_snapshots(*setting.scribe, switchboard_.seat_.neighbours.ranks());
  first_best_ = work_.beacon.tidings().best;
  if (setting.deadline && now_seconds() >= setting.deadline->seconds) run_out_of_time();
  // Every letter bears a fingerprint, and this one makes sure that each rank's is compared.
  job_.share_progress({});
  connect();
  publish();
}

void Exchange::fail(Failure failure) {
  const std::lock_guard lock(switchboard_.mutex_);
  // It may have failed before it could start, and must still hear the verdict.
  connect();
  job_.fail(std::move(failure));
  publish();
}

void Exchange::abandon(Failure failure) {
  job_.abandon(std::move(failure));
  publish();
}

std::optional<Failure> Exchange::mismatch(const Header& header, const Arrival& arrival) const {
  if (header.fingerprint != work_.fingerprint && !ends_a_job(header.kind)) {
    return Failure{
        fmt::format("ranks {} and {} are in different runs: every rank must make the "
                    "same call, with the same task type and root",
                    rank_, arrival.from)};
  }
  if (!setting.check_data || !carries_data_digest(header.kind) || job_.stopping())
    return std::nullopt;
  return setting.check_data(data_digest_of(arrival.letter), arrival.from);
}

void Exchange::receive(const Header& header, const Arrival& arrival) {
  attempt([&] {
    if (auto failure = mismatch(header, arrival)) return job_.fail(std::move(*failure));
    pool_.set_busy_elsewhere(switchboard_.is_occupied());
    Message message = decode(arrival, &work_);
    for (Span& span : message.spans) absorb(span);
    findings_.add(std::move(message.findings));
    if (message.kind == Kind::loan && setting.notes != nullptr) {
      setting.notes->note_loan(message.from, message.sent_at);
    }
    job_.receive(std::move(message));
    work_.beacon.adopt(job_.tidings());
  });
  flush();
  stirred_ = true;
}

bool Exchange::is_due(double now) {
  job_.learn(work_.beacon.tidings());
  if (stirred_ || setting.freight != nullptr || job_.has_news()) return true;
  if (setting.deadline && now >= setting.deadline->seconds) return true;
  if (!job_.is_watched() || stopping()) return false;
  pool_.set_busy_elsewhere(switchboard_.is_occupied());
  return pool_.has_spare();
}

bool Exchange::advance(Hunts& hunts, double now, bool shows_progress) {
  bool news = false;
  pool_.set_busy_elsewhere(switchboard_.is_occupied());
  attempt([&] {
    // Not once it stops: a request for the next job's data then waits, and is not turned away.
    if (setting.freight != nullptr && !job_.stopping()) {
      news = setting.freight->poll(now);
      for (Span& span : setting.freight->take_written()) job_.ledger().settle(std::move(span));
    } else if (setting.freight != nullptr) {
      setting.freight->give_up();
    }
    conclude();
    if (setting.deadline && now >= setting.deadline->seconds) run_out_of_time();
    job_.learn(work_.beacon.tidings());
    hunts.advance(job_, now);
  });
  if (shows_progress && setting.progress != nullptr) share_progress(now);
  flush();
  publish();
  stirred_ = false;
  return news;
}

// Results that are delivered as they come leave nothing partial to return.
void Exchange::run_out_of_time() {
  if (job_.stopping()) return;
  // The checkpoint comes first: a piece that has seen the stop may not be whole, and a program that
  // does not catch Stopped never destroys its Runtime.
  if (setting.save_for_limit && !setting.save_for_limit(*setting.deadline)) return;
  setting.deadline.reset();
  work_.delivery() != nullptr ? job_.fail(stopped_by(Stop::time_limit))
                              : work_.beacon.stop(Stop::time_limit);
}

void Exchange::absorb(Span& span) {
  Delivery* delivery = work_.delivery();
  if (delivery == nullptr || !span.result) return;
  delivery->absorb(std::move(span.result));
  if (stream_ != nullptr) setting.caller_bell->ring();
}

void Exchange::conclude() {
  if (!whole_) whole_ = job_.ledger().take_whole();
  if (!whole_ || job_.stopping()) return;
  if (stream_ != nullptr && !stream_->is_finished()) return;
  lesson_ = setting.teach(std::move(findings_));
  Letter result;
  if (!seat_.family.children.empty()) {
    result = encode_result(id(), lesson_, *whole_, work_);
    // The other ranks load it only after the verdict, too late to fail together.
    constexpr std::size_t most_tried_bytes = 1 << 20;
    if (result->size() < most_tried_bytes) decode_result(result, work_);
  }
  job_.succeed(std::move(result));
}

void Exchange::share_progress(double now) {
  constexpr double interval_seconds = 0.2;
  if (now < next_progress_) return;
  const bool just_began = next_progress_ == 0;
  next_progress_ = now + interval_seconds;
  if (just_began) return;
  const Headway all = job_.share_progress({pool_.items_done(), setting.account_so_far(now)});
  if (rank_ == 0) setting.progress->update(all, now);
}

void Exchange::flush() {
  job_.learn(work_.beacon.tidings());
  // A failure to pack a message is itself a message.
  for (std::vector<Message> messages; !(messages = job_.take_messages()).empty();) {
    for (Message& message : messages) {
      if (message.kind == Kind::repayment && rank_ > 0) {
        message.findings = std::exchange(findings_, {});
      }
      if (message.kind == Kind::loan && setting.notes != nullptr)
        message.sent_at = setting.notes->clock();
      attempt([&] {
        const Letter letter = encode(message, &work_, setting.data);
        switchboard_.transport_->send(message.to, letter);
        if (message.kind == Kind::closed) last_word_ = letter;
      });
    }
  }
}

void Exchange::publish() {
  stirred_ = true;
  if (setting.tell_keeper) publish_to_keeper();
  const bool stop = job_.stopping() && door_->shut();
  if (stop) work_.beacon.give_up();
  if (door_->show_merge(job_.ledger().has_merge()) || stop) worker_bell().ring();
}

void Exchange::publish_to_keeper() {
  std::optional<Snapshot> whole = job_.take_snapshot();
  const bool signalled = job_.tidings().signalled && !std::exchange(has_told_of_signal_, true);
  if (whole || signalled || job_.owes_snapshot()) setting.tell_keeper(std::move(whole), signalled);
}

void Exchange::tell_of_signal() {
  const std::lock_guard lock(switchboard_.mutex_);
  job_.learn({.signalled = true});
}

void Exchange::ask_for_snapshot() {
  const std::lock_guard lock(switchboard_.mutex_);
  if (setting.scribe == nullptr || !connected_) return;
  job_.ask_for_snapshot();
  publish();
}

bool Exchange::is_collecting() {
  const std::lock_guard lock(switchboard_.mutex_);
  // A job that is stopped takes no snapshot, but its result is about to come.
  return job_.is_collecting() || work_.beacon.is_stopped();
}

bool Exchange::owes_snapshot() {
  const std::lock_guard lock(switchboard_.mutex_);
  job_.learn(work_.beacon.tidings());
  return job_.owes_snapshot();
}

void Exchange::give_snapshot(const std::function<Share()>& record) {
  const std::lock_guard lock(switchboard_.mutex_);
  job_.learn(work_.beacon.tidings());
  if (!job_.owes_snapshot()) return;
  attempt([&] {
    Share stock = record();
    stock.best_done = std::max(stock.best_done, first_best_);
    job_.give_snapshot(std::move(stock));
  });
  publish();
}

void Exchange::settle(std::vector<Span> spans, Findings findings) {
  const std::lock_guard lock(switchboard_.mutex_);
  findings_.add(std::move(findings));
  const Delivery* delivery = work_.delivery();
  for (Span& span : spans) {
    const int to = delivery != nullptr && span.result ? delivery->addressee(span.result) : rank_;
    if (to != rank_) {
      job_.deliver(std::move(span), to);
    } else {
      absorb(span);
      job_.ledger().settle(std::move(span));
    }
  }
  publish();
}

std::optional<PendingMerge> Exchange::take_merge() {
  const std::lock_guard lock(switchboard_.mutex_);
  auto merge = job_.ledger().take_merge();
  publish();
  return merge;
}

bool Exchange::try_close() {
  if (!closed_) {
    if (!job_.closing().decided() || !door_->is_deserted()) return false;
    closed_ = true;
    job_.close(setting.record());
    flush();
  }
  // The parent waits for this letter, and may not get it unless this rank goes on calling MPI. Any
  // other letter can wait for the next run: its addressee may have returned already.
  return job_.closing().over() && !switchboard_.transport_->is_sending(last_word_);
}

void Exchange::end() {
  if (setting.freight != nullptr) setting.freight->close();
  const std::function<void()> on_end = std::move(setting.on_end);
  ended_ = true;
  if (on_end) on_end();
}

Ending Exchange::take_ending() {
  return {job_.closing().verdict(), std::move(whole_).value_or(Opaque{}), std::move(lesson_),
          job_.closing().records()};
}

}  // namespace rivno::detail
