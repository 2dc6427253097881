// A graph with a fixed number of ports a node, and breadth-first search in it.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "balancer/core/random.hpp"

namespace topology {

using rivno::detail::Random;
using Link = std::pair<int, int>;

/// A uniform random number in [0, 1).
inline double uniform(Random& random) { return double(random.next() >> 11) * 0x1p-53; }

class Graph {
 public:
  Graph(int nodes, int ports) : ports_(ports), degrees_(nodes), ends_(std::size_t(nodes) * ports) {}

  [[nodiscard]] int nodes() const { return static_cast<int>(degrees_.size()); }
  [[nodiscard]] int ports() const { return ports_; }
  [[nodiscard]] bool is_full(int node) const { return degrees_[node] == ports_; }
  [[nodiscard]] std::span<const int> neighbours(int node) const {
    return {ends_.data() + node * ports_, std::size_t(degrees_[node])};
  }
  [[nodiscard]] int any_neighbour(int node, Random& random) const {
    // A multiplication, since a remainder takes several times as long.
    return ends_[node * ports_ + int((random.next() >> 32) * degrees_[node] >> 32)];
  }
  [[nodiscard]] bool linked(int a, int b) const { return std::ranges::count(neighbours(a), b) > 0; }
  [[nodiscard]] bool can_link(int a, int b) const {
    return a != b && !is_full(a) && !is_full(b) && !linked(a, b);
  }

  void link(int a, int b) {
    ends_[a * ports_ + degrees_[a]++] = b;
    ends_[b * ports_ + degrees_[b]++] = a;
  }
  void unlink(int a, int b) {
    remove_neighbour(a, b);
    remove_neighbour(b, a);
  }

  /// Sorted, with the lower end first.
  [[nodiscard]] std::vector<Link> links() const;
  /// The most links at any node.
  [[nodiscard]] int degree() const { return std::ranges::max(degrees_); }
  /// A copy in which node `i` is called `names[i]`.
  [[nodiscard]] Graph renamed(const std::vector<int>& names, int ports) const;

 private:
  void remove_neighbour(int node, int other) {
    int* const own = ends_.data() + node * ports_;
    const int last = --degrees_[node];
    std::replace(own, own + last, other, int{own[last]});
  }

  int ports_;
  std::vector<int> degrees_;
  std::vector<int> ends_;
};

/// Breadth-first search, which reuses its memory from one search to the next.
class BreadthFirstSearch {
 public:
  explicit BreadthFirstSearch(int nodes) : hops_(nodes, -1), order_(nodes + 1) {}

  /// The nearest node for which `wanted` holds, or -1.
  template <class Wanted>
  int find(const Graph& graph, int source, const Wanted& wanted) {
    for (const int node : reached()) hops_[node] = -1;
    hops_[source] = 0;
    order_[0] = source;
    int count = 1;
    int next = 0;
    for (; next < count && !wanted(order_[next]); ++next) {
      const int further = hops_[order_[next]] + 1;
      // Written without a branch, since the processor could not predict one.
      for (const int other : graph.neighbours(order_[next])) {
        const int is_new = hops_[other] < 0;
        order_[count] = other;
        count += is_new;
        hops_[other] += is_new * (further + 1);
      }
    }
    count_ = count;
    return next < count ? order_[next] : -1;
  }

  void visit_all(const Graph& graph, int source) {
    find(graph, source, [](int /*node*/) { return false; });
  }

  /// -1 for a node that was not reached.
  [[nodiscard]] int hops(int node) const { return hops_[node]; }
  /// The nodes that the last search reached, nearest first.
  [[nodiscard]] std::span<const int> reached() const { return std::span(order_).first(count_); }

 private:
  std::vector<int> hops_;
  std::vector<int> order_;
  int count_ = 0;
};

/// 0 to `count` - 1.
std::vector<int> in_order(int count);

}  // namespace topology
