// For each node and radius, the set of nodes within that many hops, as a bit set. A move changes
// only the sets that hold an end of a changed link, so those of small radius are cheap to update.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph.hpp"

namespace topology {

/// 256 bits of a set, as two vectors of a width that every 64-bit processor has.
struct BitBlock {
  using Half [[gnu::vector_size(16)]] = std::uint64_t;
  static constexpr int bits = 256;

  Half low{};
  Half high{};

  BitBlock operator|(const BitBlock& other) const { return {low | other.low, high | other.high}; }
  BitBlock operator&(const BitBlock& other) const { return {low & other.low, high & other.high}; }
  BitBlock operator^(const BitBlock& other) const { return {low ^ other.low, high ^ other.high}; }
  [[nodiscard]] bool any() const { return ((low | high)[0] | (low | high)[1]) != 0; }
  [[nodiscard]] std::uint64_t word(int index) const {
    return index < 2 ? low[index] : high[index - 2];
  }
  void set(int bit) {
    // Named, since under GCC 12's sanitizers a store into `(a ? low : high)[i]` is lost.
    Half& half = bit < 128 ? low : high;
    half[bit / 64 % 2] |= std::uint64_t{1} << bit % 64;
  }
};

class Neighbourhoods {
 public:
  Neighbourhoods(const Graph& graph, int max_radius);

  [[nodiscard]] int max_radius() const { return max_radius_; }
  [[nodiscard]] int blocks() const { return blocks_; }
  [[nodiscard]] const BitBlock* within(int radius, int node) const {
    return now_[radius * graph_.nodes() + node];
  }
  /// The same set before the move. Valid only for a touched node.
  [[nodiscard]] const BitBlock* previously_within(int radius, int node) const {
    return before_[radius * graph_.nodes() + node];
  }

  /// Starts an update, for links that the graph has just gained or lost. Call `update_next_radius`
  /// once for each radius, and then `commit` or `undo`.
  void touch(const std::vector<Link>& links);
  /// Updates the sets of the next radius, starting from 1. Returns its work, in `Budget`'s units.
  double update_next_radius();
  void commit();
  void undo();

  /// The nodes whose set may have changed at the last updated radius. Each update only appends.
  [[nodiscard]] std::span<const int> touched() const { return std::span(touched_).first(count_); }
  /// The node's index in `touched`, or INT_MAX if it is not there.
  [[nodiscard]] int touched_index(int node) const { return touched_indices_[node]; }

 private:
  void touch(int node);

  const Graph& graph_;
  int max_radius_;
  int blocks_;
  std::vector<BitBlock> memory_;
  std::vector<BitBlock*> now_;
  std::vector<BitBlock*> before_;
  std::vector<int> touched_;
  int count_ = 0;
  std::vector<int> touched_indices_;
  /// How many nodes were touched at each radius so far.
  std::vector<int> counts_{0};
};

}  // namespace topology
