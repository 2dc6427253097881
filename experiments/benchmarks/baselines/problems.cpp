#include "problems.hpp"

#include <algorithm>
#include <vector>

#include "integrate/functions.hpp"
#include "mandelbrot/pixels.hpp"
#include "queens/queens.hpp"
#include "transport/slab.hpp"
#include "uts/vector_tree.hpp"

namespace baselines {
namespace {

uts::Counts count_singly(const uts::Tree& tree) {
  std::vector<uts::Node> stack{tree.root()};
  rivno::Children<uts::Node> children(stack);
  uts::Counts counts;
  while (!stack.empty()) {
    const uts::Node node = stack.back();
    stack.pop_back();
    tree.children(node, children);
    counts = uts::Tree::merge(counts, uts::Tree::value(node));
  }
  return counts;
}

uts::Counts count_in_batches(const uts::VectorTree& tree) {
  std::vector<uts::Node> stack{tree.root()};
  std::vector<uts::Node> batch;
  rivno::Children<uts::Node> children(stack);
  uts::Counts counts;
  while (!stack.empty()) {
    const std::size_t kept = stack.size() - std::min(stack.size(), rivno::most_batch_nodes);
    batch.assign(stack.begin() + static_cast<std::ptrdiff_t>(kept), stack.end());
    stack.resize(kept);
    counts = uts::Tree::merge(counts, tree.visit_batch(batch, children));
  }
  return counts;
}

}  // namespace

Sum mandelbrot_sum(std::int64_t size, std::int64_t iterations, const kernels::Kernel& kernel) {
  const mandelbrot::Pixels image{{size, static_cast<std::uint32_t>(iterations)}, &kernel};
  const auto width = static_cast<std::int64_t>(kernel.pixels_at_once);
  const std::int64_t pixels = size * size;
  return {(pixels + width - 1) / width, [=](rivno::Interval items) {
            const rivno::Interval piece{std::min(items.begin * width, pixels),
                                        std::min(items.end * width, pixels)};
            return static_cast<double>(image.compute(piece));
          }};
}

Sum midpoint_sum(std::int64_t steps, const kernels::Kernel& kernel) {
  const integrate::Midpoint<integrate::Pi> rule{1 / static_cast<double>(steps), &kernel};
  return {steps, [=](rivno::Interval points) { return rule.step * rule.compute(points); }};
}

Sum queens_sum(int n) {
  const queens::Tree tree{n};
  std::vector<queens::Board> boards{{}};
  for (int row = 0; row < 4 && !tree.is_leaf(boards.front()); ++row) {
    std::vector<queens::Board> longer;
    for (const queens::Board& board : boards) {
      for (int i = 0; i < tree.child_count(board); ++i) longer.push_back(tree.child(board, i));
    }
    boards = std::move(longer);
  }
  const std::int64_t count = std::ssize(boards);
  return {count, [tree, boards = std::move(boards)](rivno::Interval items) {
            std::uint64_t solutions = 0;
            for (std::int64_t i = items.begin; i < items.end; ++i) {
              solutions += boards[i].weight * tree.completions(boards[i]);
            }
            return static_cast<double>(solutions);
          }};
}

uts::Counts count_tree(const uts::Parameters& parameters, const kernels::Kernel& kernel) {
  return kernel.hash_children == nullptr ? count_singly(uts::Tree(parameters))
                                         : count_in_batches(uts::VectorTree(parameters, kernel));
}

std::uint64_t count_transmitted(rivno::Interval particles, std::size_t bins) {
  const transport::Slab slab{5, 0.9, 1, bins};
  std::vector<std::uint64_t> counts(slab.layers + 2);
  for (std::int64_t i = particles.begin; i < particles.end; ++i) {
    slab(i, {counts.data(), counts.size()});
  }
  return counts[slab.transmitted()];
}

}  // namespace baselines
