#include "bisection.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

namespace place {
namespace {

/// One Fiduccia-Mattheyses pass. Each vertex moves at most once, in order of gain and even at a
/// loss. The moves after the best state are then undone.
class RefinementPass {
 public:
  RefinementPass(const Graph& graph, Capacities capacity, Labels& sides)
      : graph_(graph),
        capacity_(capacity),
        sides_(sides),
        gains_(graph.size()),
        stamps_(graph.size()),
        heaviest_(*std::ranges::max_element(graph.weights)) {
    for (int vertex = 0; vertex < graph.size(); ++vertex) {
      loads_[sides[vertex]] += graph.weights[vertex];
      for (const Edge& edge : graph.edges[vertex]) {
        gains_[vertex] += sides[edge.to] == sides[vertex] ? -edge.bytes : edge.bytes;
        rounding_error_ += 1e-13 * edge.bytes;
      }
      enqueue(vertex);
    }
  }

  /// Whether it found a better state.
  bool run() {
    const std::size_t max_without_gain = std::clamp(graph_.size() / 4, 12, 120);
    std::vector<int> moves_since_best;
    int least_excess = excess();
    double gained = 0;
    bool is_better = false;
    for (int vertex = next(); vertex >= 0 && moves_since_best.size() < max_without_gain;
         vertex = next()) {
      gained += gains_[vertex];
      move(vertex);
      moves_since_best.push_back(vertex);
      if (excess() < least_excess || (excess() == least_excess && gained > rounding_error_)) {
        least_excess = excess();
        gained = 0;
        moves_since_best.clear();
        is_better = true;
      }
    }
    for (const int vertex : moves_since_best) sides_[vertex] ^= 1;
    return is_better;
  }

 private:
  /// Gain, time stamp and vertex. Among equal gains the latest goes first, which keeps moves local.
  using QueueEntry = std::tuple<double, int, int>;
  static constexpr int moved = -1;

  /// The load over capacity. Coarse vertices cannot always fill a side exactly, so it allows slack.
  [[nodiscard]] int excess() const {
    return std::max(0,
                    std::max(loads_[0] - capacity_[0], loads_[1] - capacity_[1]) - (heaviest_ - 1));
  }

  void enqueue(int vertex) {
    stamps_[vertex] = ++clock_;
    queues_[sides_[vertex]].emplace(gains_[vertex], clock_, vertex);
  }

  int next() {
    const QueueEntry* best = nullptr;
    for (const int side : {0, 1}) {
      auto& queue = queues_[side];
      while (!queue.empty() && stamps_[std::get<2>(queue.top())] != std::get<1>(queue.top())) {
        queue.pop();
      }
      const bool may_move = loads_[1 - side] < capacity_[1 - side] + heaviest_;
      if (may_move && !queue.empty() && (best == nullptr || queue.top() > *best)) {
        best = &queue.top();
      }
    }
    return best != nullptr ? std::get<2>(*best) : -1;
  }

  void move(int vertex) {
    stamps_[vertex] = moved;
    loads_[sides_[vertex]] -= graph_.weights[vertex];
    sides_[vertex] ^= 1;
    loads_[sides_[vertex]] += graph_.weights[vertex];
    for (const Edge& edge : graph_.edges[vertex]) {
      if (stamps_[edge.to] == moved) continue;
      gains_[edge.to] += sides_[edge.to] == sides_[vertex] ? -2 * edge.bytes : 2 * edge.bytes;
      enqueue(edge.to);
    }
  }

  const Graph& graph_;
  Capacities capacity_;
  Labels& sides_;
  std::vector<double> gains_;
  std::vector<int> stamps_;
  int heaviest_;
  std::array<int, 2> loads_{};
  std::array<std::priority_queue<QueueEntry>, 2> queues_;
  int clock_ = 0;
  /// A gain below this may be rounding error, and accepting it could loop for ever.
  double rounding_error_ = 0;
};

/// Heavy-edge matching: pairs each vertex with the unmatched neighbour that it talks to most.
/// Returns the number of coarse vertices.
int match(const Graph& graph, int most_weight, std::mt19937_64& random, Labels& coarse_vertex) {
  std::vector<int> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  coarse_vertex.assign(graph.size(), -1);
  int count = 0;
  for (const int vertex : order) {
    if (coarse_vertex[vertex] >= 0) continue;
    int mate = vertex;
    double best = 0;
    double strongest = 0;
    for (const Edge& edge : graph.edges[vertex]) {
      const double rating = edge.bytes / graph.weights[edge.to];
      strongest = std::max(strongest, rating);
      const bool fits = graph.weights[vertex] + graph.weights[edge.to] <= most_weight;
      if (coarse_vertex[edge.to] >= 0 || !fits || rating <= best) continue;
      mate = edge.to;
      best = rating;
    }
    // A light edge may join ranks that belong apart.
    if (best < strongest / 8) mate = vertex;
    coarse_vertex[vertex] = coarse_vertex[mate] = count++;
  }
  return count;
}

/// Starts with one random vertex on a side. That side grows, since `improve` first relieves the
/// side that is over its capacity.
Labels initial_bisection(const Graph& graph, Capacities capacity, std::mt19937_64& random) {
  Labels best;
  for (int attempt = 0; attempt < 4; ++attempt) {
    Labels sides(graph.size(), attempt % 2);
    sides[random() % sides.size()] ^= 1;
    improve(graph, capacity, sides);
    if (best.empty() || cut_of(graph, sides) < cut_of(graph, best)) best = sides;
  }
  return best;
}

}  // namespace

void improve(const Graph& graph, Capacities capacity, Labels& sides) {
  while (graph.size() > 0 && RefinementPass(graph, capacity, sides).run()) {
  }
}

Labels bisect(const Graph& graph, Capacities capacity, std::mt19937_64& random) {
  if (graph.size() == 0) return {};
  Labels coarse_vertex;
  const int count = match(graph, std::min(capacity[0], capacity[1]) / 4, random, coarse_vertex);
  if (graph.size() <= 16 || count > 0.9 * graph.size())
    return initial_bisection(graph, capacity, random);
  const Labels coarse = bisect(contracted(graph, coarse_vertex, count), capacity, random);
  Labels sides(graph.size());
  for (int vertex = 0; vertex < graph.size(); ++vertex)
    sides[vertex] = coarse[coarse_vertex[vertex]];
  improve(graph, capacity, sides);
  return sides;
}

}  // namespace place
