#include "rewiring.hpp"

namespace topology {

void fill_ports(Graph& graph, Random& random) {
  for (std::vector<int> open = in_order(graph.nodes()); !open.empty();) {
    const auto count = static_cast<int>(open.size());
    int& node = open[random.below(count)];
    const int first = random.below(count);
    int tried = graph.is_full(node) ? count : 0;
    while (tried < count && !graph.can_link(node, open[(first + tried) % count])) ++tried;
    if (tried < count) {
      graph.link(node, open[(first + tried) % count]);
    } else {
      node = open.back();
      open.pop_back();
    }
  }
}

Rewiring::Rewiring(Graph& graph) : graph_(graph), with_free_port_(in_order(graph.nodes())) {
  commit();
}

void Rewiring::add(int a, int b) {
  graph_.link(a, b);
  added_.emplace_back(a, b);
}

// Frees a port of `node` by unlinking `spare`. Returns false if it has a free port already.
bool Rewiring::make_room(int node, int spare) {
  if (!graph_.is_full(node)) return false;
  graph_.unlink(node, spare);
  removed_.emplace_back(node, spare);
  return true;
}

void Rewiring::join(Link link, Link spare, Random& random) {
  const int c = make_room(link.first, spare.first) ? spare.first : -1;
  const int d = make_room(link.second, spare.second) ? spare.second : -1;
  add(link.first, link.second);
  const int choices = static_cast<int>(with_free_port_.size()) + 1;
  for (const auto& [node, counterpart] : {Link{c, d}, Link{d, c}}) {
    const int first = choices > 1 ? random.below(choices) : 0;
    for (int i = first; node >= 0 && i < first + choices; ++i) {
      const int other = i % choices == 0 ? counterpart : with_free_port_[i % choices - 1];
      if (other >= 0 && graph_.can_link(node, other)) add(node, other);
    }
  }
}

void Rewiring::swap_nodes(int a, int b) {
  for (const auto& [node, counterpart] : {Link{a, b}, Link{b, a}}) {
    for (const int other : graph_.neighbours(node)) {
      if (other != counterpart && !graph_.linked(counterpart, other))
        removed_.emplace_back(node, other);
    }
  }
  for (const auto& [node, other] : removed_) graph_.unlink(node, other);
  for (const auto& [node, other] : removed_) add(node == a ? b : a, other);
}

void Rewiring::commit() {
  for (const auto& [a, b] : removed_) {
    for (const int node : {a, b}) {
      if (!graph_.is_full(node) && std::ranges::count(with_free_port_, node) == 0)
        with_free_port_.push_back(node);
    }
  }
  std::erase_if(with_free_port_, [&](int node) { return graph_.is_full(node); });
  added_.clear();
  removed_.clear();
}

void Rewiring::undo() {
  for (const auto& [a, b] : added_) graph_.unlink(a, b);
  for (const auto& [a, b] : removed_) graph_.link(a, b);
  added_.clear();
  removed_.clear();
}

}  // namespace topology
