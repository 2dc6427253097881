#include "ready_queue.hpp"

#include <utility>

namespace rivno::detail {
namespace {

thread_local const ReadyQueue* queue_served = nullptr;

}  // namespace

void ReadyQueue::publish(JobHandle handle) {
  {
    const std::lock_guard lock(handles_mutex_);
    std::erase_if(handles_, [](const JobHandle& old) { return old.gate->is_shut(); });
    handle.serial = ++serials_;
    handles_.push_back(std::move(handle));
  }
  // Only now, or workers would come for the handle while the lock is held, and sleep.
  ++last_serial_;
  event_.notify();
}

std::uint64_t ReadyQueue::read(std::uint64_t serial,
                               const std::function<void(const JobHandle&)>& reader) {
  const std::shared_lock lock(handles_mutex_);
  for (const JobHandle& handle : handles_) {
    if (handle.serial > serial && !handle.gate->is_shut()) reader(handle);
  }
  return serials_;
}

void ReadyQueue::post(std::function<void()> task, bool for_worker_0) {
  {
    const std::lock_guard lock(mutex_);
    tasks_[for_worker_0 ? 1 : 0].push_back(std::move(task));
    ++waiting_[for_worker_0 ? 1 : 0];
  }
  event_.notify();
}

bool ReadyQueue::run_control_task(bool is_worker_0) {
  if (!has_control_task(is_worker_0)) return false;
  std::unique_lock lock(mutex_);
  const int list = is_worker_0 && !tasks_[1].empty() ? 1 : 0;
  if (tasks_[list].empty()) return false;
  const std::function<void()> task = std::move(tasks_[list].front());
  tasks_[list].pop_front();
  --waiting_[list];
  lock.unlock();
  task();
  return true;
}

ReadyQueue::Serving::Serving(const ReadyQueue& ready)
    : before_(std::exchange(queue_served, &ready)) {}

ReadyQueue::Serving::~Serving() { queue_served = before_; }

bool ReadyQueue::is_served_by_this_thread() const { return queue_served == this; }

}  // namespace rivno::detail
