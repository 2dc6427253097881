#include "job_protocol.hpp"

#include "balancer/core/activity.hpp"

namespace rivno::detail {

JobProtocol::JobProtocol(JobId id, const RankTopology& topology, Pool& pool)
    : id_(id),
      topology_(topology),
      pool_(pool),
      outbox_(id, topology.rank),
      merge_table_(pool.problem.mode, topology.rank),
      thief_(pool.shape.steal_plan, topology.rank, topology.victims, scramble(id) + topology.rank,
             pool.problem.has_needs),
      termination_(topology.tree) {}

void JobProtocol::prepare(Message& message) const {
  if (message.kind == Kind::steal) {
    if (message.is_probe) message.spare_seconds = pool_.seconds_to_compare();
    if (message.spare_seconds == 0) message.loan = pool_.lend(message.speed);
  } else if (message.epoch < outbox_.epoch && message.kind != Kind::snapshot) {
    // Its sender had not taken its part of the last snapshot, and this rank had.
    std::vector<Segment>& copies = message.snapshot.segments;
    for (const WorkRange& range : message.loan) copies.push_back(serializer_->segment(range));
    for (const PartialResult& partial : message.partials)
      copies.push_back(serializer_->segment(partial));
  }
}

void JobProtocol::receive(Message message) {
  if (stopping() && !ends_a_job(message.kind)) return;
  learn(message.shared_state);
  switch (message.kind) {
    case Kind::steal:
      answer(std::move(message));
      break;
    case Kind::loan:
    case Kind::results:
      take_work(std::move(message));
      break;
    case Kind::refusal:
      thief_.on_refusal(message.from, message.spare_seconds);
      break;
    case Kind::lifeline:
      lifeline_thieves_.push_back(message.from);
      break;
    case Kind::offer:
      thief_.on_offer(message.from);
      break;
    case Kind::snapshot:
      report(std::move(message.snapshot));
      break;
    case Kind::failure:
      if (message.failure) fail(std::move(*message.failure));
      break;
    case Kind::finish:
      termination_.announce({std::move(message.result), std::move(message.failure)}, outbox_);
      break;
    case Kind::closed:
      termination_.collect(std::move(message.records), outbox_);
      break;
    case Kind::progress:
      if (JobProgress& known = progress_below_[message.from];
          message.progress.items >= known.items) {
        known = message.progress;
      }
      break;
    case Kind::news:
    case Kind::left:
      break;
  }
}

void JobProtocol::take_work(Message message) {
  // Results from after a stop may lack items.
  if (shared_state_.stop == Stop::none && message.epoch != outbox_.epoch) {
    if (message.epoch > outbox_.epoch) return held_work_.push_back(std::move(message));
    report(std::move(message.snapshot));
  }
  for (PartialResult& partial : message.partials) merge_table_.settle(std::move(partial));
  if (message.kind != Kind::loan) {
    if (!message.loan.empty()) pool_.take_back(std::move(message.loan));
    return;
  }
  ++steals_;
  thief_.on_loan(message.from);
  pool_.accept(std::move(message.loan));
}

void JobProtocol::take_held_work() {
  for (Message& message : std::exchange(held_work_, {})) take_work(std::move(message));
}

void JobProtocol::ask_for_snapshot() {
  if (serializer_ != nullptr && !std::exchange(collecting_, true)) ++shared_state_.epoch_wanted;
}

bool JobProtocol::owes_snapshot() const {
  return shared_state_.epoch_wanted > outbox_.epoch && shared_state_.stop == Stop::none &&
         !stopping();
}

void JobProtocol::record(RankSnapshot& to) const {
  merge_table_.list(
      [&](const PartialResult& partial) { to.segments.push_back(serializer_->segment(partial)); });
}

void JobProtocol::give_snapshot(RankSnapshot own) {
  outbox_.epoch = shared_state_.epoch_wanted;
  own.ranks = 1;
  report(std::move(own));
  take_held_work();
}

void JobProtocol::report(RankSnapshot part) {
  if (topology_.rank > 0) {
    if (auto due = relay_.add(std::move(part), topology_.tree.size))
      outbox_.post(Kind::snapshot, topology_.tree.parent).snapshot = std::move(*due);
  } else if (auto whole = assembler_.add(std::move(part), topology_.tree.size)) {
    snapshot_ = std::move(whole);
    collecting_ = false;
  }
}

void JobProtocol::advance(double now, bool may_ask) {
  if (stopping()) return;
  if (has_news()) spread_news(now);
  if (shared_state_.stop != Stop::none) take_held_work();
  for (auto& [home, partials] : merge_table_.take_outgoing()) {
    outbox_.post(Kind::results, home).partials = std::move(partials);
  }
  // An offer rather than a loan, because most of those ranks have found other work by now.
  if (!lifeline_thieves_.empty() && pool_.has_spare()) {
    for (const int thief : lifeline_thieves_) outbox_.post(Kind::offer, thief);
    lifeline_thieves_.clear();
  }
  const bool hungry = pool_.hungry();
  thief_.note_time(now);
  if (may_ask || !hungry) thief_.advance(hungry, now, outbox_);
  if (may_ask && !hungry && asks_ahead()) thief_.ask_ahead(pool_.backlog_seconds(), now, outbox_);
}

bool JobProtocol::has_news() const {
  return shared_state_.best > told_.best || shared_state_.stop != told_.stop ||
         shared_state_.signalled != told_.signalled ||
         shared_state_.epoch_wanted != told_.epoch_wanted;
}

void JobProtocol::spread_news(double now) {
  // A bound may improve with every item.
  constexpr double interval_seconds = 250e-6;
  if (now < next_news_) return;
  next_news_ = now + interval_seconds;
  told_ = shared_state_;
  if (topology_.tree.parent >= 0) outbox_.post(Kind::news, topology_.tree.parent);
  for (const int child : topology_.tree.children) outbox_.post(Kind::news, child);
}

std::vector<Message> JobProtocol::take_messages() {
  std::vector<Message> messages = outbox_.take();
  for (Message& message : messages) {
    message.shared_state = shared_state_;
    if (message.kind == Kind::steal) message.speed = thief_.speed_for(message.to, pool_.speed());
  }
  return messages;
}

void JobProtocol::answer(Message steal) {
  Message& reply = outbox_.post(steal.loan.empty() ? Kind::refusal : Kind::loan, steal.from);
  reply.loan = std::move(steal.loan);
  reply.spare_seconds = steal.spare_seconds;
}

void JobProtocol::succeed(std::shared_ptr<const Bytes> result) {
  termination_.announce({std::move(result), std::nullopt}, outbox_);
}

void JobProtocol::fail(Failure failure) {
  if (stopping()) return;
  failed_ = true;
  if (topology_.rank == 0) {
    termination_.announce({nullptr, std::move(failure)}, outbox_);
  } else {
    outbox_.post(Kind::failure, topology_.tree.parent).failure = std::move(failure);
  }
}

void JobProtocol::complete(WorkerReport& report) const {
  report.messages = outbox_.posted();
  report.steals = steals_;
}

void JobProtocol::close(const std::function<RankRecord()>& make_record) {
  if (pool_.shape.ends_with_outcome && !termination_.outcome().failure)
    return termination_.skip_records();
  if (!pool_.shape.sends_records) return termination_.collect({}, outbox_);
  RankRecord record = make_record();
  record.rank = topology_.rank;
  record.steals = steals_;
  // Counting the message that will carry this record.
  record.messages = outbox_.posted() + (topology_.rank == 0 ? 0 : 1);
  std::vector<RankRecord> own;
  own.push_back(std::move(record));
  termination_.collect(std::move(own), outbox_);
}

JobProgress JobProtocol::share_progress(JobProgress progress) {
  for (const auto& [child, below] : progress_below_) {
    progress.items += below.items;
    add_to(progress.account, below.account);
  }
  if (topology_.rank > 0 && !stopping())
    outbox_.post(Kind::progress, topology_.tree.parent).progress = progress;
  return progress;
}

}  // namespace rivno::detail
