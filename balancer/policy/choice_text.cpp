#include "choice_text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <string>

namespace rivno::detail {

std::optional<int> parse_name(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) return std::nullopt;
  return static_cast<int>(found - names.begin());
}

std::optional<std::uint64_t> parse_count(std::string_view text, std::uint64_t most) {
  std::uint64_t count = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, count);
  if (error != std::errc{} || end != last || count < 1 || count > most) return std::nullopt;
  return count;
}

std::optional<std::uint64_t> parse_count_or_auto(std::string_view text, std::uint64_t most) {
  return text == "auto" ? std::optional<std::uint64_t>(0) : parse_count(text, most);
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string unit(text.substr(digits));
  for (char& letter : unit) letter = static_cast<char>(std::tolower(std::uint8_t(letter)));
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

// In the order of the rules. A fixed grain is a number.
constexpr std::array<std::string_view, 5> grain_names{"auto", "", "guided", "factoring", "compute"};

std::optional<Grain> parse_grain(std::string_view text) {
  if (const auto rule = parse_name(text, grain_names); rule && !text.empty()) {
    return static_cast<Grain::Rule>(*rule);
  }
  return parse_count(text, std::numeric_limits<std::uint64_t>::max());
}

std::string text_of(Grain grain) {
  return grain.rule == Grain::Rule::fixed ? std::to_string(grain.items)
                                          : std::string(grain_names.at(std::size_t(grain.rule)));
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

}  // namespace rivno::detail
