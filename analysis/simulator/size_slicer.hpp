// Slices of pieces that have a size: as many items as the grain allows.
#pragma once

#include "balancer/policy/grain.hpp"
#include "slicer.hpp"

namespace simulator {

class SizeSlicer : public Slicer {
 public:
  explicit SizeSlicer(const JobContext& context);

  bool begin() override;
  bool proceed() override;
  void restart() override { grain_.restart(); }

 protected:
  /// The most items to take on, now that `piece` has left the stack.
  std::uint64_t next_limit(const balancer::Piece& piece);
  /// Goes left until the piece is small enough, and leaves each right part on the stack.
  void descend(balancer::Piece& piece, std::uint64_t most_items);
  /// One such step. False where the piece does not split.
  bool go_left(balancer::Piece& piece);
  void take_on(const balancer::Piece& piece);
  /// The slice under way has ended.
  virtual void learn(std::uint64_t items, double seconds) { grain_.record(items, seconds, 0); }

 private:
  balancer::GrainControl grain_;
  std::uint64_t items_in_hand_ = 0;
};

}  // namespace simulator
