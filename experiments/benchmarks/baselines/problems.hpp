// The programs' problems as plain sums over items, on the very kernels that the programs use.
#pragma once

#include <cstdint>
#include <functional>
#include <rivno/interval.hpp>

#include "kernels/kernel.hpp"
#include "uts/tree.hpp"

namespace baselines {

/// Counts are exact in a double up to 2^53, which takes weeks to reach.
struct Sum {
  std::int64_t items;
  std::function<double(rivno::Interval)> over;
};

/// An item is as many pixels as the kernel iterates at once, so no method wastes lanes.
Sum mandelbrot_sum(std::int64_t size, std::int64_t iterations, const kernels::Kernel& kernel);

/// The integral of 4 / (1 + x^2).
Sum midpoint_sum(std::int64_t steps, const kernels::Kernel& kernel);

/// An item is a board with its first four rows filled.
Sum queens_sum(int n);

uts::Counts count_tree(const uts::Parameters& parameters, const kernels::Kernel& kernel);

/// With rivno-transport's default slab.
std::uint64_t count_transmitted(rivno::Interval particles, std::size_t bins);

}  // namespace baselines
