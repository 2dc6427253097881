// The midpoint rule on vectors, with a partial sum in each lane.
#pragma once

#include <concepts>
#include <cstdint>
#include <rivno/interval.hpp>

#include "functions.hpp"
#include "kernels/vectors.hpp"

namespace integrate {

template <class V, class F>
typename V::Reals integrand(typename V::Reals x) {
  if constexpr (std::same_as<F, Pi>) {
    return 4 / (1 + x * x);
  } else if constexpr (std::same_as<F, Sine>) {
    return V::sin(x);
  } else if constexpr (std::same_as<F, Root>) {
    return V::sqrt(x);
  } else {
    static_assert(std::same_as<F, Chirp>);
    return V::sin(1 / x) / (x * x);
  }
}

// One vector of sums is enough, since the division or root hides the latency of the addition.
template <class V, class F>
[[gnu::flatten]] double midpoint_sum(double step, rivno::Interval points) {
  using Reals = typename V::Reals;
  // Exact, since there are at most 2^52 points.
  Reals middles = kernels::lane_numbers<Reals>() + (static_cast<double>(points.begin) + 0.5);
  Reals sums{};
  std::int64_t i = points.begin;
  for (; points.end - i >= V::reals; i += V::reals) {
    sums += integrand<V, F>(F::from + middles * step);
    middles += V::reals;
  }
  double sum = 0;
  for (int lane = 0; lane < V::reals; ++lane) sum += sums[lane];
  if (i < points.end) {
    const Reals last = integrand<V, F>(F::from + middles * step);
    for (int lane = 0; lane < points.end - i; ++lane) sum += last[lane];
  }
  return sum;
}

}  // namespace integrate
