// Names and counts on a line of standard error.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace rivno::detail {

/// A user's name, quoted and escaped if it could break the line or steer a terminal.
inline std::string shown_name(const std::string& name) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  return std::ranges::any_of(name, is_control) ? fmt::format("{:?}", name) : name;
}

/// Such as "1 run" or "2 runs".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace rivno::detail
