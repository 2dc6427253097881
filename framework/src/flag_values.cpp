#include "flag_values.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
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

std::optional<std::uint64_t> parse_count(std::string_view text, std::uint64_t most) {
  std::uint64_t count = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, count);
  if (error != std::errc{} || end != last || count < 1 || count > most) return std::nullopt;
  return count;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lowered(text);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

std::optional<Grain> parse_grain(std::string_view text) {
  if (text == "auto") return Grain{};
  if (text == "guided") return Grain::Rule::guided;
  if (text == "factoring") return Grain::Rule::factoring;
  return parse_count(text, std::numeric_limits<std::uint64_t>::max());
}

std::optional<std::vector<int>> parse_hierarchy(std::string_view text) {
  std::vector<int> levels;
  while (true) {
    const std::size_t cross = text.find('x');
    const auto count = parse_count(text.substr(0, cross), std::numeric_limits<int>::max());
    if (!count) return std::nullopt;
    levels.push_back(static_cast<int>(*count));
    if (cross == std::string_view::npos) return levels;
    text.remove_prefix(cross + 1);
  }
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
