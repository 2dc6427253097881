// Names and counts on a line of standard error.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

/// Such as "31 s" or "4 min".
inline std::string span_of_time(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace rivno::detail
