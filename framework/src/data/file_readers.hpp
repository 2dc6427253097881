// The threads that fill buffers from files, so that no worker waits in a read.
#pragma once

#include <algorithm>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/clock.hpp"
#include "buffer_cache.hpp"

namespace rivno::detail {

class FileReaders {
 public:
  explicit FileReaders(BufferCache& cache) : cache_(cache) {}

  /// Starts them the first time. They sleep while there is nothing to read.
  void create() {
    // Enough to overlap a disk's latency, and to copy from the page cache for many workers.
    constexpr int readers = 4;
    std::call_once(started_, [this] {
      for (int i = 0; i < readers; ++i)
        threads_.emplace_back([this](const std::stop_token& stop) { run_loop(stop); });
    });
  }

 private:
  // They keep the transfer scheduler's times themselves, since a rank that is alone never polls.
  void run_loop(const std::stop_token& stop) {
    EventCount& event = cache_.reader_event();
    const std::stop_callback wake(stop, [&] { event.notify(); });
    for (EventCount::Key key = event.key(); !stop.stop_requested(); key = event.key()) {
      if (const SharedBuffer buffer = cache_.take(true)) {
        cache_.complete(*buffer, buffer->source->read(buffer->box[0], buffer->memory.get()));
      } else {
        const double seconds = cache_.next_due() - now_seconds();
        event.wait(key, std::clamp(seconds, 0.0, EventCount::very_long_seconds));
      }
    }
  }

  BufferCache& cache_;
  std::once_flag started_;
  std::vector<std::jthread> threads_;
};

}  // namespace rivno::detail
