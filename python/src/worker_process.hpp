// One Python process that computes for its rank, and the messages to and from it. The other end is
// rivno/_worker.py.
#pragma once

#include <atomic>
#include <optional>
#include <rivno/interval.hpp>
#include <set>
#include <stdexcept>

#include "blob_store.hpp"
#include "child.hpp"

namespace rivno::python {

/// A thread that waits for a worker looks at it this often. A piece that lasts longer has overrun.
inline constexpr double tick_seconds = 30e-3;

struct Frame {
  /// For a chunk of a map's inputs, its first item.
  std::int64_t first = 0;
  ByteView bytes;
};

struct Request {
  enum class Kind : std::uint8_t { set_up, call, items, forget };

  Kind kind = Kind::call;
  /// Of the map that `items` belong to.
  std::int64_t map = 0;
  Interval items{0, 1};
  std::vector<Frame> frames{};
};

struct Reply {
  /// How many of the items returned, from the first. The process may stop before the last.
  std::int64_t count = 0;
  SharedBytes results{};
  std::optional<Outcome> failure{};
  /// Negative where the process was lost outside any item.
  std::int64_t failed_item = -1;
};

/// One thread at a time. Where the process has ended, its functions throw `Lost`.
class WorkerProcess : boost::noncopyable {
 public:
  struct Lost : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit WorkerProcess(const BlobStore& blobs) : blobs_(blobs) {}

  /// It is then busy with `setup`.
  void start(const Command& command, ByteView setup);
  [[nodiscard]] bool is_running() const { return child_.has_value(); }
  [[nodiscard]] bool is_busy() const { return is_busy_; }

  void send(const Request& request);
  /// Waits for up to a tick.
  std::optional<Reply> poll();

  /// The item that is running, or was when the process ended. Negative outside items.
  [[nodiscard]] std::int64_t item() const { return shared_ ? shared_->item.load() : -1; }
  /// It replies when the running item ends.
  void ask_to_stop() { shared_->stops = 1; }

  /// It then exits as a Python program does.
  void ask_to_exit();
  [[nodiscard]] bool has_exited() const { return !child_ || child_->has_ended(); }
  void kill();

 private:
  struct Shared {
    std::atomic<std::int64_t> item;
    std::atomic<std::int64_t> stops;
  };

  void write_request(const Request& request);
  void forget_dropped_blobs();
  void give_blob();
  /// 0 after a tick in which nothing came.
  std::size_t receive_some(std::span<std::byte> room);
  SharedBytes receive_all(std::span<const std::byte>& received, std::size_t size);
  void check_transfer(ssize_t result);
  [[noreturn]] void lose();

  const BlobStore& blobs_;
  std::optional<Child> child_;
  Descriptor socket_;
  std::shared_ptr<Shared> shared_;
  bool is_busy_ = false;
  std::int64_t first_item_ = 0;
  std::optional<BlobId> wanted_blob_;
  std::set<BlobId> given_blobs_;
  std::uint64_t seen_drops_ = 0;
};

}  // namespace rivno::python
