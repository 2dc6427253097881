#include "connectivity.hpp"

namespace topology {

Connectivity::Connectivity(const Graph& graph, int paths)
    : graph_(graph),
      paths_(paths),
      before_(graph.nodes(), -1),
      came_from_(2 * std::size_t(graph.nodes()), -1),
      is_goal_neighbour_(graph.nodes()) {}

// Searches breadth-first for one more path, which may reroute earlier ones, as in maximum flow.
// Returns the state at its goal, or -1.
template <class IsGoal>
int Connectivity::find_augmenting_path(int source, const IsGoal& is_goal) {
  for (const int state : queue_) came_from_[state] = -1;
  queue_.clear();
  const auto visit = [&](int state, int from) {
    if (came_from_[state] >= 0) return;
    came_from_[state] = from;
    queue_.push_back(state);
  };
  visit(2 * source + 1, 2 * source + 1);
  for (std::size_t next = 0; next < queue_.size(); ++next) {  // NOLINT(modernize-loop-convert)
    const int state = queue_[next];
    const int node = state / 2;
    if (state % 2 == 0) {
      visit(2 * (before_[node] < 0 ? node : before_[node]) + 1, state);
      continue;
    }
    work_ += 8 + 4 * graph_.ports();
    if (before_[node] >= 0) visit(2 * node, state);
    for (const int other : graph_.neighbours(node)) {
      visit(2 * other, state);
      if (before_[other] < 0 && is_goal(other)) return 2 * other;
    }
  }
  return -1;
}

// Whether `paths_` node-disjoint paths lead from `source` to that many different goals.
template <class IsGoal>
bool Connectivity::has_disjoint_paths(int source, const IsGoal& is_goal) {
  for (const int node : used_) before_[node] = -1;
  used_.clear();
  for (int path = 0; path < paths_; ++path) {
    int state = find_augmenting_path(source, is_goal);
    if (state < 0) return false;
    for (; state != came_from_[state]; state = came_from_[state]) {
      if (state % 2 == 1) continue;
      const int node = state / 2;
      const int from = came_from_[state] / 2;
      before_[node] = from == node ? -1 : from;
      used_.push_back(node);
    }
  }
  return true;
}

bool Connectivity::holds_between(int a, int b) {
  if (graph_.linked(a, b)) return true;
  for (const int node : graph_.neighbours(b)) is_goal_neighbour_[node] = 1;
  const bool enough =
      has_disjoint_paths(a, [&](int node) { return is_goal_neighbour_[node] != 0; });
  for (const int node : graph_.neighbours(b)) is_goal_neighbour_[node] = 0;
  return enough;
}

// Even's method: the first few nodes are tested in pairs, and each later one against all before it.
bool Connectivity::holds_at(int node) {
  if (node >= paths_) return has_disjoint_paths(node, [node](int other) { return other < node; });
  for (int other = 0; other < node; ++other) {
    if (!holds_between(node, other)) return false;
  }
  return true;
}

bool Connectivity::holds() {
  for (int node = 0; node < graph_.nodes(); ++node) {
    if (!holds_at(node)) return false;
  }
  return true;
}

Link Connectivity::across_the_cut(Random& random) const {
  std::vector<int> near;
  std::vector<int> far;
  for (int node = 0; node < graph_.nodes(); ++node) {
    if (came_from_[2 * node + 1] >= 0) {
      near.push_back(node);
    } else if (came_from_[2 * node] < 0) {
      far.push_back(node);
    }
  }
  return {near[random.below(int(near.size()))], far[random.below(int(far.size()))]};
}

}  // namespace topology
