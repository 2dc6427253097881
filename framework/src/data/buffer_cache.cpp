#include "buffer_cache.hpp"

#include <algorithm>
#include <new>
#include <rivno/detail/large_buffer.hpp>

#include "base/clock.hpp"

namespace rivno::detail {
namespace {

// Null where there is none to be had.
std::shared_ptr<std::byte> buffer_memory(std::size_t bytes) {
  static constexpr std::align_val_t alignment{64};
  void* const memory = ::operator new(bytes, alignment, std::nothrow);
  if (memory != nullptr) prefer_huge_pages(memory, bytes);
  return {static_cast<std::byte*>(memory),
          [](void* start) { ::operator delete(start, alignment); }};
}

}  // namespace

// Without room of its own for output, two ranks whose buffers were full of each other's would wait
// for ever.
BufferCache::BufferCache(const Options& options, int links, EventCount& event,
                         TransferHook on_transfer)
    : most_staged_bytes_(options.transfer_memory / 16),
      most_bytes_(options.transfer_memory - most_staged_bytes_),
      event_(event),
      on_transfer_(std::move(on_transfer)),
      scheduler_(options.transfer, options.transfer_estimate, most_bytes_, links),
      next_due_(scheduler_.next_due()) {}

void BufferCache::open(const std::shared_ptr<TransferTotals>& account) {
  const std::lock_guard lock(mutex_);
  accounts_.push_back(account);
}

void BufferCache::close(const std::shared_ptr<TransferTotals>& account) {
  const std::lock_guard lock(mutex_);
  std::erase(accounts_, account);
}

SharedBuffer BufferCache::order(SharedBuffer buffer) {
  std::unique_lock lock(mutex_);
  buffer->id = scheduler_.add(buffer->transfer);
  Buffer* const kept = (buffers_[buffer->id] = std::move(buffer)).get();
  lock.unlock();
  return {kept, [this](const Buffer* dropped) {
            const std::lock_guard again(mutex_);
            scheduler_.drop(dropped->id);
            advance();
          }};
}

void BufferCache::expect(std::span<const std::pair<BufferId, double>> times, int worker) {
  const std::lock_guard lock(mutex_);
  // From the last, so that a buffer which several pieces share keeps the first one's time.
  for (std::size_t i = times.size(); i-- > 0;) {
    scheduler_.expect(times[i].first, times[i].second, worker);
  }
  advance();
}

bool BufferCache::have_arrived(std::span<const BufferId> ids) {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(ids, [&](BufferId id) { return scheduler_.has_arrived(id); });
}

bool BufferCache::try_pin(std::span<const BufferId> ids, bool& pinned) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::any_of(ids, [&](BufferId id) { return scheduler_.is_resting(id); })) {
    if (std::exchange(pinned, false)) {
      scheduler_.unpin(ids);
      if (std::exchange(starved_, false)) event_.notify();
    }
  } else if (!pinned) {
    pinned = scheduler_.pin(ids);
    starved_ |= !pinned;
  }
  advance();
  return pinned &&
         std::ranges::all_of(ids, [&](BufferId id) { return scheduler_.has_arrived(id); });
}

void BufferCache::unpin(std::span<const BufferId> ids) {
  const std::lock_guard lock(mutex_);
  scheduler_.unpin(ids);
  advance();
  if (std::exchange(starved_, false)) event_.notify();
}

std::shared_ptr<void> BufferCache::hold(BufferId id) {
  std::unique_lock lock(mutex_);
  scheduler_.pin({&id, 1});
  lock.unlock();
  return {nullptr, [this, id, alive = std::weak_ptr(alive_)](void*) {
            if (!alive.expired()) unpin({&id, 1});
          }};
}

LinkModel BufferCache::model(int link) {
  const std::lock_guard lock(mutex_);
  return scheduler_.model(link);
}

SharedBuffer BufferCache::take(bool from_file) {
  const std::lock_guard lock(mutex_);
  advance();
  std::deque<SharedBuffer>& queue = from_file ? reads_ : fetches_;
  if (queue.empty()) return nullptr;
  SharedBuffer buffer = std::move(queue.front());
  queue.pop_front();
  has_fetch_ = !fetches_.empty();
  return buffer;
}

void BufferCache::complete(Buffer& buffer, std::string error) {
  const std::lock_guard lock(mutex_);
  buffer.error = std::move(error);
  buffer.account->moved_bytes += buffer.transfer.moved_bytes;
  note_transfer(buffer.started_at, buffer.transfer.moved_bytes);
  scheduler_.complete(buffer.id, now_seconds());
  advance();
  event_.notify();
}

void BufferCache::retry_later(const Buffer& buffer) {
  const std::lock_guard lock(mutex_);
  scheduler_.retry_later(buffer.id, now_seconds());
  advance();
  event_.notify();
}

std::shared_ptr<std::byte> BufferCache::stage(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (staged_bytes_ + bytes > most_staged_bytes_) return nullptr;
  std::shared_ptr<std::byte> memory = buffer_memory(bytes);
  if (!memory) throw std::bad_alloc();
  staged_bytes_ += bytes;
  note_peak();
  return memory;
}

void BufferCache::unstage(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  staged_bytes_ -= bytes;
}

void BufferCache::advance() {
  for (const double now = now_seconds(); scheduler_.next_due() <= now;) {
    const TransferScheduler::Orders orders = scheduler_.advance(now);
    for (const BufferId id : orders.evict) buffers_.at(id)->memory.reset();
    for (const BufferId id : orders.forget) buffers_.erase(id);
    if (!orders.start.empty()) note_peak();
    for (const BufferId id : orders.start) start(buffers_.at(id));
    if (orders.woke) event_.notify();
  }
  const double due = scheduler_.next_due();
  if (next_due_.exchange(due) > due) reader_event_.notify();
}

void BufferCache::start(const SharedBuffer& buffer) {
  buffer->memory = buffer_memory(buffer->transfer.buffer_bytes);
  buffer->has_own_part = false;
  buffer->started_at = now_seconds();
  if (!buffer->memory) {
    buffer->error = "there is no memory for a buffer; lower --transfer-memory";
    scheduler_.complete(buffer->id, now_seconds());
    event_.notify();
  } else if (buffer->source->is_file()) {
    reads_.push_back(buffer);
    reader_event_.notify();
  } else {
    fetches_.push_back(buffer);
    has_fetch_ = true;
  }
}

void BufferCache::note_peak() {
  const std::uint64_t bytes = scheduler_.held_bytes() + staged_bytes_;
  for (const auto& account : accounts_) {
    account->peak_bytes = std::max(account->peak_bytes.load(), bytes);
  }
}

}  // namespace rivno::detail
