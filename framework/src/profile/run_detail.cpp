#include "run_detail.hpp"

#include <algorithm>
#include <cmath>

namespace rivno::detail {

void RunDetail::add(int rank, const RankProfile& profile) {
  for (const auto& [extent, seconds] : profile.costs) {
    costs_.resize(cost_ranges);
    const auto first = std::min(std::size_t(extent.from * cost_ranges), cost_ranges - 1);
    const auto end =
        std::clamp(std::size_t(std::ceil(extent.to * cost_ranges)), first + 1, cost_ranges);
    for (std::size_t i = first; i < end; ++i) costs_[i] += seconds / double(end - first);
  }
  for (const LongPiece& piece : profile.longest) keep_if_long(longest_, piece);
  for (const auto& [lender, count] : profile.loans) loans_[{rank, lender}] += count;
}

void RunDetail::add_to(Json& run) const {
  std::uint64_t items = 0;
  for (Json& rank : run["per_rank"]) {
    rank["borrowed_from"] = Json::array();
    for (const Json& device : rank["devices"]) items += device["items"].get<std::uint64_t>();
  }
  for (const auto& [ranks, count] : loans_) {
    run["per_rank"][ranks.first]["borrowed_from"].push_back({ranks.second, count});
  }
  for (Json& rank : run["per_rank"]) {
    auto& lenders = rank["borrowed_from"].get_ref<Json::array_t&>();
    if (lenders.size() <= most_lenders) continue;
    std::ranges::stable_sort(lenders, std::greater{},
                             [](const Json& pair) { return pair[1].get<std::uint64_t>(); });
    lenders.resize(most_lenders);
  }
  run["sized"] = sized;
  run["items"] = items;
  run["cost_profile"] = costs_;
  Json& pieces = run["longest_pieces"] = Json::array();
  for (const LongPiece& piece : longest_) {
    const Extent extent = Extent::of(piece.path);
    pieces.push_back({{"seconds", piece.seconds},
                      {"items", piece.items},
                      {"from", extent.from},
                      {"to", extent.to},
                      {"path", sized ? piece.path.text() : ""},
                      {"rank", piece.rank},
                      {"divisible", piece.divisible}});
  }
}

}  // namespace rivno::detail
