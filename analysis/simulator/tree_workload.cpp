// A UTS tree as a workload. As in rivno-uts, the time goes into hashing a node's children.
#include <algorithm>
#include <map>

#include "uts/branching.hpp"
#include "uts/sha1.hpp"
#include "workload.hpp"

namespace simulator {
namespace {

using balancer::Opaque;
using balancer::Piece;

// The published sizes, which only set a node's cost. The other trees would take hours.
const std::map<std::string, double>& published_nodes() {
  static const std::map<std::string, double> nodes{
      {"T1", 4'130'071}, {"T2", 4'117'769},    {"T3", 4'112'897},   {"T4", 4'132'453},
      {"T5", 4'147'582}, {"T1L", 102'181'082}, {"T2L", 96'793'510}, {"T3L", 111'345'631}};
  return nodes;
}

class TreeWorkload final : public Workload {
 public:
  TreeWorkload(const uts::Parameters& parameters, double node_seconds)
      : Workload({.commutative = true}),
        branching_(parameters),
        seed_(static_cast<std::uint32_t>(parameters.r)),
        node_seconds_(node_seconds) {}

  [[nodiscard]] Piece root() const override {
    return node_of(uts::sha1<5>({0, 0, 0, 0, seed_}), 0);
  }

  [[nodiscard]] Opaque compute(const Piece& piece) const override {
    const auto& node = piece.value.as<Node>();
    return Opaque::of(Counts{1, node.children == 0 ? 1U : 0U, node.depth});
  }

  [[nodiscard]] double least_seconds(const Piece& piece) const override {
    return piece.leaf ? 0 : piece.value.as<Node>().children * node_seconds_;
  }

 private:
  struct Node {
    uts::Digest state;
    std::uint32_t depth;
    std::uint32_t children;
  };

  [[nodiscard]] Piece node_of(const uts::Digest& state, std::uint32_t depth) const {
    return {Opaque::of(Node{state, depth, branching_.children(depth, state[4] & 0x7fffffff)}), {}};
  }

  // The node itself, and then its children.
  void divide(const Piece& piece, std::vector<Piece>& parts) const override {
    const auto& node = piece.value.as<Node>();
    if (node.children == 0) return;
    charge(least_seconds(piece));
    parts.push_back({.value = Opaque::of(node), .path = {}, .leaf = true});
    const uts::Digest& s = node.state;
    for (std::uint32_t i = 0; i < node.children; ++i) {
      parts.push_back(node_of(uts::sha1<6>({s[0], s[1], s[2], s[3], s[4], i}), node.depth + 1));
    }
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    auto& sum = left.as<Counts>();
    const auto& more = right.as<Counts>();
    sum.count += more.count;
    sum.leaves += more.leaves;
    sum.depth = std::max(sum.depth, more.depth);
    return left;
  }

  uts::Branching branching_;
  std::uint32_t seed_;
  double node_seconds_;
};

}  // namespace

std::unique_ptr<Workload> tree_workload(const std::string& tree, double serial_seconds) {
  return std::make_unique<TreeWorkload>(uts::official_trees().at(tree),
                                        serial_seconds / published_nodes().at(tree));
}

std::vector<std::string> tree_names() {
  std::vector<std::string> names;
  for (const auto& [name, nodes] : published_nodes()) names.push_back(name);
  return names;
}

}  // namespace simulator
