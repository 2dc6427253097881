// When each of a rank's transfers starts, and which buffers may hold memory: events in, orders out.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "link_model.hpp"

namespace rivno::detail {

using BufferId = std::uint64_t;

struct TransferSize {
  std::uint64_t buffer_bytes = 0;
  /// What must arrive: less where the rank has a part, and 0 for output.
  std::uint64_t moved_bytes = 0;
  /// Each link, numbered from 0, has its own estimate and its own queue.
  int link = 0;
};

class TransferScheduler {
 public:
  TransferScheduler(Transfer timing, TransferEstimate estimate, std::uint64_t most_bytes,
                    int links);

  /// A buffer takes no memory until it is expected or pinned.
  BufferId add(TransferSize transfer);
  /// A piece that needs it should start at `when`. Of several workers, the earliest counts.
  void expect(BufferId id, double when, int worker);
  /// Nobody will need it again. It is freed once it is neither pinned nor on its way.
  void drop(BufferId id);

  /// A piece wants these distinct buffers now, and they stay until unpinned. It gets all or none,
  /// so that two pieces never hold half each.
  bool pin(std::span<const BufferId> ids);
  void unpin(std::span<const BufferId> ids);

  void complete(BufferId id, double now);
  /// An owner was not in the job yet. The memory is freed, and the transfer is tried again later.
  void retry_later(BufferId id, double now);

  struct Orders {
    /// To be carried out first. A buffer that is evicted may be started again.
    std::vector<BufferId> evict;
    std::vector<BufferId> forget;
    std::vector<BufferId> start;
    /// A bounced buffer's back-off has ended.
    bool woke = false;
  };
  Orders advance(double now);
  /// Until then, `advance` orders nothing unless there is an event.
  [[nodiscard]] double next_due() const { return next_due_; }

  [[nodiscard]] bool has_arrived(BufferId id) const { return at(id).state == State::arrived; }
  /// It has bounced. Its pins should be given up meanwhile, since the owner may be waiting for an
  /// earlier job that needs the memory.
  [[nodiscard]] bool is_resting(BufferId id) const { return at(id).state == State::resting; }
  [[nodiscard]] std::uint64_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] const LinkModel& model(int link) const { return links_[link].model; }

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();
  enum class State : std::uint8_t { waiting, moving, resting, arrived };

  struct Entry {
    TransferSize transfer;
    State state = State::waiting;
    double need = never;
    int worker = 0;
    int pins = 0;
    bool dropped = false;
    /// When it started, or when its back-off ends.
    double mark = 0;
    double rest_seconds = 0;
    /// The transfers that were on its link when it started.
    int ahead = 0;
  };
  struct Link {
    LinkModel model;
    int moving = 0;
    double last_completion = 0;
    /// When it should have carried all that has been started.
    double free_at = 0;
  };

  /// A buffer that waits, after the time when it is needed.
  using Expected = std::pair<double, BufferId>;

  [[nodiscard]] const Entry& at(BufferId id) const { return entries_.at(id); }
  void tidy(BufferId id);
  void make_room(std::uint64_t bytes);
  [[nodiscard]] std::vector<double> latest_starts(std::span<const Expected> by_need) const;
  void start_ahead(std::vector<Expected> expected, double now);
  void start(BufferId id, double now);
  void leave_link(Entry& entry, double now);

  Transfer timing_;
  std::uint64_t most_bytes_;
  std::vector<Link> links_;
  std::unordered_map<BufferId, Entry> entries_;
  /// Those that wait or back off.
  std::vector<BufferId> queue_;
  Orders orders_;
  BufferId last_id_ = 0;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t pinned_bytes_ = 0;
  double next_due_ = never;
};

}  // namespace rivno::detail
