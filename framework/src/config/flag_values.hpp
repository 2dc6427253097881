// The values that flags take, from text. Each parser returns nothing for a bad one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "balancer/policy/choice_text.hpp"

namespace rivno::detail {

// In the order of its enumerators.
inline constexpr std::array<std::string_view, 5> backend_names{"auto", "tbb", "cuda", "hybrid",
                                                               "serial"};
inline constexpr std::array<std::string_view, 3> check_names{"none", "laws", "devices"};

inline constexpr int most_threads = 4096;
inline constexpr std::uint64_t least_stack_bytes = 256 << 10;
inline constexpr std::uint64_t most_stack_bytes = std::uint64_t{64} << 30;

std::optional<bool> parse_switch(std::string_view text);
/// Above 0, and up to 1e9.
std::optional<double> parse_seconds(std::string_view text);
/// From 0, and below 1.
std::optional<double> parse_tolerance(std::string_view text);

}  // namespace rivno::detail
