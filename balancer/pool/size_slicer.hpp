// Slices of pieces that have a size: as many items as the grain allows.
#pragma once

#include "balancer/policy/grain.hpp"
#include "slicer.hpp"

namespace rivno::detail {

/// What a worker's executor takes at a time.
struct SliceLimits {
  GrainLimits grain = cpu_grain_limits;
  /// How many pieces one launch can cover.
  std::size_t batch_pieces = 1;
  /// The job's items over the weight of its workers.
  double items_a_thread = 0;
};

/// The host calls `next`, and then `begin` and `end` around computing the batch.
class SizeSlicer : public Slicer {
 public:
  SizeSlicer(Pool& pool, int worker, Host& host, const SliceLimits& limits);

  void restart() override;
  /// Fills the batch. False when there is nothing to do; with true it may also stay empty.
  virtual bool next();
  void begin() { pool_.note_pace(worker_, grain_.last_item_seconds(), host_.now()); }
  /// `merge_seconds` are among the `seconds`.
  virtual void end(double seconds, double merge_seconds);

  /// Before `end`: the host has left this right part of the batch undone.
  void put_back(Piece rest);
  /// Once the batch has been folded: hands over the worker's results, and gives what is left of its
  /// stack.
  Loan withdraw();

  /// Those of the last batch.
  [[nodiscard]] std::uint64_t items() const { return items_; }
  GrainControl& grain() { return grain_; }

 protected:
  /// Once it holds a piece: sets how many items to take on.
  void set_limit() { limit_ = grain_.limit(pool_.fair_items(worker_, items_left_)); }
  /// Makes a batch of it.
  void take(Piece piece);

  std::uint64_t limit_ = 1;

 private:
  SliceLimits limits_;
  GrainControl grain_;
  std::uint64_t items_ = 0;
  double rows_handed_at_ = 0;
};

}  // namespace rivno::detail
