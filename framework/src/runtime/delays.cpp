#include "delays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/wording.hpp"

namespace rivno::detail {

void Delays::add(Delay delay) {
  const auto order = [](const Delay& own) { return std::pair(own.item.empty(), own.seconds); };
  const auto place = std::ranges::upper_bound(longest_, order(delay), std::greater{}, order);
  longest_.insert(place, std::move(delay));
  if (longest_.size() <= most_kept) return;
  longest_.pop_back();
  ++others_;
}

void Delays::add(const Delays& more) {
  for (const Delay& delay : more.longest_) add(delay);
  others_ += more.others_;
}

double Delays::longest_seconds() const {
  return empty() ? 0 : std::ranges::max_element(longest_, {}, &Delay::seconds)->seconds;
}

Delays Delays::silences() const {
  Delays silent;
  for (const Delay& delay : longest_) {
    if (delay.item.empty()) silent.add(delay);
  }
  return silent;
}

std::string Delays::text(const std::vector<std::string>& host_of_rank, std::size_t most) const {
  std::string text;
  const std::size_t named = std::min(most, longest_.size());
  for (std::size_t i = 0; i < named; ++i) {
    const auto& [rank, item, seconds] = longest_[i];
    const std::string place = fmt::format("rank {} ({})", rank, host_of_rank[rank]);
    const std::string time = span_of_time(std::max(std::round(seconds), 1.0));
    if (i > 0) text += "; ";
    text += item.empty() ? fmt::format("{} has not answered for {}", place, time)
                         : fmt::format("{} has run for {} on {}", item, time, place);
  }
  const std::uint64_t rest = others_ + longest_.size() - named;
  return rest > 0 ? fmt::format("{}; and {} more", text, rest) : text;
}

}  // namespace rivno::detail
