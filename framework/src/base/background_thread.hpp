// A thread of the Runtime's own, which sleeps until its task is due.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <functional>

#include "event_count.hpp"

namespace rivno::detail {

class BackgroundThread {
 public:
  /// Runs `task` after each `send`. `stack_bytes` is 0 for the default.
  BackgroundThread(std::function<void()> task, std::uint64_t stack_bytes);
  ~BackgroundThread();

  /// Costs no system call while the task is still running.
  void send();

 private:
  void run_loop();

  std::function<void()> task_;
  std::atomic<bool> sent_ = false;
  std::atomic<bool> stopping_ = false;
  EventCount event_;
  // std::thread has no way to set the size of its stack.
  pthread_t thread_{};
};

}  // namespace rivno::detail
