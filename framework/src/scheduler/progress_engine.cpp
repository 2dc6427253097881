#include "progress_engine.hpp"

#include <algorithm>
#include <ranges>

#include "base/clock.hpp"
#include "job_channel.hpp"
#include "wire.hpp"

namespace rivno::detail {

ProgressEngine::ProgressEngine(std::unique_ptr<Transport> transport, const RankTopology& topology)
    : transport_(std::move(transport)), topology_(topology), departure_(topology) {}

void ProgressEngine::connect(JobId job, JobChannel& channel) {
  open_.emplace(job, &channel);
  for (Arrival& arrival : unexpected_.collect(job)) unread_.push_back(std::move(arrival));
  if (auto failure = departure_.failure_of(job)) channel.abandon(std::move(*failure));
}

bool ProgressEngine::poll() {
  Lock lock(mutex_);
  return poll(lock);
}

bool ProgressEngine::try_poll(double now) {
  Lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  last_worker_poll_.store(now, std::memory_order_relaxed);
  return poll(lock);
}

bool ProgressEngine::poll(Lock& lock) {
  if (open_.empty()) return false;
  if (is_step_due_.load(std::memory_order_relaxed) && is_step_due_.exchange(false))
    periodic_step_(open_.begin()->first);
  bool news = !unread_.empty();
  for (Arrival& arrival : std::exchange(unread_, {})) route(std::move(arrival), lock);
  // Bounded, so that a flood of packets cannot keep a worker from its own work.
  for (int i = 0; i < 64 && topology_.victims.ranks() > 1; ++i) {
    auto arrival = transport_->receive();
    if (!arrival) break;
    news = true;
    route(std::move(*arrival), lock);
  }
  return advance_jobs(lock) || news;
}

void ProgressEngine::route(Arrival arrival, Lock& lock) {
  const Header header = header_of(arrival.packet);
  if (header.kind == Kind::left) {
    for (const Message& message : departure_.hear(decode(arrival, nullptr))) {
      transport_->send(message.to, encode(message, nullptr));
    }
    for (const auto& [job, channel] : open_) {
      if (auto failure = departure_.failure_of(job)) channel->abandon(std::move(*failure));
    }
  } else if (const auto open = open_.find(header.job); open == open_.end()) {
    unexpected_.hold(header.job, std::move(arrival));
  } else if (open->second->is_frozen()) {
    unread_.push_back(std::move(arrival));
  } else {
    open->second->receive(header, arrival, lock);
  }
}

// A channel cannot close while it has let the lock go, so its place in `open_` stays valid.
bool ProgressEngine::advance_jobs(Lock& lock) {
  const double now = now_seconds();
  StealBudget budget(is_hungry());
  bool news = false;
  bool transferring = false;
  for (auto open = open_.begin(); open != open_.end();) {
    JobChannel& channel = *open->second;
    const bool is_oldest = open == open_.begin();
    if (!channel.is_frozen() && (is_oldest || budget.may_begin() || channel.is_due(now))) {
      news |= channel.advance(budget, now, is_oldest, lock);
    }
    transferring |= channel.is_transferring();
    if (channel.try_close(lock)) {
      open = open_.erase(open);
      channel.end();
      news = true;
    } else {
      ++open;
    }
  }
  transferring |= transport_->is_transferring();
  if (transferring_ != transferring) transferring_ = transferring;
  return news;
}

// A lone job's pool knows by itself. A worker that has just been sent a loan still counts as idle.
bool ProgressEngine::is_hungry() const {
  return open_.size() == 1 ||
         (idle_workers_ > 0 &&
          std::ranges::none_of(std::views::values(open_), &JobChannel::has_untaken_work));
}

bool ProgressEngine::all_idle() {
  const Lock lock(mutex_);
  return std::ranges::all_of(std::views::values(open_), &JobChannel::all_idle);
}

std::optional<Failure> ProgressEngine::pending_failure() {
  const Lock lock(mutex_);
  for (const auto& [job, channel] : open_) {
    if (channel->decided_failure()) return channel->decided_failure();
  }
  return std::nullopt;
}

std::optional<JobId> ProgressEngine::oldest_job() {
  const Lock lock(mutex_);
  return open_.empty() ? std::nullopt : std::optional(open_.begin()->first);
}

void ProgressEngine::forget(CallId call) {
  const Lock lock(mutex_);
  unexpected_.end(call);
}

std::unique_ptr<Transport> ProgressEngine::leave(CallId next, Failure::Kind why) {
  const Lock lock(mutex_);
  for (const Message& message : departure_.leave(first_job(next), why)) {
    transport_->send(message.to, encode(message, nullptr));
  }
  transport_->begin_drain();
  return std::move(transport_);
}

}  // namespace rivno::detail
