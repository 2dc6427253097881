#include "victims.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

namespace rivno::detail {

std::vector<Address> declared_addresses(const std::vector<int>& hierarchy) {
  const int ranks = std::accumulate(hierarchy.begin(), hierarchy.end(), 1, std::multiplies{});
  std::vector<Address> addresses(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    int width = ranks;
    for (std::size_t level = 0; level + 1 < hierarchy.size(); ++level) {
      width /= hierarchy[level];
      addresses[rank].push_back(rank / width);
    }
  }
  return addresses;
}

std::vector<int> tour(const Links& links, int rank) {
  std::vector<int> order;
  std::vector<bool> seen(links.size());
  for (std::vector<int> stack{rank}; !stack.empty();) {
    const int next = stack.back();
    stack.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    order.push_back(next);
    stack.insert(stack.end(), links[next].rbegin(), links[next].rend());
  }
  return order;
}

AddressOrder::AddressOrder(std::vector<Address> addresses) : sorted(std::move(addresses)) {
  if (std::ranges::is_sorted(sorted)) return;
  ranks.resize(sorted.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, [&](int a, int b) { return sorted[a] < sorted[b]; });
  std::ranges::sort(sorted);
}

VictimSelector::VictimSelector(const AddressOrder& order, int rank)
    : ranks_(static_cast<int>(order.sorted.size())), order_(order.ranks) {
  const int place = place_of(rank);
  const Address& own = order.sorted[place];
  bounds_.push_back({place, place + 1});
  for (std::ptrdiff_t levels = std::ssize(own); levels >= 0; --levels) {
    const auto is_less = [levels](const Address& a, const Address& b) {
      return std::lexicographical_compare(a.begin(), a.begin() + levels, b.begin(),
                                          b.begin() + levels);
    };
    const auto [begin, end] = std::ranges::equal_range(order.sorted, own, is_less);
    add_ring({int(begin - order.sorted.begin()), int(end - order.sorted.begin())});
  }
  add_lifelines(place);
}

VictimSelector VictimSelector::flat(int ranks, int rank) {
  VictimSelector all;
  all.ranks_ = ranks;
  all.bounds_.push_back({rank, rank + 1});
  all.add_ring({0, ranks});
  all.add_lifelines(rank);
  return all;
}

void VictimSelector::add_ring(Bounds wider) {
  if (wider.begin < bounds_.back().begin || wider.end > bounds_.back().end)
    bounds_.push_back(wider);
}

void VictimSelector::add_lifelines(int place) {
  // Work that reaches one of four neighbours soon reaches the others, so they share out their edges
  // to the widest ring. The last few ranks may not make four, and keep all of theirs.
  constexpr int sharers = 4;
  const Bounds group = bounds_[rings() > 1 ? rings() - 1 : rings()];
  for (int dimension = 0; (1 << dimension) < ranks(); ++dimension) {
    const int other = place ^ (1 << dimension);
    const bool shared = (other < group.begin || other >= group.end) &&
                        (1 << dimension) >= sharers &&
                        (std::max(place, other) | (sharers - 1)) < ranks();
    if (other < ranks() && (!shared || dimension % sharers == place % sharers)) {
      lifelines_.push_back(at(other));
    }
  }
}

VictimSelector VictimSelector::among(const std::vector<int>& ranks, int rank) {
  const auto place = static_cast<int>(std::ranges::find(ranks, rank) - ranks.begin());
  VictimSelector few = flat(static_cast<int>(ranks.size()), place);
  few.order_ = ranks;
  for (int& lifeline : few.lifelines_) lifeline = ranks[lifeline];
  return few;
}

VictimSelector VictimSelector::along(const Links& links, int rank) {
  VictimSelector near;
  near.ranks_ = static_cast<int>(links.size());
  std::vector<int> hops(links.size(), -1);
  hops[rank] = 0;
  near.order_ = {rank};
  near.bounds_ = {{0, 1}};
  for (int place = 0; place < near.ranks_; ++place) {
    const int from = near.order_.at(place);
    // With narrower rings, a few neighbours would pass their last pieces back and forth.
    if (place >= 3 * near.bounds_.back().end && hops[from] > hops[near.order_[place - 1]]) {
      near.bounds_.push_back({0, place});
    }
    for (const int to : links[from]) {
      if (hops[to] >= 0) continue;
      hops[to] = hops[from] + 1;
      near.order_.push_back(to);
    }
  }
  if (near.ranks_ > 1) near.bounds_.push_back({0, near.ranks_});

  const auto lifeline = [&](int other) {
    if (other != rank && std::ranges::count(near.lifelines_, other) == 0) {
      near.lifelines_.push_back(other);
    }
  };
  // No more of its own links than a hypercube would give it, and not the same ones as all others.
  const std::vector<int>& own = links[rank];
  const auto dimensions = static_cast<std::size_t>(std::bit_width(links.size() - 1));
  for (std::size_t i = 0; i < std::min(own.size(), dimensions); ++i) {
    lifeline(own[(rank + i) % own.size()]);
  }
  // Whatever links are left out, this joins all ranks in one cycle, mostly along links.
  const std::vector<int> cycle = tour(links, 0);
  lifeline(cycle[(std::ranges::find(cycle, rank) - cycle.begin() + 1) % near.ranks_]);
  // In a long, thin network, work would otherwise spread by one hop at a time.
  Random random(rank);
  for (int ring = 0; ring < near.rings(); ++ring) {
    const int other = near.pick(ring, random);
    if (hops[other] > static_cast<int>(dimensions)) lifeline(other);
  }
  return near;
}

int VictimSelector::place_of(int rank) const {
  return order_.empty() ? rank : static_cast<int>(std::ranges::find(order_, rank) - order_.begin());
}

int VictimSelector::after(int rank) const { return at((place_of(rank) + 1) % ranks()); }

bool VictimSelector::is_in_widest_ring(int rank) const {
  const Bounds inner = bounds_[rings() - 1];
  const int place = place_of(rank);
  return place < inner.begin || place >= inner.end;
}

int VictimSelector::pick(int ring, Random& random) const {
  const Bounds inner = bounds_[ring];
  const Bounds outer = bounds_[ring + 1];
  const int hole = inner.end - inner.begin;
  const int place = outer.begin + random.below(outer.end - outer.begin - hole);
  return at(place < inner.begin ? place : place + hole);
}

// A tree by base-4 digits, so that a subtree is a range of ranks and mostly stays on one host.
SpanningTree::SpanningTree(int rank, int ranks) : parent(-1) {
  constexpr std::int64_t radix = 4;
  std::int64_t step = 1;
  for (; step < ranks && rank % (step * radix) == 0; step *= radix) {
    for (std::int64_t child = rank + step; child < rank + step * radix; child += step) {
      if (child < ranks) children.push_back(static_cast<int>(child));
    }
  }
  size = static_cast<int>(std::min<std::int64_t>(step, ranks - rank));
  if (rank > 0) parent = static_cast<int>(rank - rank % (step * radix));
  // The largest subtrees are sent to first.
  std::ranges::reverse(children);
}

RankTopology::RankTopology(Balance balance, const AddressOrder& addresses, const Links& links,
                           int own_rank)
    : rank(own_rank),
      victims(strategy_of(balance).victims != Victims::nearest_first
                  ? VictimSelector::flat(static_cast<int>(addresses.sorted.size()), rank)
              : links.empty() ? VictimSelector(addresses, rank)
                              : VictimSelector::along(links, rank)),
      tree(rank, victims.ranks()) {}

}  // namespace rivno::detail
