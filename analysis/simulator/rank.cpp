#include "rank.hpp"

#include <algorithm>

#include "balancer/policy/waiting.hpp"

namespace simulator {

namespace waiting = balancer::waiting;

Rank::Rank(const RankContext& context, balancer::RankTopology topology,
           std::unique_ptr<BufferCache> cache, JobChannel::Send send)
    : context_(context),
      cache_(std::move(cache)),
      shape_{.steal_plan = {context.scenario.plan.balance},
             .grain = context.scenario.grain,
             .rank = context.rank,
             .ranks = context.scenario.ranks,
             .slots = {{balancer::WorkerSlot::cpu, context.computes() ? 1.0 : 0.0}},
             .all_workers = double(context.scenario.ranks),
             .sends_records = false},
      pool_(context.workload, shape_, *this),
      channel_(context_, std::move(topology), pool_, cache_.get(), std::move(send)),
      worker_(context_, pool_, channel_, cache_.get(), clock_),
      rest_seconds_(waiting::shortest_progress_thread_nap_seconds) {}

void Rank::start(balancer::Assignment assignment, double now) {
  clock_ = now;
  if (context_.scenario.ranks > 1) progress_thread_due_ = now;
  pool_.seed(assignment);
  for (balancer::PartialResult& partial : assignment.done) channel_.settle(std::move(partial));
}

void Rank::expect(balancer::Message message, double arrival) {
  if (!has_returned()) channel_.expect(std::move(message), arrival);
}

double Rank::due() const {
  if (phase_ != Phase::working) return next_look();
  return std::max(std::min(clock_, progress_thread_due_),
                  std::min(busy_until_, channel_.next_event()));
}

void Rank::run_until(double now) {
  while (true) {
    if (phase_ != Phase::working) {
      const double time = next_look();
      if (time > now) return;
      while (progress_thread_due_ < time) make_progress();
      clock_ = time;
      look();
    } else if (std::min(clock_, progress_thread_due_) > now) {
      break;
    } else if (progress_thread_due_ < clock_) {
      make_progress();
    } else {
      work();
    }
  }
  busy_until_ = clock_;
  if (channel_.next_event() <= clock_) return;
  // A little less, since a sum of parts may round to less than their whole.
  busy_until_ += 0.999 * worker_.quiet_seconds();
}

Outcome Rank::outcome() const { return {channel_.result(), clock_, {}}; }

balancer::RankRecord Rank::record() const {
  balancer::RankRecord record = worker_.record();
  balancer::WorkerReport counts;
  channel_.job().complete(counts);
  record.rank = context_.rank;
  record.messages = counts.messages;
  record.steals = counts.steals;
  record.io_wait_seconds = io_wait_seconds_;
  if (cache_) cache_->add_to(record);
  return record;
}

void Rank::work() {
  now_ = clock_;
  if (worker_.proceed()) return;
  balancer::JobProtocol& job = channel_.job();
  if (job.stopping()) {
    progress_thread_due_ = never;
    context_.log.closed_at = clock_;
    channel_.close(clock_);
    begin_wait(Phase::termination);
  } else if (job.merge_table().has_merge()) {
    channel_.settle(job.merge_table().take_merge().value().run(context_.workload));
    clock_ += context_.scenario.costs.split_seconds;
  } else if (worker_.begin()) {
    return;
  } else if (worker_.is_blocked()) {
    begin_wait(Phase::blocked);
  } else if (pool_.refill(0)) {
    clock_ += context_.take_seconds();
    worker_.restart();
  } else {
    begin_wait(Phase::waiting);
  }
  worker_.resume();
}

void Rank::begin_wait(Phase phase) {
  phase_ = phase;
  wait_began_ = worker_received_at_ = clock_;
  communication_before_wait_ = context_.log.communication_seconds;
  look();
}

void Rank::look() {
  now_ = clock_;
  if (channel_.poll_as_worker(clock_)) worker_received_at_ = clock_;
  const balancer::JobProtocol& job = channel_.job();
  if (phase_ == Phase::termination) {
    if (job.termination().over()) phase_ = Phase::returned;
  } else if (job.stopping() || job.merge_table().has_merge() ||
             (phase_ == Phase::blocked ? worker_.has_its_data() : pool_.has_work_for(0))) {
    // Messages that it handled meanwhile count as waiting.
    context_.log.communication_seconds = communication_before_wait_;
    (phase_ == Phase::blocked ? io_wait_seconds_ : context_.log.idle_seconds) +=
        clock_ - wait_began_;
    phase_ = Phase::working;
    worker_.resume();
  }
}

// The first look that can find or do anything: at once while it spins, and later at a nap's end.
double Rank::next_look() const {
  const double when = channel_.next_event(clock_ + waiting::idle_nap_seconds(clock_ - wait_began_));
  if (has_returned() || when == never) return never;
  constexpr double transfer_spin_seconds = 50e-3;
  const double spin_ends =
      worker_received_at_ +
      (channel_.is_transferring(when) ? transfer_spin_seconds : waiting::spin_seconds(false));
  if (std::max(when, clock_) <= spin_ends) return std::max(when, clock_);
  double time = std::max(spin_ends, clock_);
  do {
    time += waiting::idle_nap_seconds(time - worker_received_at_) +
            context_.scenario.costs.oversleep_seconds;
  } while (time < when);
  return time;
}

void Rank::make_progress() {
  const Costs& costs = context_.scenario.costs;
  double time = now_ = progress_thread_due_ + costs.wake_seconds;
  double nap_seconds = 0;
  if (phase_ != Phase::working ||
      time - channel_.last_worker_poll() < waiting::fresh_poll_seconds) {
    const double longest =
        channel_.is_transferring(time) ? waiting::usual_nap_seconds : waiting::longest_rest_seconds;
    nap_seconds = rest_seconds_ = std::min(2 * rest_seconds_, longest);
  } else {
    rest_seconds_ = waiting::shortest_progress_thread_nap_seconds;
    if (channel_.poll(time)) progress_thread_received_at_ = time;
    nap_seconds = channel_.is_transferring(time)
                      ? waiting::transfer_nap_seconds
                      : waiting::progress_thread_nap_seconds(time - progress_thread_received_at_);
  }
  if (phase_ == Phase::working) clock_ += time - progress_thread_due_;
  progress_thread_due_ = time + nap_seconds + costs.oversleep_seconds;
}

}  // namespace simulator
