// What a batch of UTS nodes needs besides the hashes, which is the same for every vector width.
#include "vector_tree.hpp"

#include "child_batch.hpp"

namespace uts {

VectorTree::VectorTree(const Parameters& parameters, const kernels::Kernel& kernel)
    : Tree(parameters), kernel_(&kernel) {
  // In an endless tree every node of a batch leaves its surplus of children on the stack at each
  // level, so the same memory lasts for fewer levels.
  const auto m = static_cast<double>(parameters.m);
  const double growth = rivno::most_batch_nodes * (parameters.q * m - 1);
  if (growth > m) {
    depth_limit_ = static_cast<std::int64_t>(static_cast<double>(depth_limit_) * m / growth);
  }
}

Counts VectorTree::visit_batch(std::span<const Node> nodes, rivno::Children<Node>& out) const {
  Counts counts;
  std::uint64_t children_depth = 0;
  for (const Node& node : nodes) {
    counts = merge(counts, value(node));
    children_depth = std::max<std::uint64_t>(children_depth, node.depth + (node.children > 0));
  }
  check_depth(static_cast<std::int64_t>(counts.depth));
  counts.depth = children_depth;

  ChildBatch batch;
  while (!nodes.empty()) {
    std::size_t taken = 1;
    // Only a binomial tree's root can have so many.
    if (nodes.front().children > ChildBatch::capacity) {
      children(nodes.front(), out);
    } else {
      taken = kernel_->hash_children(nodes, batch);
      const std::uint64_t leaves = push_inner_nodes(batch, out);
      counts.nodes += leaves;
      counts.leaves += leaves;
    }
    nodes = nodes.subspan(taken);
  }
  return counts;
}

std::uint64_t VectorTree::push_inner_nodes(const ChildBatch& batch,
                                           rivno::Children<Node>& out) const {
  // Which children are leaves is random, and a branch on it would cost as much as the hash.
  const auto& s = batch.state;
  ChildBatch::Column likely;
  for (std::size_t i = 0; i < batch.size; ++i) {
    likely[i] = branching_.may_have_children(batch.depth[i], s[4][i] & 0x7fffffff);
  }
  ChildBatch::Column places;
  std::size_t count = 0;
  for (std::uint32_t i = 0; i < batch.size; ++i) {
    places[count] = i;
    count += likely[i];
  }

  std::uint64_t leaves = batch.size;
  for (const std::uint32_t i : std::span(places).first(count)) {
    const Node child = make({s[0][i], s[1][i], s[2][i], s[3][i], s[4][i]}, batch.depth[i]);
    if (child.children == 0) continue;
    out.push(child);
    --leaves;
  }
  return leaves;
}

}  // namespace uts
