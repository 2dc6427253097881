// The five strategies of `--balance`. The pre-split and the thieves take their rules from this
// table.
#pragma once

#include <array>
#include <cstdint>
#include <rivno/choices.hpp>
#include <string_view>

namespace rivno::detail {

/// Whom a rank with no work asks for some.
enum class Victims : std::uint8_t {
  nearest_first,  ///< Any rank, by the rings of a `VictimSelector`.
  any_rank,       ///< Any rank, all alike.
  single_donor,   ///< Rank 0, which deals each rank one piece and keeps the others in reserve.
  nobody,
};

struct Strategy {
  std::string_view name;
  Victims victims;
  /// In the pre-split, unless `--pieces` is given.
  int pieces_per_rank;
  /// A single donor splits its reserve, so that loans get smaller towards the end.
  bool donor_splits = false;
};

/// In the order of `Balance`.
inline constexpr std::array strategies{
    Strategy{"all-topo", Victims::nearest_first, 8},
    Strategy{"all", Victims::any_rank, 8},
    Strategy{"single-split", Victims::single_donor, 8, true},
    Strategy{"single", Victims::single_donor, 64},
    Strategy{"none", Victims::nobody, 32},
};

constexpr const Strategy& strategy_of(Balance balance) {
  return strategies.at(static_cast<std::size_t>(balance));
}
constexpr bool has_single_donor(Balance balance) {
  return strategy_of(balance).victims == Victims::single_donor;
}
constexpr bool is_all_to_all(Balance balance) {
  return !has_single_donor(balance) && strategy_of(balance).victims != Victims::nobody;
}

}  // namespace rivno::detail
