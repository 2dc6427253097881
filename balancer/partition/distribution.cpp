#include "distribution.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <queue>

namespace rivno::detail {
namespace {

std::vector<int> in_blocks(std::span<const Piece> pieces, int ranks) {
  std::vector<int> owners(pieces.size());
  if (std::ssize(pieces) <= ranks) {
    std::iota(owners.begin(), owners.end(), 0);
    return owners;
  }
  double total = 0;
  for (const Piece& piece : pieces) total += weight_of(piece);
  double before = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const double middle = before + weight_of(pieces[i]) / 2;
    owners[i] = std::min(static_cast<int>(middle / total * ranks), ranks - 1);
    before += weight_of(pieces[i]);
  }
  return owners;
}

std::vector<int> in_turn(std::size_t pieces, int ranks) {
  std::vector<int> owners(pieces);
  for (std::size_t i = 0; i < pieces; ++i) owners[i] = static_cast<int>(i % ranks);
  return owners;
}

// The largest piece first, each to the rank with the least load for its capacity. Half of a mean
// piece is added to every load, so that among empty ranks the most capable goes first.
std::vector<int> by_capacity(std::span<const Piece> pieces, std::span<const double> capacities) {
  std::vector<std::size_t> largest_first(pieces.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater{}, [&](auto i) { return pieces[i].size; });
  double head_start = 0;
  for (const Piece& piece : pieces) head_start += weight_of(piece) / 2 / double(pieces.size());

  using Load = std::pair<double, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int rank = 0; rank < std::ssize(capacities); ++rank) {
    loads.emplace(head_start / capacities[rank], rank);
  }
  std::vector<int> owners(pieces.size());
  for (const std::size_t i : largest_first) {
    const auto [load, rank] = loads.top();
    loads.pop();
    owners[i] = rank;
    loads.emplace(load + weight_of(pieces[i]) / capacities[rank], rank);
  }
  return owners;
}

// A range of the initial partition.
struct Lot {
  int owner = 0;
  bool in_reserve = false;
  std::vector<std::size_t> pieces;
};

// `owners` are those of the first open pieces. The rest are rank 0's reserve, and each piece that
// is done is a lot of rank 0's by itself.
std::vector<Lot> make_lots(std::span<const Piece> pieces, const std::vector<int>& owners,
                           MergeMode mode, int ranks) {
  std::vector<Lot> lots;
  std::vector<std::ptrdiff_t> last_lot(ranks + 1, -1);
  for (std::size_t i = 0, open = 0; i < pieces.size(); ++i) {
    if (pieces[i].done) {
      lots.push_back({0, false, {i}});
      continue;
    }
    const bool in_reserve = open == owners.size();
    const int owner = in_reserve ? 0 : owners[open++];
    std::ptrdiff_t& lot = last_lot[in_reserve ? ranks : owner];
    if (lot < 0 || (mode != MergeMode::commutative && lot + 1 != std::ssize(lots))) {
      lot = std::ssize(lots);
      lots.push_back({owner, in_reserve, {}});
    }
    lots[lot].pieces.push_back(i);
  }
  for (int rank = 0; rank < ranks; ++rank) {
    if (last_lot[rank] < 0) lots.push_back({rank, false, {}});
  }
  return lots;
}

// `assignment_of` gives null for a rank whose assignment is not wanted.
void deal_to(const std::function<Assignment*(int)>& assignment_of, std::vector<Piece>& pieces,
             const Plan& plan, MergeMode mode, std::span<const double> capacities) {
  const std::size_t most_dealt =
      has_single_donor(plan.balance) ? able_ranks(capacities).size() : pieces.size();
  std::vector<Piece> dealt;
  for (const Piece& piece : pieces) {
    if (!piece.done && dealt.size() < most_dealt) dealt.push_back({{}, {}, piece.size});
  }
  const std::vector<Lot> lots = make_lots(pieces, assign(dealt, plan.distribute, capacities), mode,
                                          static_cast<int>(capacities.size()));

  const auto cut_before = [&](std::size_t index) {
    Cut cut = first_cut(index, lots.size(), [&](std::size_t i) { return lots[i].owner; });
    if (mode == MergeMode::reproducible && !cut.is_edge() && !lots[index].pieces.empty()) {
      cut.order = pieces[lots[index - 1].pieces.back()].right_order;
    }
    return cut;
  };
  for (std::size_t index = lots.size(); index-- > 0;) {
    const Lot& lot = lots[index];
    Assignment* const assignment = assignment_of(lot.owner);
    if (assignment == nullptr) continue;
    WorkRange range{cut_before(index), cut_before(index + 1), {}};
    for (std::size_t i = lot.pieces.size(); i-- > 0;) {
      range.pieces.push_back(std::move(pieces[lot.pieces[i]]));
    }
    if (range.pieces.empty()) {
      assignment->done.push_back({range.left, range.right, {}});
    } else if (range.pieces.front().done) {
      assignment->done.push_back({range.left, range.right, std::move(range.pieces.front().value)});
    } else {
      (lot.in_reserve ? assignment->reserve : assignment->work).push_back(std::move(range));
    }
  }
}

Cuts cuts_of_rank(int rank, int ranks) {
  const auto owner = [](std::size_t index) { return static_cast<int>(index); };
  return {first_cut(rank, ranks, owner), first_cut(rank + 1, ranks, owner)};
}

}  // namespace

double weight_of(const Piece& piece) { return std::max(static_cast<double>(piece.size), 1.0); }

Cut first_cut(std::size_t index, std::size_t count, const std::function<int(std::size_t)>& owner) {
  const CutId id{0, index};
  if (index == 0 || index == count) return {id, 0, 0};
  const int zeros = std::countr_zero(index);
  const std::size_t lowest_digit = std::size_t{3} << (zeros - zeros % 2);
  return {id, static_cast<std::uint64_t>(64 - zeros), owner(index & ~lowest_digit)};
}

std::vector<int> able_ranks(std::span<const double> capacities) {
  std::vector<int> able;
  for (int rank = 0; rank < std::ssize(capacities); ++rank) {
    if (capacities[rank] > 0) able.push_back(rank);
  }
  return able;
}

std::vector<int> assign(std::span<const Piece> pieces, Distribute rule,
                        std::span<const double> capacities) {
  const std::vector<int> able = able_ranks(capacities);
  std::vector<double> their_capacities(capacities.begin(), capacities.end());
  std::erase(their_capacities, 0.0);
  const auto ranks = static_cast<int>(able.size());
  std::vector<int> owners = rule == Distribute::block    ? in_blocks(pieces, ranks)
                            : rule == Distribute::cyclic ? in_turn(pieces.size(), ranks)
                                                         : by_capacity(pieces, their_capacities);
  for (int& owner : owners) owner = able[owner];
  return owners;
}

Assignment deal(std::vector<Piece> pieces, const Plan& plan, MergeMode mode,
                std::span<const double> capacities, int rank) {
  Assignment assignment;
  deal_to([&](int owner) { return owner == rank ? &assignment : nullptr; }, pieces, plan, mode,
          capacities);
  return assignment;
}

std::vector<Assignment> deal_all(std::vector<Piece> pieces, const Plan& plan, MergeMode mode,
                                 std::span<const double> capacities) {
  std::vector<Assignment> assignments(capacities.size());
  deal_to([&](int owner) { return &assignments[owner]; }, pieces, plan, mode, capacities);
  return assignments;
}

Assignment own_assignment(std::vector<Piece> mine, int rank, int ranks) {
  const auto [left, right] = cuts_of_rank(rank, ranks);
  Assignment assignment;
  if (mine.empty()) {
    assignment.done.push_back({left, right, {}});
  } else {
    std::reverse(mine.begin(), mine.end());
    assignment.work.push_back({left, right, std::move(mine)});
  }
  return assignment;
}

Assignment assignment_beside_tree(int rank, int ranks) {
  const auto owner = [](std::size_t place) { return std::max(static_cast<int>(place) - 1, 0); };
  const auto cut = [&](int place) { return first_cut(place, ranks + 1, owner); };
  Assignment assignment;
  assignment.edges = {cut(0), cut(1)};
  assignment.done.push_back({cut(rank + 1), cut(rank + 2), {}});
  return assignment;
}

Assignment shared_assignment(std::vector<Share> shares, std::uint64_t items, MakeInterval make,
                             int rank, int ranks) {
  if (shares.empty()) return own_assignment({}, rank, ranks);
  return {{},
          {},
          {},
          std::move(shares),
          cuts_of_rank(rank, ranks),
          [items, make = std::move(make)](const Share& share) {
            return pieces_of_share(share, items, make);
          }};
}

}  // namespace rivno::detail
