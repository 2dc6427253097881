#include "annealing.hpp"

#include <limits>
#include <optional>
#include <tuple>

#include "connectivity.hpp"
#include "rewiring.hpp"

namespace topology {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();

// On so few nodes a move is cheap to evaluate exactly, and the optimum is within reach.
bool is_tiny(const Graph& graph) { return graph.nodes() <= 24; }

// The least limit for which the hops beyond it are a negligible part of the cost.
int hop_limit_for(const std::vector<int>& hops, const Demand& demand, double cost) {
  constexpr int furthest = 24;
  std::vector<double> weights(furthest + 1);
  for (std::size_t i = 0; i < hops.size(); ++i) {
    weights[std::min(hops[i], furthest)] += demand.pairs()[i].weight;
  }
  int hop_limit = furthest;
  for (double beyond = 0, unseen = 0; hop_limit > 2; --hop_limit) {
    beyond += weights[hop_limit];
    unseen += beyond;
    if (unseen > 2e-3 * cost) break;
  }
  return hop_limit;
}

}  // namespace

class Annealing::Walk {
 public:
  Walk(Annealing& owner, Graph start, const Stage& stage)
      : owner_(owner),
        random_(owner.random_),
        stage_(stage),
        graph_(std::move(start)),
        best_(graph_),
        rewiring_(graph_),
        connectivity_(graph_, owner.paths_) {}

  Graph run(TemperatureSchedule schedule) {
    const double bound = least_cost(owner_.demand_, graph_.ports());
    recompute_cost();
    typical_change_ = sample_typical_change();
    const double recompute_interval =
        is_tiny(graph_) ? 0.5 : std::max(0.04, 20 * recompute_work_ / stage_.left());
    double next_recompute = recompute_interval;
    while (!stage_.is_over() && !meets(cost_, bound)) {
      if (stage_.progress() > next_recompute) {
        next_recompute += recompute_interval;
        recompute_cost();
      }
      const double temperature = typical_change_ * schedule.at(stage_.progress());
      for (int i = 0; i < 16; ++i) step(draw_threshold(temperature, random_));
    }
    recompute_cost();
    return best_;
  }

 private:
  // The running cost ignores hops beyond the limit, so it drifts. Only exact costs, which are
  // computed here, choose the best graph.
  void recompute_cost() {
    const Demand& demand = owner_.demand_;
    const std::vector<int> hops = hops_of(graph_, demand);
    cost_ = cost_of(hops, demand);
    offer(graph_, cost_);
    if (lowest_) offer(*lowest_, cost_of(*lowest_, demand));
    lowest_.reset();
    lowest_cost_ = best_cost_;
    const int hop_limit = hop_limit_for(hops, demand, cost_) + (is_tiny(graph_) ? 2 : 0);
    neighbourhoods_.emplace(graph_, owner_.evaluator_->radius_for(hop_limit));
    owner_.evaluator_->reset(hops, neighbourhoods_->max_radius());
    if (std::ssize(predictors_) != neighbourhoods_->max_radius())
      predictors_.assign(neighbourhoods_->max_radius(), {});
    recompute_work_ =
        2.0 * graph_.nodes() * graph_.nodes() * graph_.ports() + 15.0 * double(hops.size());
    stage_.spend(recompute_work_);
  }

  void offer(const Graph& graph, double cost) {
    if (cost >= best_cost_) return;
    best_ = graph;
    best_cost_ = cost;
  }

  double sample_typical_change() {
    double sum = 0;
    int count = 0;
    for (const Stage probe = stage_.part(0.05); count < 500 && (count < 8 || !probe.is_over());
         ++count) {
      propose();
      sum += std::abs(evaluate(no_limit));
      undo();
    }
    return sum / count;
  }

  int random_walk(int node, int steps) {
    for (; steps > 0; --steps) node = graph_.any_neighbour(node, random_);
    return node;
  }

  // Picks the neighbour of `a` and of `b` to unlink. Of a few random choices, it takes the two that
  // have least traffic with `a` and `b`, and most with each other.
  Link neighbours_to_unlink(int a, int b) {
    const auto weight = [&](int from, int to) {
      return owner_.weights_[from * graph_.nodes() + to];
    };
    Link best;
    float least = HUGE_VALF;
    for (int tries = 1 + random_.below(std::min(2 * graph_.ports(), 16)); tries > 0; --tries) {
      const Link next{random_walk(a, 1), random_walk(b, 1)};
      const float loss =
          weight(a, next.first) + weight(b, next.second) - weight(next.first, next.second);
      stage_.spend(12);
      if (loss < least) std::tie(best, least) = std::pair(next, loss);
    }
    return best;
  }

  // Makes a random move. Most moves link the nodes of a heavy pair, or their neighbours, or link
  // two nodes that are a few hops apart.
  void propose() {
    const int kind = random_.below(100);
    int a = random_.below(graph_.nodes());
    int b = 0;
    if (kind < 45) {
      std::tie(a, b) = owner_.candidate_links_[random_.below(int(owner_.candidate_links_.size()))];
      if (random_.below(2) == 0) std::swap(a, b);
      if (random_.below(100) < 50) a = random_walk(a, 1);
      if (random_.below(100) < 15) b = random_walk(b, 1);
    } else {
      b = kind < 95 ? random_walk(a, 2 + random_.below(2)) : random_.below(graph_.nodes());
    }
    stage_.spend(50);
    if (a == b) return;
    if (random_.below(100) < 5) {
      rewiring_.swap_nodes(a, b);
    } else if (!graph_.linked(a, b)) {
      rewiring_.join({a, b}, neighbours_to_unlink(a, b), random_);
    }
  }

  // The move's change in cost, or `no_limit` as soon as that is unlikely to be within `allowed`.
  double evaluate(double allowed) {
    neighbourhoods_->touch(rewiring_.added());
    neighbourhoods_->touch(rewiring_.removed());
    deltas_.clear();
    for (const MovePredictor& predictor : predictors_) {
      stage_.spend(60 + neighbourhoods_->update_next_radius());
      deltas_.push_back(
          owner_.evaluator_->evaluate(*neighbourhoods_, int(deltas_.size()) + 1, stage_));
      if (&predictor != &predictors_.back() &&
          predictor.optimistic_change(deltas_.back(), typical_change_) > allowed)
        return no_limit;
    }
    return deltas_.back().change;
  }

  void step(double allowed) {
    propose();
    if (rewiring_.added().empty()) return;
    // A random sample of moves is evaluated in full, however bad they look, to train the
    // predictors.
    const bool in_full =
        is_tiny(graph_) || random_.below(predictors_.front().needs_samples() ? 16 : 512) == 0;
    const double change = evaluate(in_full ? no_limit : allowed);
    if (change == no_limit) return undo();
    for (std::size_t i = 0; in_full && i < deltas_.size(); ++i)
      predictors_[i].train(deltas_[i], typical_change_, change);
    if (change > allowed || !is_still_tolerant()) return undo();
    rewiring_.commit();
    neighbourhoods_->commit();
    owner_.evaluator_->commit();
    cost_ += change;
    if (cost_ < lowest_cost_) {
      lowest_ = graph_;
      lowest_cost_ = cost_;
      stage_.spend(0.1 * graph_.nodes() * graph_.ports());
    }
  }

  bool is_still_tolerant() {
    const bool holds = std::ranges::all_of(rewiring_.removed(), [&](const Link& link) {
      return connectivity_.holds_between(link.first, link.second);
    });
    stage_.spend(connectivity_.take_work());
    return holds;
  }

  void undo() {
    rewiring_.undo();
    neighbourhoods_->undo();
  }

  Annealing& owner_;
  Random& random_;
  const Stage& stage_;
  Graph graph_;
  double cost_ = 0;
  Graph best_;
  double best_cost_ = no_limit;
  /// The graph with the lowest running cost since `recompute_cost`, if that is below `best_cost_`.
  std::optional<Graph> lowest_;
  double lowest_cost_ = no_limit;
  double recompute_work_ = 0;
  /// The mean absolute change in cost of a random move.
  double typical_change_ = 0;
  Rewiring rewiring_;
  Connectivity connectivity_;
  std::optional<Neighbourhoods> neighbourhoods_;
  // For each radius from 1.
  std::vector<MovePredictor>& predictors_ = owner_.predictors_;
  std::vector<CostDelta> deltas_;
};

Annealing::Annealing(const Demand& demand, int paths, Random& random)
    : demand_(demand),
      paths_(paths),
      random_(random),
      evaluator_(demand.pairs().size() <= sparse_pairs(demand) ? sparse_evaluator(demand)
                                                               : dense_evaluator(demand)),
      weights_(std::size_t(demand.nodes()) * demand.nodes()) {
  for (const auto& [low, high, weight] : demand.pairs()) {
    weights_[low * demand.nodes() + high] = weights_[high * demand.nodes() + low] = float(weight);
  }
  const auto heavy =
      std::span(demand.pairs()).first(std::min(demand.pairs().size(), sparse_pairs(demand)));
  double sum = 0;
  for (const Pair& pair : heavy) sum += std::sqrt(pair.weight);
  const double stride = sum / (32 * demand.nodes());
  double credit = stride / 2;
  for (const Pair& pair : heavy) {
    for (credit += std::sqrt(pair.weight); credit >= stride; credit -= stride) {
      candidate_links_.emplace_back(pair.low, pair.high);
    }
  }
}

Graph Annealing::run(Graph start, TemperatureSchedule schedule, const Stage& stage) {
  return Walk(*this, std::move(start), stage).run(schedule);
}

}  // namespace topology
