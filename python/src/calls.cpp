#include "calls.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "topics.hpp"

namespace rivno::python {

Calls::Calls(Workers& workers, Relay& relay, std::span<const int> workers_of_ranks)
    : workers_(workers), relay_(relay) {
  for (int worker = 0; relay.rank() == 0 && worker < std::ranges::max(workers_of_ranks); ++worker) {
    for (int rank = 1; rank < relay.ranks(); ++rank) {
      if (worker < workers_of_ranks[rank]) free_ranks_.push_back(rank);
    }
  }
}

void Calls::add(Call call) {
  const std::lock_guard lock(mutex_);
  const CallId id = call.id;
  waiting_.emplace_hint(waiting_.end(), id, std::move(call));
  hand_out();
}

void Calls::hand_out() {
  while (!free_ranks_.empty() && std::ssize(waiting_) > workers_.count() - running_here_) {
    relay_.send(free_ranks_.front(), Topic::call, waiting_.extract(waiting_.begin()).mapped());
    free_ranks_.pop_front();
    ++running_elsewhere_;
  }
  relay_.awaits_replies = running_elsewhere_ > 0;
  may_have_calls_ = !waiting_.empty();
  if (std::ssize(waiting_) <= spinning_ || is_waking_ || is_stopping_) return;
  if (sleeping_ > 0) {
    is_waking_ = true;
    has_calls_.notify_one();
  } else if (std::ssize(threads_) < workers_.count()) {
    threads_.emplace_back([this] { serve(); });
  }
}

bool Calls::cancel(CallId id) {
  const std::lock_guard lock(mutex_);
  const bool was_waiting = waiting_.erase(id) > 0;
  notify_if_all_taken();
  return was_waiting;
}

bool Calls::is_waiting(CallId id) {
  const std::lock_guard lock(mutex_);
  return waiting_.contains(id);
}

void Calls::cancel_all(bool is_urgent) {
  const std::lock_guard lock(mutex_);
  while (std::ssize(waiting_) > (is_urgent ? 0 : workers_.count() - running_here_))
    finish(waiting_.extract(std::prev(waiting_.end())).key(), {});
}

// It spins first, since waking it would cost the script more than submitting a call does.
void Calls::wait_for_calls(std::unique_lock<detail::AdaptiveMutex>& lock) {
  constexpr double spin_seconds = 100e-6;
  constexpr int most_spinning = 3;
  may_have_calls_ = false;
  if (spinning_ < most_spinning) {
    ++spinning_;
    lock.unlock();
    for (const detail::Backoff spin(spin_seconds); !may_have_calls_ && spin.spinning();)
      std::this_thread::yield();
    const bool has_seen_call = may_have_calls_;
    lock.lock();
    --spinning_;
    if (has_seen_call || !waiting_.empty() || is_stopping_) return;
  }
  ++sleeping_;
  has_calls_.wait(lock);
  --sleeping_;
  is_waking_ = false;
}

// A call leaves the queue only when it has a process, so until then it can be cancelled.
void Calls::serve() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (waiting_.empty()) {
      wait_for_calls(lock);
      continue;
    }
    lock.unlock();
    Workers::Lease lease(workers_);
    lock.lock();
    if (waiting_.empty()) continue;
    const Call call = std::move(waiting_.extract(waiting_.begin()).mapped());
    ++running_here_;
    hand_out();
    lock.unlock();
    Outcome outcome = make(lease, call);
    lock.lock();
    --running_here_;
    finish(call.id, std::move(outcome));
  }
}

Outcome Calls::make(Workers::Lease& lease, const Call& call) const {
  const Request request{.frames = {{0, call.function.view()}, {0, call.arguments.view()}}};
  for (int retries = workers_.limits.retries;; --retries) {
    std::optional<Reply> reply = lease.exchange(request, call.epoch);
    if (!reply) return {};
    if (!reply->failure) return {Ending::returned, std::move(reply->results)};
    if (retries == 0) return std::move(*reply->failure);
  }
}

void Calls::finish(CallId id, Outcome outcome) {
  if (relay_.rank() > 0) return relay_.send(0, Topic::reply, id, outcome);
  finished_.emplace_back(id, std::move(outcome));
  if (finished_.size() == 1) has_finished_.notify_one();
}

void Calls::take_reply(int from, detail::Reader& message) {
  const auto id = read<CallId>(message);
  auto outcome = read<Outcome>(message);
  const std::lock_guard lock(mutex_);
  --running_elsewhere_;
  // That rank still looks for messages often.
  free_ranks_.push_front(from);
  finish(id, std::move(outcome));
  hand_out();
}

Calls::Finished Calls::take_finished() {
  std::unique_lock lock(mutex_);
  has_finished_.wait(lock, [this] {
    return !finished_.empty() ||
           (!expects_more_ && waiting_.empty() && running_here_ + running_elsewhere_ == 0);
  });
  return std::exchange(finished_, {});
}

void Calls::expect_no_more() {
  const std::lock_guard lock(mutex_);
  expects_more_ = false;
  notify_if_all_taken();
}

void Calls::notify_if_all_taken() {
  if (!expects_more_ && waiting_.empty()) has_finished_.notify_one();
}

void Calls::stop() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  has_calls_.notify_all();
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace rivno::python
