// Synthetic traffic, and brute-force answers to check the synthesis against.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "topology/demand.hpp"

namespace networks {

using topology::Link;
using topology::Random;
using topology::uniform;

/// Senders are rows.
using Matrix = std::vector<std::vector<double>>;

inline Matrix zero_matrix(int nodes) { return {std::size_t(nodes), std::vector<double>(nodes)}; }

inline topology::Demand demand_of(const Matrix& bytes) {
  flows::Traffic traffic{int(bytes.size()), {}};
  for (int from = 0; from < traffic.nodes; ++from) {
    for (int to = 0; to < traffic.nodes; ++to) {
      if (from != to && bytes[from][to] > 0) traffic.flows.push_back({from, to, bytes[from][to]});
    }
  }
  return topology::Demand(traffic);
}

/// By the seed: even, sparse, or over many orders of magnitude.
inline Matrix random_matrix(int nodes, std::uint64_t seed) {
  Random random(seed);
  Matrix bytes = zero_matrix(nodes);
  for (auto& row : bytes) {
    for (double& cell : row) {
      cell = seed % 3 == 2 ? std::exp(12 * uniform(random)) : random.below(100);
      if (seed % 3 == 1 && random.below(3) > 0) cell = 0;
    }
  }
  return bytes;
}

inline std::vector<int> shuffled(int nodes, Random& random) {
  std::vector<int> names = topology::in_order(nodes);
  for (int i = 1; i < nodes; ++i) std::swap(names[i], names[random.below(i + 1)]);
  return names;
}

/// A torus of 64 nodes with shuffled names. A side of 64 is a ring, and one of 2 a hypercube.
inline std::vector<Link> planted_links(int side, Random& random) {
  const std::vector<int> names = shuffled(64, random);
  std::vector<Link> links;
  for (int stride = 1; stride < 64; stride *= side) {
    for (int node = 0; node < 64; ++node) {
      const int place = node / stride % side;
      const int next = node + ((place + 1) % side - place) * stride;
      links.emplace_back(std::minmax(names[node], names[next]));
    }
  }
  std::ranges::sort(links);
  links.erase(std::unique(links.begin(), links.end()), links.end());
  return links;
}

/// 1,000 bytes each way on the links, and up to `noise` more between all pairs.
inline Matrix planted_matrix(const std::vector<Link>& links, double noise, Random& random) {
  Matrix bytes = zero_matrix(64);
  for (const auto& [a, b] : links) bytes[a][b] = bytes[b][a] = 1000;
  for (auto& row : bytes) {
    for (double& cell : row) cell += noise * uniform(random);
  }
  return bytes;
}

/// Up to 64 nodes: each one's neighbours as bits.
using Bits = std::vector<std::uint64_t>;

inline Bits bits_of(int nodes, const std::vector<Link>& links) {
  Bits graph(nodes);
  for (const auto& [a, b] : links) {
    graph[a] |= 1ULL << b;
    graph[b] |= 1ULL << a;
  }
  return graph;
}

/// Among the nodes that are not `dead`. It is infinite where they are not connected.
inline double plain_cost(const Bits& graph, const Matrix& bytes, std::uint64_t dead = 0) {
  double cost = 0;
  for (int from = 0; from < std::ssize(graph); ++from) {
    std::uint64_t front = 1ULL << from & ~dead;
    std::uint64_t seen = front | dead;
    for (int hops = 0; front != 0; ++hops) {
      std::uint64_t next = 0;
      for (; front != 0; front &= front - 1) {
        cost += hops * bytes[from][std::countr_zero(front)];
        next |= graph[std::countr_zero(front)];
      }
      front = next & ~seen;
      seen |= next;
    }
    if ((dead >> from & 1) == 0 && std::popcount(seen) < std::ssize(graph)) return HUGE_VAL;
  }
  return cost;
}

/// Tries every way in which up to that many nodes can fail.
inline bool survives(const Bits& graph, const Matrix& bytes, int failures, std::uint64_t dead = 0) {
  if (std::isinf(plain_cost(graph, bytes, dead))) return false;
  for (auto node = int(std::bit_width(dead)); failures > 0 && node < std::ssize(graph); ++node) {
    if (!survives(graph, bytes, failures - 1, dead | 1ULL << node)) return false;
  }
  return true;
}

/// The least cost over all graphs; infinite where none will do.
struct Exhaustive {
  const Matrix& bytes;
  int degree;
  int tolerate;
  Bits graph = Bits(bytes.size());
  double least = HUGE_VAL;

  /// Decides the pair (a, b) and all after it.
  double search(int a = 0, int b = 1) {
    const auto has_room = [&](int node) { return std::popcount(graph[node]) < degree; };
    if (a == std::ssize(graph)) {
      const double cost = plain_cost(graph, bytes);
      if (cost < least && survives(graph, bytes, tolerate)) least = cost;
    } else if (b == std::ssize(graph)) {
      // A graph with room for another link is no better than the one that has it.
      for (int earlier = 0; earlier < a && has_room(a); ++earlier) {
        if (has_room(earlier) && (graph[a] >> earlier & 1) == 0) return least;
      }
      if (std::popcount(graph[a]) > tolerate) search(a + 1, a + 2);
    } else {
      search(a, b + 1);
      if (!has_room(a) || !has_room(b)) return least;
      for (const bool is_linked : {true, false}) {
        graph[a] ^= 1ULL << b;
        graph[b] ^= 1ULL << a;
        if (is_linked) search(a, b + 1);
      }
    }
    return least;
  }
};

}  // namespace networks
