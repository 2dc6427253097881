#include "profile.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace synthetic {
namespace {

// A uniform number strictly between 0 and 1. It uses the engine alone, since the standard
// distributions give different numbers in different libraries.
double open_uniform(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11 | 1) * 0x1p-53;
}

}  // namespace

Profile::Profile(const Spread& spread, std::int64_t items, double mean_seconds) : items_(items) {
  if (items == 0) return;
  const std::int64_t costly = (items - 1) / 100 + 1;
  if (spread.shape == "cubic") {
    form_ = Form::cubic;
  } else if (spread.shape == "spike") {
    form_ = Form::bursts;
    bursts_.push_back({items - costly, costly});
  } else if (spread.shape == "scattered") {
    form_ = Form::bursts;
    scatter(costly, spread.seed);
  } else if (spread.shape != "flat") {
    form_ = Form::drawn;
    draw(spread);
  }
  unit_seconds_ = mean_seconds * static_cast<double>(items) / weight_before(items);
}

void Profile::scatter(std::int64_t costly, std::uint64_t seed) {
  constexpr std::int64_t places = 20;
  std::mt19937_64 random(seed);
  // Each burst's position is drawn among the items that cost nothing, so bursts cannot overlap.
  std::vector<std::int64_t> free_before(places);
  for (std::int64_t& count : free_before) {
    count = static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(items_ - costly + 1));
  }
  std::ranges::sort(free_before);
  for (std::int64_t place = 0; place < places; ++place) {
    const std::int64_t before = costly * place / places;
    bursts_.push_back({free_before[place] + before, costly * (place + 1) / places - before});
  }
}

void Profile::draw(const Spread& spread) {
  constexpr std::int64_t period = 1 << 20;
  const bool pareto = spread.shape == "pareto";
  std::mt19937_64 random(spread.seed);
  std::vector<double> weights(std::min(items_, period));
  for (double& weight : weights) {
    const double exponential = -std::log(open_uniform(random));
    weight = std::exp(pareto ? exponential / spread.alpha
                             : spread.sigma * std::sqrt(2 * exponential) *
                                   std::cos(2 * std::numbers::pi * open_uniform(random)));
  }
  // Cutting the tail off lowers the mean, and the cap with it, until both settle.
  for (double most = std::numeric_limits<double>::infinity();;) {
    sum_up(weights, most);
    const double cap = spread.cap * weight_before(items_) / static_cast<double>(items_);
    if (!pareto || cap >= most * (1 - 1e-12)) return;
    most = cap;
  }
}

void Profile::sum_up(const std::vector<double>& weights, double most) {
  sums_.resize(weights.size() + 1);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sums_[i + 1] = sums_[i] + std::min(weights[i], most);
  }
}

double Profile::weight_before(std::int64_t item) const {
  const auto x = static_cast<double>(item);
  if (form_ == Form::flat) return x;
  if (form_ == Form::cubic) return x * x * x * x;
  if (form_ == Form::drawn) {
    const std::int64_t period = std::ssize(sums_) - 1;
    const std::int64_t periods = item / period;
    return static_cast<double>(periods) * sums_.back() + sums_[item % period];
  }
  std::int64_t costly = 0;
  for (const Burst& burst : bursts_) {
    costly += std::clamp<std::int64_t>(item - burst.begin, 0, burst.items);
  }
  return static_cast<double>(costly);
}

}  // namespace synthetic
