#include "flag_values.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <string>

namespace rivno::detail {
namespace {

std::string lowered(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(std::uint8_t(letter)));
  return lower;
}

}  // namespace

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lowered(text);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = lowered(text.substr(digits));
  int shift = 0;
  for (const std::string prefix : {"", "k", "m", "g"}) {
    if (unit == prefix || unit == prefix + "b" || (shift > 0 && unit == prefix + "ib")) {
      const std::uint64_t most = std::numeric_limits<std::uint64_t>::max() >> shift;
      const auto count = parse_count(text.substr(0, digits), most);
      return count ? std::optional(*count << shift) : std::nullopt;
    }
    shift += 10;
  }
  return std::nullopt;
}

}  // namespace rivno::detail
