#include "layout.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

namespace rivno::detail {
namespace {

// Of a layout that travels to every rank.
constexpr std::size_t most_blocks = 1024;

// Every bit of a bound costs a split and a smaller piece.
double rounding_step(const Layout& layout, double ranks) {
  double narrowest = 1;
  for (std::size_t i = 1; i < layout.size(); ++i) {
    if (layout[i] > layout[i - 1]) narrowest = std::min(narrowest, layout[i] - layout[i - 1]);
  }
  const double of_one_rank = narrowest * double(layout.size() - 1) / ranks;
  return std::ldexp(1.0, std::max(std::ilogb(of_one_rank) - 6, -48));
}

Layout rounded(Layout layout) {
  const double step = rounding_step(layout, double(layout.size() - 1));
  for (double& bound : layout) bound = std::clamp(std::round(bound / step) * step, 0.0, 1.0);
  layout.front() = 0;
  layout.back() = 1;
  return layout;
}

// Where part `index` of `count` starts, if the parts divide the layout's blocks evenly.
double bound_of(const Layout& layout, std::size_t index, std::size_t count) {
  const std::size_t place = index * (layout.size() - 1);
  if (place % count == 0) return layout[place / count];
  return std::lerp(layout[place / count], layout[place / count + 1],
                   double(place % count) / double(count));
}

Layout with_blocks(const Layout& layout, std::size_t count) {
  Layout other(count + 1);
  for (std::size_t index = 0; index <= count; ++index)
    other[index] = bound_of(layout, index, count);
  return other;
}

Layout running_shares(std::span<const double> capacities) {
  Layout shares(capacities.size() + 1);
  std::partial_sum(capacities.begin(), capacities.end(), shares.begin() + 1);
  for (double& share : shares) share /= shares.back();
  return shares;
}

/// The seconds spent to the left of each place, taken as straight between the known ones.
class CostCurve {
 public:
  explicit CostCurve(std::vector<Cost> costs) {
    std::ranges::sort(costs, {}, [](const Cost& cost) { return cost.extent.to; });
    for (const Cost& cost : costs) {
      places_.push_back(cost.extent.to);
      seconds_.push_back(seconds_.back() + cost.seconds);
    }
  }

  [[nodiscard]] double total() const { return seconds_.back(); }
  [[nodiscard]] double seconds_before(double place) const {
    return along(places_, seconds_, place);
  }
  [[nodiscard]] double place_after(double seconds) const {
    return along(seconds_, places_, seconds);
  }

 private:
  static double along(const std::vector<double>& xs, const std::vector<double>& ys, double x) {
    const auto i = static_cast<std::size_t>(std::ranges::upper_bound(xs, x) - xs.begin());
    if (i == xs.size()) return ys.back();
    return std::lerp(ys[i - 1], ys[i], (x - xs[i - 1]) / (xs[i] - xs[i - 1]));
  }

  std::vector<double> places_{0};
  std::vector<double> seconds_{0};
};

}  // namespace

Extent Extent::of(SplitPath path) {
  if (path.depth_ > 52) return {0, 0};
  const double width = 1 / static_cast<double>(std::uint64_t{1} << path.depth_);
  const double from = static_cast<double>(path.turns_) * width;
  return {from, from + width};
}

void CostSamples::add(CostSamples more) {
  costs.insert(costs.end(), more.costs.begin(), more.costs.end());
  worst_item_seconds = std::max(worst_item_seconds, more.worst_item_seconds);
  seconds += more.seconds;
  constexpr std::size_t most_costs = 8 * most_blocks;
  if (costs.size() <= most_costs) return;
  std::ranges::sort(costs, {}, [](const Cost& cost) { return cost.extent.to; });
  double total = 0;
  for (const Cost& cost : costs) total += cost.seconds;
  // Any two neighbours that stay apart hold more than this, so at most half of the limit remain.
  const double most_joined = 4 * total / most_costs;
  std::vector<Cost> joined;
  for (const Cost& cost : costs) {
    if (joined.empty() || joined.back().seconds + cost.seconds > most_joined) {
      joined.push_back(cost);
    } else {
      joined.back() = {{joined.back().extent.from, cost.extent.to},
                       joined.back().seconds + cost.seconds};
    }
  }
  costs = std::move(joined);
}

CostLog::CostLog(double all_workers) : parts_(std::clamp(2048 / all_workers, 1.0, 8.0)) {}

void CostLog::add(SplitPath path, double seconds) {
  constexpr double least_seconds = 10e-6;
  const Extent extent = Extent::of(path);
  total_seconds_ += seconds;
  // A piece too deep to be placed counts with the one before it.
  const bool placed = extent.to > 0;
  const bool continues = !costs_.empty() && costs_.back().extent.to == extent.from &&
                         costs_.back().seconds < std::max(total_seconds_ / parts_, least_seconds);
  if (placed && !continues) costs_.push_back({extent, 0});
  if (costs_.empty()) return;
  if (placed) costs_.back().extent.to = extent.to;
  costs_.back().seconds += seconds;
}

std::vector<Cost> CostLog::take() {
  // The early costs were small against the total of their time, and are smaller against this one.
  std::vector<Cost> taken;
  for (const Cost& cost : costs_) {
    if (!taken.empty() && taken.back().extent.to == cost.extent.from &&
        taken.back().seconds + cost.seconds < total_seconds_ / parts_) {
      taken.back() = {{taken.back().extent.from, cost.extent.to},
                      taken.back().seconds + cost.seconds};
    } else {
      taken.push_back(cost);
    }
  }
  costs_.clear();
  return taken;
}

Layout layout_by_capacity(std::span<const double> capacities) {
  return rounded(running_shares(capacities));
}

Layout improved_layout(const Layout& current, std::vector<Cost> costs,
                       std::span<const double> capacities) {
  const CostCurve curve(std::move(costs));
  const std::size_t count = std::min(capacities.size(), most_blocks);
  const Layout shares = with_blocks(running_shares(capacities), count);
  const Layout blocks = with_blocks(current.empty() ? Layout{0, 1} : current, count);
  const double capacity = std::reduce(capacities.begin(), capacities.end());
  const double even_seconds = curve.total() / capacity;
  double longest_seconds = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double seconds = curve.seconds_before(blocks[i + 1]) - curve.seconds_before(blocks[i]);
    longest_seconds = std::max(longest_seconds, seconds / (shares[i + 1] - shares[i]) / capacity);
  }
  // Less than this is noise, or costs less than a steal.
  constexpr double tolerance = 1.05;
  constexpr double steal_seconds = 30e-6;
  if (longest_seconds < tolerance * even_seconds + steal_seconds) return current;

  Layout layout;
  for (const double share : shares) layout.push_back(curve.place_after(share * curve.total()));
  return rounded(std::move(layout));
}

Extent block_of(const Layout& layout, int rank, int ranks) {
  if (std::ssize(layout) == ranks + 1) return {layout[rank], layout[rank + 1]};
  const double step = rounding_step(layout, ranks);
  const auto bound = [&](int index) {
    return std::round(bound_of(layout, index, ranks) / step) * step;
  };
  return {bound(rank), bound(rank + 1)};
}

std::vector<Piece> pieces_in_block(const Problem& problem, Piece root, Extent block) {
  std::vector<Piece> mine;
  std::vector<Piece> unseen;
  std::vector<Piece> parts;
  unseen.push_back(std::move(root));
  while (!unseen.empty()) {
    Piece piece = std::move(unseen.back());
    unseen.pop_back();
    const auto [from, to] = Extent::of(piece.path);
    if (to <= block.from || from >= block.to) continue;
    if ((from < block.from || to > block.to) && problem.split(piece, parts)) {
      std::move(parts.rbegin(), parts.rend(), std::back_inserter(unseen));
    } else if (from >= block.from) {
      // A piece that will not split belongs to the block where it starts.
      mine.push_back(std::move(piece));
    }
  }
  return mine;
}

}  // namespace rivno::detail
