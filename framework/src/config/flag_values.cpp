#include "flag_values.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <string>

namespace rivno::detail {
namespace {

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = boost::to_lower_copy(std::string(text));
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text) {
  const std::optional<double> seconds = parse_real(text);
  return seconds > 0 && seconds <= 1e9 ? seconds : std::nullopt;
}

std::optional<double> parse_tolerance(std::string_view text) {
  const std::optional<double> share = parse_real(text);
  return share >= 0 && share < 1 ? share : std::nullopt;
}

}  // namespace rivno::detail
