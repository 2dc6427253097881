#include "progress_engine.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "job_channel.hpp"
#include "wire.hpp"

namespace rivno::detail {

ProgressEngine::ProgressEngine(std::unique_ptr<Transport> transport, const RankTopology& topology)
    : transport_(std::move(transport)), topology_(topology), departure_(topology) {}

void ProgressEngine::connect(JobChannel& channel) {
  open_.insert(std::ranges::lower_bound(open_, channel.id(), {}, &JobChannel::id), &channel);
  for (Arrival& arrival : unexpected_.collect(channel.id())) early_.push_back(std::move(arrival));
  if (auto failure = departure_.failure_of(channel.id())) channel.abandon(std::move(*failure));
}

bool ProgressEngine::poll() {
  const std::lock_guard lock(mutex_);
  return turn();
}

bool ProgressEngine::try_poll(double now) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  last_worker_poll_.store(now, std::memory_order_relaxed);
  return turn();
}

bool ProgressEngine::turn() {
  if (open_.empty()) return false;
  bool news = !early_.empty();
  for (Arrival& arrival : std::exchange(early_, {})) sort(std::move(arrival));
  // Bounded, so that a flood of packets cannot keep a worker from its own work.
  for (int i = 0; i < 64 && topology_.victims.ranks() > 1; ++i) {
    auto arrival = transport_->receive();
    if (!arrival) break;
    news = true;
    sort(std::move(*arrival));
  }
  return advance_jobs() || news;
}

void ProgressEngine::sort(Arrival arrival) {
  const Header header = header_of(arrival.packet);
  if (header.kind == Kind::left) {
    for (const Message& message : departure_.hear(decode(arrival, nullptr))) {
      transport_->send(message.to, encode(message, nullptr));
    }
    for (JobChannel* channel : open_) {
      if (auto failure = departure_.failure_of(channel->id()))
        channel->abandon(std::move(*failure));
    }
    return;
  }
  const auto addressee = std::ranges::lower_bound(open_, header.job, {}, &JobChannel::id);
  if (addressee != open_.end() && (*addressee)->id() == header.job) {
    (*addressee)->receive(header, arrival);
  } else {
    unexpected_.hold(header.job, std::move(arrival));
  }
}

bool ProgressEngine::advance_jobs() {
  const double now = now_seconds();
  StealBudget budget(is_hungry());
  bool news = false;
  bool transferring = false;
  for (std::size_t i = 0; i < open_.size();) {
    JobChannel& channel = *open_[i];
    if (i == 0 || budget.may_begin() || channel.is_due(now)) {
      news |= channel.advance(budget, now, i == 0);
    }
    transferring |= channel.moves_data();
    if (!channel.try_close()) {
      ++i;
      continue;
    }
    open_.erase(open_.begin() + std::ptrdiff_t(i));
    channel.end();
    news = true;
  }
  transferring |= transport_->is_transferring();
  if (transferring_ != transferring) transferring_ = transferring;
  return news;
}

// A lone job's pool knows by itself. A worker that has just been sent a loan still counts as idle.
bool ProgressEngine::is_hungry() const {
  return open_.size() == 1 ||
         (idle_workers_ > 0 && std::ranges::none_of(open_, &JobChannel::has_untaken_work));
}

bool ProgressEngine::all_idle() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(open_, &JobChannel::all_idle);
}

void ProgressEngine::forget(CallId call) {
  const std::lock_guard lock(mutex_);
  unexpected_.end(call);
}

std::unique_ptr<Transport> ProgressEngine::leave(CallId next, Failure::Kind why) {
  const std::lock_guard lock(mutex_);
  for (const Message& message : departure_.leave(first_job(next), why)) {
    transport_->send(message.to, encode(message, nullptr));
  }
  transport_->begin_drain();
  return std::move(transport_);
}

}  // namespace rivno::detail
