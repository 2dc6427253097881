#include "deaths.hpp"

#include <algorithm>
#include <map>

#include "base/signal_names.hpp"

namespace rivno::detail {

bool Verdict::is_confirmed_by(ChildEnding ending) const {
  if (ending.kind == ChildEnding::Kind::direct_exit) return death.signal == 0;
  return ending.kind == ChildEnding::Kind::signal &&
         (ending.number == death.signal || ending.number == SIGKILL);
}

std::string Verdict::text() const {
  return fmt::format("has killed its process {} times, the last time with {}", deaths_until_fatal,
                     death.signal != 0 ? name_of_signal(death.signal).text() : "_exit");
}

std::vector<Verdict> verdicts_on(std::span<const Death> deaths) {
  struct Count {
    int deaths = 0;
    int crashes = 0;
    Verdict verdict;
  };
  // Each holds for the items from its own place to the next.
  std::map<std::pair<std::uint64_t, std::int64_t>, Count> counts;
  for (const Death& death : deaths) {
    counts.try_emplace({death.call, death.span.begin});
    counts.try_emplace({death.call, death.span.end});
  }
  for (const Death& death : deaths) {
    auto place = counts.find({death.call, death.span.begin});
    for (; place->first.second < death.span.end; ++place) {
      Count& count = place->second;
      Verdict& verdict = count.verdict;
      if (verdict.is_fatal) continue;
      ++count.deaths;
      count.crashes += death.kind == Death::Kind::crash ? 1 : 0;
      const double seconds = std::max(verdict.death.seconds, death.seconds);
      verdict = {death, death.kind == Death::Kind::trial || count.crashes >= deaths_until_fatal};
      verdict.death.span = {place->first.second, std::next(place)->first.second};
      verdict.death.seconds = seconds;
    }
  }
  std::vector<Verdict> verdicts;
  for (auto& [place, count] : counts) {
    const bool needs_trial = count.deaths >= deaths_until_fatal - 1 && count.deaths > count.crashes;
    if (count.verdict.is_fatal || needs_trial) verdicts.push_back(std::move(count.verdict));
  }
  return verdicts;
}

std::span<const Verdict> verdicts_within(std::span<const Verdict> all, std::uint64_t call,
                                         Interval span) {
  const auto first = std::ranges::partition_point(all, [&](const Verdict& verdict) {
    return std::pair(verdict.death.call, verdict.death.span.end) <= std::pair(call, span.begin);
  });
  return {first, std::partition_point(first, all.end(), [&](const Verdict& verdict) {
            return verdict.death.call == call && verdict.death.span.begin < span.end;
          })};
}

}  // namespace rivno::detail
