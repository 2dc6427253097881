#include "words.hpp"

#include <fmt/format.h>

#include <array>
#include <sstream>

namespace report {

std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string duration(double seconds) {
  if (seconds >= 999.5) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995 || seconds == 0) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", 1e3 * seconds);
  if (seconds >= 0.9995e-6) return fmt::format("{:.3g} us", 1e6 * seconds);
  return fmt::format("{:.3g} ns", 1e9 * seconds);
}

std::string byte_size(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::string counted(double count, std::string_view noun) {
  std::string digits = fmt::format("{:.0f}", count);
  const bool one = digits == "1";
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, one ? "" : "s");
}

std::string wrapped(std::string_view lead, const std::string& text) {
  constexpr std::size_t columns = 100;
  std::string lines;
  std::string line(lead);
  std::istringstream words(text);
  for (std::string word; words >> word; line += word) {
    if (line.size() == lead.size()) continue;
    if (line.size() + 1 + word.size() <= columns) {
      line += ' ';
    } else {
      lines += line + '\n';
      line.assign(lead.size(), ' ');
    }
  }
  return lines + line + '\n';
}

}  // namespace report
