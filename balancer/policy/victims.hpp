// Which ranks are near one another.
#pragma once

#include <vector>

#include "balancer/core/random.hpp"
#include "strategies.hpp"

namespace rivno::detail {

/// A rank's domain at each level, the widest first: for example group, host, NUMA domain.
using Address = std::vector<int>;

/// The addresses for a declared hierarchy such as {4, 8, 16}, whose last number counts ranks.
std::vector<Address> declared_addresses(const std::vector<int>& hierarchy);

/// For each rank, those that it is linked to. A link is listed at both its ends.
using Links = std::vector<std::vector<int>>;

/// The ranks that links lead to from `rank`, depth first and beginning with itself.
std::vector<int> tour(const Links& links, int rank);

/// All ranks' addresses, in the order in which near ranks are neighbours.
struct AddressOrder {
  explicit AddressOrder(std::vector<Address> addresses);

  std::vector<Address> sorted;
  /// The rank of each. Empty where that is rank order, as it is under most launchers.
  std::vector<int> ranks;
};

/// The other ranks as one rank sees them: in rings, the nearest first.
class VictimSelector {
 public:
  VictimSelector(const AddressOrder& order, int rank);

  /// One ring that holds every other rank.
  static VictimSelector flat(int ranks, int rank);

  /// One ring of just these ranks, which include `rank`.
  static VictimSelector among(const std::vector<int>& ranks, int rank);

  /// Rings by hops in a connected graph. Each but the last at least trebles the ranks in reach.
  static VictimSelector along(const Links& links, int rank);

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int rings() const { return static_cast<int>(bounds_.size()) - 1; }
  int pick(int ring, Random& random) const;
  [[nodiscard]] bool is_in_widest_ring(int rank) const;
  /// The next rank in address order, round and round.
  [[nodiscard]] int after(int rank) const;

  /// This rank's edges in a hypercube laid over the ranks in address order, the nearest first. Of
  /// those that reach the widest ring, it has only a share. In a graph they follow its links
  /// instead.
  [[nodiscard]] const std::vector<int>& lifelines() const { return lifelines_; }

 private:
  struct Bounds {
    int begin;
    int end;
  };

  VictimSelector() = default;

  /// Does nothing unless it holds more ranks than the last one.
  void add_ring(Bounds wider);
  void add_lifelines(int place);

  [[nodiscard]] int place_of(int rank) const;
  [[nodiscard]] int at(int place) const { return order_.empty() ? place : order_[place]; }

  int ranks_ = 0;
  /// The ranks in address order, or by their distance in a graph. Empty where that is rank order.
  std::vector<int> order_;
  /// Nested ranges of that order, from this rank alone to all. A ring lies between two of them.
  std::vector<Bounds> bounds_;
  std::vector<int> lifelines_;
};

/// The tree, rooted at rank 0, that carries a job's outcome down and its records up.
struct SpanningTree {
  SpanningTree(int rank, int ranks);

  /// -1 for rank 0.
  int parent;
  std::vector<int> children;
  /// The ranks of its subtree, itself among them.
  int size = 1;
};

/// A rank's place among the others, which outlives its jobs.
struct RankTopology {
  /// `links` may be empty.
  RankTopology(Balance balance, const AddressOrder& addresses, const Links& links, int own_rank);

  int rank;
  VictimSelector victims;
  SpanningTree tree;
};

}  // namespace rivno::detail
