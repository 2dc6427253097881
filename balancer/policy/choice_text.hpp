// The balancer's choices as flags spell them. Each parser returns nothing for a bad value.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <rivno/choices.hpp>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "strategies.hpp"

namespace rivno::detail {

// In the order of their enumerators.
inline constexpr auto balance_names =
    std::apply([](auto... each) { return std::array{each.name...}; }, strategies);
inline constexpr std::array<std::string_view, 2> presplit_names{"equal", "mixed"};
inline constexpr std::array<std::string_view, 3> distribute_names{"block", "cyclic", "weighted"};

inline constexpr std::array<std::string_view, 4> transfer_names{"deferred", "eager", "lazy",
                                                                "next"};
inline constexpr std::array<std::string_view, 4> estimate_names{"linear", "ewma", "mean", "last"};

inline constexpr int most_pieces = 65536;
inline constexpr std::uint64_t least_transfer_bytes = 4 << 10;

/// The place of `text` among `names`.
std::optional<int> parse_name(std::string_view text, std::span<const std::string_view> names);
std::optional<std::uint64_t> parse_count(std::string_view text, std::uint64_t most);
/// 0 for "auto".
std::optional<std::uint64_t> parse_count_or_auto(std::string_view text, std::uint64_t most);
/// "65536", "512K", "64M", "64MiB" or "1gb": units are powers of 1024.
std::optional<std::uint64_t> parse_bytes(std::string_view text);
std::optional<Grain> parse_grain(std::string_view text);
/// What `parse_grain` takes.
std::string text_of(Grain grain);
std::optional<std::vector<int>> parse_hierarchy(std::string_view text);

}  // namespace rivno::detail
