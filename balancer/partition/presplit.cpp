#include "presplit.hpp"

#include <algorithm>
#include <iterator>
#include <list>
#include <numeric>
#include <utility>

namespace rivno::detail {
namespace {

// Descends a whole level at a time until there are `wanted` pieces. It does not come back to a
// leaf, so that a tree of many narrow levels takes linear time too.
std::vector<Piece> descend(const Problem& problem, std::vector<Piece> start, std::size_t wanted) {
  std::list<Piece> pieces(std::move_iterator(start.begin()), std::move_iterator(start.end()));
  std::vector<std::list<Piece>::iterator> level(pieces.size());
  std::iota(level.begin(), level.end(), pieces.begin());
  std::vector<Piece> parts;
  for (std::size_t before = 0; pieces.size() > before && pieces.size() < wanted;) {
    before = pieces.size();
    for (const auto whole : std::exchange(level, {})) {
      if (!problem.split(*whole, parts)) continue;
      for (Piece& part : parts) level.push_back(pieces.insert(whole, std::move(part)));
      pieces.erase(whole);
    }
  }
  return {std::move_iterator(pieces.begin()), std::move_iterator(pieces.end())};
}

// Where pieces have no size, splitting is the work itself, and every rank repeats what is done
// here. Thieves spread a few pieces in far less time than it takes to make one for each rank.
std::size_t wanted_pieces(const Problem& problem, const Plan& plan, std::size_t planned) {
  constexpr std::size_t enough_to_steal_from = 32;
  const bool thieves_spread = !problem.sized && problem.splits_on_any_thread &&
                              is_all_to_all(plan.balance) && plan.pieces == 0;
  if (!thieves_spread) return planned;
  // Dealt out, most ranks would start on the least promising pieces, and with no bound yet.
  return problem.prioritised ? 1 : std::min(planned, enough_to_steal_from);
}

}  // namespace

std::vector<Piece> presplit(const Problem& problem, Piece root, const Plan& plan, int ranks) {
  const auto width = static_cast<std::size_t>(ranks);
  const auto rounds = static_cast<std::size_t>(pieces_per_rank(plan, ranks));
  std::vector<Piece> rest;
  rest.push_back(std::move(root));
  if (plan.presplit == Presplit::equal)
    return descend(problem, std::move(rest), wanted_pieces(problem, plan, width * rounds));

  // Each round takes the left half of what remains, in about one piece a rank; the last takes all.
  std::vector<Piece> pieces;
  for (std::size_t round = 1; round < rounds && !rest.empty(); ++round) {
    rest = descend(problem, std::move(rest), 2 * width);
    const bool last = round + 1 == rounds || rest.size() < 2 * width;
    const auto end = last ? rest.end() : rest.begin() + std::ssize(rest) / 2;
    std::move(rest.begin(), end, std::back_inserter(pieces));
    rest.erase(rest.begin(), end);
  }
  return pieces;
}

std::vector<Piece> presplit_remains(const Problem& problem, std::vector<Piece> pieces,
                                    const Plan& plan, int ranks) {
  const auto done = static_cast<std::size_t>(std::ranges::count_if(pieces, &Piece::done));
  const auto planned = std::size_t(ranks) * std::size_t(pieces_per_rank(plan, ranks));
  return descend(problem, std::move(pieces), done + wanted_pieces(problem, plan, planned));
}

}  // namespace rivno::detail
