#include "ready_queue.hpp"

#include <utility>

namespace rivno::detail {
namespace {

thread_local const ReadyQueue* ready_served = nullptr;

}  // namespace

void ReadyQueue::pin(JobHandle handle) {
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(handles_, [](const JobHandle& old) { return old.gate->is_shut(); });
    handle.serial = ++last_serial_;
    handles_.push_back(std::move(handle));
  }
  event_.notify();
}

std::uint64_t ReadyQueue::read(std::uint64_t serial,
                               const std::function<void(const JobHandle&)>& reader) {
  const std::lock_guard lock(mutex_);
  for (const JobHandle& handle : handles_) {
    if (handle.serial > serial && !handle.gate->is_shut()) reader(handle);
  }
  return last_serial_;
}

void ReadyQueue::post(std::function<void()> control_task, bool for_leader) {
  {
    const std::lock_guard lock(mutex_);
    control_tasks_[for_leader ? 1 : 0].push_back(std::move(control_task));
    ++waiting_[for_leader ? 1 : 0];
  }
  event_.notify();
}

bool ReadyQueue::do_control_task(bool leader) {
  if (!has_control_task(leader)) return false;
  std::unique_lock lock(mutex_);
  const int list = leader && !control_tasks_[1].empty() ? 1 : 0;
  if (control_tasks_[list].empty()) return false;
  const std::function<void()> control_task = std::move(control_tasks_[list].front());
  control_tasks_[list].pop_front();
  --waiting_[list];
  lock.unlock();
  const Duty duty(*this);
  control_task();
  return true;
}

void ReadyQueue::end_shift() {
  on_shift_ = false;
  event_.notify();
}

ReadyQueue::Duty::Duty(const ReadyQueue& ready) : before_(std::exchange(ready_served, &ready)) {}
ReadyQueue::Duty::~Duty() { ready_served = before_; }

bool ReadyQueue::is_on_duty_here() const { return ready_served == this; }

}  // namespace rivno::detail
