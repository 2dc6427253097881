// A thread of the Runtime's own, which sleeps between errands.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <functional>

#include "doorbell.hpp"

namespace rivno::detail {

class Companion {
 public:
  /// Runs `errand` after each `send`. `stack_bytes` is 0 for the default.
  Companion(std::function<void()> errand, std::uint64_t stack_bytes);
  Companion(const Companion&) = delete;
  Companion& operator=(const Companion&) = delete;
  ~Companion();

  /// Costs no system call while the last errand is still running.
  void send();

 private:
  void live();

  std::function<void()> errand_;
  std::atomic<bool> sent_ = false;
  std::atomic<bool> dismissed_ = false;
  Doorbell bell_;
  // std::thread has no way to set the size of its stack.
  pthread_t thread_{};
};

}  // namespace rivno::detail
