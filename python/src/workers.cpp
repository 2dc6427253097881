#include "workers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/detail/running_items.hpp>

#include "base/clock.hpp"

namespace rivno::python {

Workers::Workers(Command command, int count, ItemLimits its_limits, bool has_spares)
    : limits(its_limits), command_(std::move(command)), count_(count), has_spares_(has_spares) {}

void Workers::start(SharedBytes setup) {
  const std::lock_guard lock(mutex_);
  setup_ = std::move(setup);
  while (std::ssize(processes_) < count_) {
    // The first to start is the first to be used.
    idle_.insert(idle_.begin(), &processes_.emplace_back(blobs));
    try {
      processes_.back().start(command_, setup_.view());
    } catch (const WorkerProcess::Lost&) {  // NOLINT(bugprone-empty-catch)
      // Its first request tries again, and has someone to tell.
    }
  }
  changed_.notify_all();
}

void Workers::close() {
  constexpr double exit_seconds = 5;
  std::unique_lock lock(mutex_);
  auto abandoned = std::move(abandoned_);
  lock.unlock();
  abandoned.clear();

  for (WorkerProcess& process : processes_) process.ask_to_exit();
  const detail::Backoff backoff(0);
  for (WorkerProcess& process : processes_) {
    // One that is busy is still in its initializer.
    const double patience = process.is_busy() && epoch_ > 0 ? 0 : exit_seconds;
    while (!process.has_exited() && backoff.waited_seconds() < patience) backoff.pause();
    process.kill();
  }
}

WorkerProcess* Workers::take(const WorkerProcess* preferred, const GivesUp& gives_up) {
  constexpr double seconds_before_spare = 0.1;
  std::unique_lock lock(mutex_);
  if (idle_.empty() || !waiting_.empty()) {
    const auto place = waiting_.insert(waiting_.end(), std::this_thread::get_id());
    const double began = detail::now_seconds();
    bool has_turn = false;
    while (!(has_turn = place == waiting_.begin() && !idle_.empty()) && !(gives_up && gives_up())) {
      // Otherwise this rank's piece would hold up a map that the other ranks have finished.
      if (has_spares_ && gives_up && map_leases_ == 0 && idle_.empty() &&
          detail::now_seconds() - began > seconds_before_spare) {
        idle_.push_back(&processes_.emplace_back(blobs));
        waiting_.splice(waiting_.begin(), waiting_, place);
        continue;
      }
      changed_.wait_for(lock, std::chrono::duration<double>(tick_seconds));
    }
    waiting_.erase(place);
    if (!waiting_.empty()) changed_.notify_all();
    if (!has_turn) return nullptr;
  }
  const auto chosen = std::min(std::ranges::find(idle_, preferred), idle_.end() - 1);
  WorkerProcess* const process = *chosen;
  idle_.erase(chosen);
  map_leases_ += gives_up ? 1 : 0;
  return process;
}

void Workers::give_back(WorkerProcess& process, Epoch epoch, bool was_for_map) {
  const std::lock_guard lock(mutex_);
  map_leases_ -= was_for_map ? 1 : 0;
  if (!process.is_busy()) return make_idle(process);
  abandoned_.remove_if([](const std::future<void>& old) {
    return old.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  abandoned_.push_back(std::async(std::launch::async, [this, &process, epoch] {
    wait(process, epoch, nullptr);
    const std::lock_guard again(mutex_);
    make_idle(process);
  }));
}

void Workers::make_idle(WorkerProcess& process) {
  idle_.push_back(&process);
  if (!waiting_.empty()) changed_.notify_all();
}

std::optional<Reply> Workers::wait(WorkerProcess& process, Epoch epoch,
                                   const GivesUp& gives_up) const try {
  std::int64_t item = -1;
  for (double since = 0;;) {
    if (auto reply = process.poll()) return reply;
    if (epoch_ > epoch) {
      process.kill();
      return std::nullopt;
    }
    process.ask_to_stop();
    if (gives_up && gives_up()) return std::nullopt;

    const double now = detail::now_seconds();
    if (const std::int64_t running = process.item(); running != item) {
      item = running;
      since = now;
      detail::note_running(item >= 0 ? Interval{item, item + 1} : Interval{});
    }
    if (item >= 0 && limits.timeout_seconds > 0 && now - since >= limits.timeout_seconds) {
      process.kill();
      const std::string text = fmt::format("it timed out after {} s", limits.timeout_seconds);
      return Reply{.failure = Outcome::of_text(Ending::timed_out, text), .failed_item = item};
    }
  }
} catch (const std::runtime_error& error) {
  return Reply{.failure = Outcome::of_text(Ending::lost, error.what()),
               .failed_item = process.item()};
} catch (const std::bad_alloc&) {
  process.kill();
  return Reply{.failure = Outcome::of_text(Ending::lost, "there is no memory for its result")};
}

Workers::Lease::Lease(Workers& workers, const WorkerProcess* preferred, GivesUp gives_up)
    : workers_(workers),
      gives_up_(std::move(gives_up)),
      process_(workers.take(preferred, gives_up_)),
      epoch_(workers.epoch()) {}

Workers::Lease::~Lease() {
  if (process_ != nullptr) workers_.give_back(*process_, epoch_, gives_up_ != nullptr);
}

bool Workers::Lease::make_ready() {
  if (!process_->is_running()) process_->start(workers_.command_, workers_.setup_.view());
  if (!process_->is_busy()) return true;
  const std::optional<Reply> reply = workers_.wait(*process_, epoch_, gives_up_);
  if (!reply || !reply->failure) return reply.has_value();
  const ByteView text = reply->failure->bytes.view();
  throw WorkerProcess::Lost(std::string(reinterpret_cast<const char*>(text.data()), text.size()) +
                            " while it started or ran the initializer");
}

std::optional<Reply> Workers::Lease::exchange(const Request& request, Epoch epoch) try {
  epoch_ = epoch;
  if (process_ == nullptr || workers_.epoch() > epoch || !make_ready()) return std::nullopt;
  try {
    process_->send(request);
  } catch (const WorkerProcess::Lost&) {
    // It ended while it was idle, which is no fault of this request's.
    if (!make_ready()) return std::nullopt;
    process_->send(request);
  }
  return workers_.wait(*process_, epoch, gives_up_);
} catch (const WorkerProcess::Lost& lost) {
  return Reply{.failure = Outcome::of_text(Ending::lost, lost.what()),
               .failed_item = request.items.begin};
}

}  // namespace rivno::python
