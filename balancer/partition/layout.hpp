// Uneven blocks, one a rank: for ranks of unlike capacity, and for a run that resembles the last.
#pragma once

#include <rivno/detail/piece.hpp>
#include <span>
#include <vector>

namespace rivno::detail {

/// A range of the split tree. The root is 0 to 1, and a split halves a range whatever the parts'
/// sizes. So ranges divide any problem without gap or overlap, even one that has changed.
struct Extent {
  /// From 0 to 0 for a path over 52 levels deep, which cannot be placed.
  static Extent of(SplitPath path);

  double from = 0;
  double to = 1;
};

struct Cost {
  Extent extent;
  double seconds = 0;
};

/// What the workers saw of a job. It travels towards rank 0 with their results.
struct CostSamples {
  /// Beyond a few thousand costs, it joins neighbours.
  void add(CostSamples more);

  std::vector<Cost> costs;
  /// 0 where no piece was long enough to be timed well.
  double worst_item_seconds = 0;
  /// In all the pieces.
  double seconds = 0;
};

/// Sums one worker's pieces into a few costs.
class CostLog {
 public:
  /// The more workers, the fewer costs from each, so that rank 0 never has many to sort.
  explicit CostLog(double all_workers);

  void add(SplitPath path, double seconds);
  std::vector<Cost> take();

 private:
  double parts_;
  double total_seconds_ = 0;
  std::vector<Cost> costs_;
};

/// The bounds of blocks, from 0 to 1. Where there are more ranks than blocks, neighbouring ranks
/// divide a block evenly. Empty leaves the initial partition to the plan.
using Layout = std::vector<double>;

Extent block_of(const Layout& layout, int rank, int ranks);

Layout layout_by_capacity(std::span<const double> capacities);

/// The layout that would have evened out these costs, or `current` if that did nearly as well. It
/// has at most 1,024 blocks.
Layout improved_layout(const Layout& current, std::vector<Cost> costs,
                       std::span<const double> capacities);

/// From left to right. It takes only the splits along the block's two edges.
std::vector<Piece> pieces_in_block(const Problem& problem, Piece root, Extent block);

}  // namespace rivno::detail
