// Traffic as the search sees it: a weight for each pair of nodes, whichever of them sends.
#pragma once

#include <span>
#include <vector>

#include "flows/traffic.hpp"
#include "graph.hpp"

namespace topology {

struct Pair {
  int low;
  int high;
  double weight;
};

struct Partner {
  int node;
  /// The index in `Demand::pairs`.
  int pair;
  double weight;
};

class Demand {
 public:
  explicit Demand(const flows::Traffic& traffic);
  /// `pairs` must be sorted by falling weight.
  Demand(int nodes, std::vector<Pair> pairs);

  [[nodiscard]] int nodes() const { return static_cast<int>(partners_.size()); }
  /// Sorted by falling weight, as `partners` is.
  [[nodiscard]] const std::vector<Pair>& pairs() const { return pairs_; }
  [[nodiscard]] std::span<const Partner> partners(int node) const { return partners_[node]; }
  [[nodiscard]] double total() const { return total_; }

  /// Only the `count` heaviest pairs.
  [[nodiscard]] Demand heaviest(std::size_t count) const;

  /// Weights are scaled by a power of two, so that neither huge nor tiny traffic leaves the range
  /// of a float. This undoes that.
  [[nodiscard]] double in_bytes(double weight) const;

 private:
  void list_partners();

  std::vector<Pair> pairs_;
  std::vector<std::vector<Partner>> partners_;
  double total_ = 0;
  int exponent_ = 0;
};

/// The length of each pair's shortest path. The graph must be connected.
std::vector<int> hops_of(const Graph& graph, const Demand& demand);

/// The sum over all pairs of weight times hops.
double cost_of(const std::vector<int>& hops, const Demand& demand);
double cost_of(const Graph& graph, const Demand& demand);

/// No graph of this degree costs less.
double least_cost(const Demand& demand, int degree);

/// Whether `cost` is no more than `bound`, but for rounding.
inline bool meets(double cost, double bound) { return cost <= bound * (1 + 1e-13); }

}  // namespace topology
