// A rank's buffers for data that it does not hold. It carries out the transfer scheduler's orders.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <rivno/options.hpp>
#include <string>
#include <unordered_map>

#include "arrays/source.hpp"
#include "balancer/policy/transfer_scheduler.hpp"
#include "balancer/protocol/message.hpp"
#include "base/event_count.hpp"

namespace rivno::detail {

/// What one job's data has cost this rank.
struct TransferTotals {
  JobId job = 0;
  std::atomic<std::uint64_t> moved_bytes = 0;
  std::atomic<std::uint64_t> peak_bytes = 0;
};

/// Its memory and its error stay as they are while it is on its way, or has arrived and is pinned.
struct Buffer {
  [[nodiscard]] Patch patch() const { return {memory.get(), box, box[1].end - box[1].begin}; }

  SharedSource source;
  Box<2> box;
  Access access = Access::read;
  TransferSize transfer;
  std::shared_ptr<TransferTotals> account;

  BufferId id = 0;
  double started_at = 0;
  std::shared_ptr<std::byte> memory;
  std::string error;
  /// The first worker to use it copies in what this rank holds.
  std::mutex own_part_mutex;
  bool has_own_part = false;
};
using SharedBuffer = std::shared_ptr<Buffer>;

/// Safe for all threads. It calls nothing that calls it back.
class BufferCache {
 public:
  /// Is told of each transfer that has just ended. It may be empty.
  using TransferHook = std::function<void(double began, std::uint64_t bytes)>;

  /// `event` wakes the workers.
  BufferCache(const Options& options, int links, EventCount& event, TransferHook on_transfer);

  void note_transfer(double began, std::uint64_t bytes) const {
    if (on_transfer_ && bytes > 0) on_transfer_(began, bytes);
  }

  /// The cap, less what is kept for output from other ranks.
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }
  [[nodiscard]] std::uint64_t most_staged_bytes() const { return most_staged_bytes_; }
  void open(const std::shared_ptr<TransferTotals>& account);
  void close(const std::shared_ptr<TransferTotals>& account);

  /// The buffer is dropped when the last copy of the result goes.
  SharedBuffer order(SharedBuffer buffer);
  void expect(std::span<const std::pair<BufferId, double>> times, int worker);
  bool have_arrived(std::span<const BufferId> ids);
  /// Pins the buffers if it can, and keeps `pinned` up to date. True once all have arrived.
  bool try_pin(std::span<const BufferId> ids, bool& pinned);
  void unpin(std::span<const BufferId> ids);
  /// One more pin on a pinned buffer, for as long as the result lasts, which may outlast the buffer
  /// cache.
  std::shared_ptr<void> hold(BufferId id);
  LinkModel model(int link);

  /// The next buffer to fill from a file, or from other ranks; null if none is due.
  SharedBuffer take(bool from_file);
  void complete(Buffer& buffer, std::string error = {});
  void retry_later(const Buffer& buffer);
  /// Whether `take(false)` would give anything by then.
  [[nodiscard]] bool has_fetch_by(double when) const { return has_fetch_ || next_due_ <= when; }
  [[nodiscard]] double next_due() const { return next_due_; }
  /// Notified when a file is to be read, or `next_due` has come nearer.
  EventCount& reader_event() { return reader_event_; }

  /// Memory for another rank's output, until `unstage`. Null where there is no room yet.
  std::shared_ptr<std::byte> stage(std::uint64_t bytes);
  void unstage(std::uint64_t bytes);

 private:
  void advance();
  void start(const SharedBuffer& buffer);
  void note_peak();

  std::uint64_t most_staged_bytes_;
  std::uint64_t most_bytes_;
  EventCount& event_;
  TransferHook on_transfer_;
  EventCount reader_event_;
  std::mutex mutex_;
  TransferScheduler scheduler_;
  std::unordered_map<BufferId, SharedBuffer> buffers_;
  std::deque<SharedBuffer> fetches_;
  std::deque<SharedBuffer> reads_;
  std::vector<std::shared_ptr<TransferTotals>> accounts_;
  std::uint64_t staged_bytes_ = 0;
  /// A pin has failed for want of memory since the last unpin.
  bool starved_ = false;
  std::atomic<bool> has_fetch_ = false;
  std::atomic<double> next_due_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace rivno::detail
