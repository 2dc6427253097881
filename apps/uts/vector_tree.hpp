// The same tree, taken a batch of nodes at a time so that their children's hashes fill vectors.
#pragma once

#include <span>

#include "kernels/kernel.hpp"
#include "tree.hpp"

namespace uts {

class VectorTree : public Tree {
 public:
  /// `kernel` is not the portable one.
  VectorTree(const Parameters& parameters, const kernels::Kernel& kernel);

  /// Children that turn out to be leaves are counted here, and never reach the stack.
  [[nodiscard]] Counts visit_batch(std::span<const Node> nodes, rivno::Children<Node>& out) const;

 private:
  /// Pushes the children that have children, and says how many the others are.
  std::uint64_t push_inner_nodes(const ChildBatch& batch, rivno::Children<Node>& out) const;

  const kernels::Kernel* kernel_;
};

}  // namespace uts
