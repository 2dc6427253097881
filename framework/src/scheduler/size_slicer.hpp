// Slices of pieces that have a size: as many items as the grain allows.
#pragma once

#include "balancer/partition/layout.hpp"
#include "slicer.hpp"

namespace rivno::detail {

class SizeSlicer : public Slicer {
 public:
  SizeSlicer(const JobContext& context, int worker, WorkerDevice device);

  bool slice() override;
  void restart() override;
  [[nodiscard]] double worst_item_seconds() const override { return grain_.worst_item_seconds(); }

 protected:
  /// The most items to take on, with a piece in hand.
  std::uint64_t next_limit();
  /// Computes the piece, and returns the seconds that it took.
  double take_on(Piece piece, std::uint64_t limit);
  /// Leaves the stack to the other workers.
  void give_up();

 private:
  double compute_whole();
  double compute_leaves();
  void hand_over_rows();
  CostSamples take_cost_samples() override;

  GrainLimits limits_;
  GrainControl grain_;
  CostLog costs_;
  std::size_t batch_pieces_;
  double rows_handed_at_ = 0;
};

}  // namespace rivno::detail
