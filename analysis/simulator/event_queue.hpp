// When each rank is next due, and which is due first. Ties go to the lower rank.
#pragma once

#include <bit>
#include <limits>
#include <vector>

namespace simulator {

/// A tournament tree, since nearly every event moves an entry, which a standard heap cannot do.
class EventQueue {
 public:
  struct Entry {
    double time = std::numeric_limits<double>::infinity();
    int rank = 0;
  };

  explicit EventQueue(int ranks) : tree_(2 * std::bit_ceil(static_cast<std::size_t>(ranks))) {}

  [[nodiscard]] Entry first() const { return tree_[1]; }

  void set(int rank, double time) {
    std::size_t node = tree_.size() / 2 + rank;
    tree_[node] = {time, rank};
    for (node /= 2; node > 0; node /= 2) {
      tree_[node] = tree_[2 * node + (tree_[2 * node + 1].time < tree_[2 * node].time ? 1 : 0)];
    }
  }

 private:
  std::vector<Entry> tree_;
};

}  // namespace simulator
