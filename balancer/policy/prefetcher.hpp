// Prefetching for a worker's next pieces: which get buffer sets now, and when each will be
// needed. The pieces stay in the stack, where thieves can reach them.
#pragma once

#include <memory>

#include "balancer/core/work_stack.hpp"
#include "buffer_sizing.hpp"
#include "transfer_scheduler.hpp"

namespace rivno::detail {

/// The buffers for the data of one piece of the split tree, which that piece's parts share.
struct BufferSet {
  /// None where this rank holds all the data.
  std::vector<BufferId> ids;
  /// What a thief would have to fetch from this rank, or send back, for each item.
  double own_item_bytes = 0;
};

/// A worker's stack and its rank's buffers, as the prefetcher sees them.
class PrefetchSource {
 public:
  virtual ~PrefetchSource() = default;

  virtual void scan(const std::function<WorkStack::Step(Piece&)>& visit) = 0;
  /// Gives the piece a buffer set, or returns false where it should be split first.
  virtual bool pack(Piece& piece) = 0;
  virtual bool have_arrived(std::span<const BufferId> ids) = 0;
  /// When each buffer will be needed, the earliest first.
  virtual void expect(std::span<const std::pair<BufferId, double>> times) = 0;
};

class Prefetcher {
 public:
  Prefetcher(Transfer timing, PrefetchSource& source) : timing_(timing), source_(source) {}

  /// The worker holds the piece `held`, and last turned to the buffer set `in_use`; either may
  /// be null. True where the next piece would wait for its data, and a later one needs none.
  bool look(const Piece* held, const void* in_use, double now);

  /// Behind other jobs, nothing says when pieces will start, so `deferred` looks as far as `next`.
  void set_behind(bool is_behind) { is_behind_ = is_behind; }

  PaceEstimate& pace() { return pace_; }

 private:
  struct Scan {
    double now = 0;
    const void* in_use = nullptr;
    std::size_t pieces = 0;
    std::size_t buffer_sets = 0;
    double items = 0;
    const void* last = nullptr;
    /// The first piece's data has not come.
    bool waits = false;
    bool has_local = false;
  };

  WorkStack::Step visit(Piece& piece);
  void see(const Piece& piece);

  Transfer timing_;
  PrefetchSource& source_;
  bool is_behind_ = false;
  PaceEstimate pace_;
  Scan scan_;
  double looked_at_ = 0;
  std::vector<std::pair<BufferId, double>> times_;
  std::vector<std::shared_ptr<const void>> seen_;
};

}  // namespace rivno::detail
