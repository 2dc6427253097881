#include "background_thread.hpp"

#include <system_error>

#include "affinity.hpp"

namespace rivno::detail {

BackgroundThread::BackgroundThread(std::function<void()> task, std::uint64_t stack_bytes)
    : task_(std::move(task)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes > 0) pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto enter = [](void* self) -> void* {
    static_cast<BackgroundThread*>(self)->run_loop();
    return nullptr;
  };
  const int error = pthread_create(&thread_, &attributes, enter, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
}

BackgroundThread::~BackgroundThread() {
  stopping_ = true;
  event_.notify();
  pthread_join(thread_, nullptr);
}

void BackgroundThread::send() {
  sent_ = true;
  event_.notify();
}

void BackgroundThread::run_loop() {
  unpin_thread();
  while (true) {
    const EventCount::Key key = event_.key();
    if (stopping_) return;
    if (sent_.exchange(false)) {
      task_();
    } else {
      event_.wait(key);
    }
  }
}

}  // namespace rivno::detail
