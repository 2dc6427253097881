#include "file_readers.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace rivno::detail {

FileReaders::~FileReaders() {
  stopping_ = true;
  cache_.reader_event().notify();
}

void FileReaders::create() {
  // Enough to overlap a disk's latency, and to copy from the page cache for many workers.
  constexpr int readers = 4;
  std::call_once(hired_, [this] {
    for (int i = 0; i < readers; ++i) threads_.emplace_back([this] { live(); });
  });
}

// They keep the transfer scheduler's times themselves, since a rank that is alone never polls.
void FileReaders::live() {
  EventCount& event = cache_.reader_event();
  for (EventCount::Key key = event.key(); !stopping_; key = event.key()) {
    if (const SharedBuffer buffer = cache_.take(true)) {
      cache_.complete(*buffer, buffer->source->read(buffer->box[0], buffer->memory.get()));
    } else {
      const double seconds = cache_.next_due() - now_seconds();
      event.wait(key, std::clamp(seconds, 0.0, EventCount::very_long_seconds));
    }
  }
}

}  // namespace rivno::detail
