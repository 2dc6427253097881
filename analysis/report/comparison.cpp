#include "comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "field.hpp"
#include "words.hpp"

namespace report {
namespace {

std::string changed_settings(const Report& base, const Report& other) {
  std::vector<std::string> changes;
  const Run& before = base.runs.front();
  const Run& after = other.runs.front();
  if (before.ranks.size() != after.ranks.size()) {
    changes.push_back(counted(double(after.ranks.size()), "rank") +
                      fmt::format(" in place of {}", before.ranks.size()));
  } else if (before.workers != after.workers) {
    changes.push_back(counted(after.workers, "worker") +
                      fmt::format(" in place of {}", before.workers));
  }
  for (const auto& [name, value] : other.options) {
    const std::string& old = base.options.at(name);
    if (value != old) changes.push_back(fmt::format("--{}={} in place of {}", name, value, old));
  }
  if (other.simulated != base.simulated) {
    changes.emplace_back(other.simulated ? "simulated times" : "real times");
  }
  return fmt::format(
      "Against {}, {} has {}.", files::printable(base.file), files::printable(other.file),
      changes.empty() ? "the same settings" : fmt::to_string(fmt::join(changes, ", ")));
}

std::string changed_speed(double speedup) {
  if (std::abs(std::log(speedup)) < 0.03) return "about the same";
  return speedup > 1 ? fmt::format("{:.2f} times as fast", speedup)
                     : fmt::format("{:.2f} times as slow", 1 / speedup);
}

std::string changed_loss(const Account& before, const Account& after) {
  const auto change = [&](const Part& part) {
    return std::abs(after.share(after.*part.seconds) - before.share(before.*part.seconds));
  };
  // The first part is computing, which gains whatever a loss gives up.
  Part most = *std::ranges::max_element(parts.begin() + 1, parts.end(), {}, change);
  const Part foreign{"", &Account::foreign, "foreign load"};
  if (change(foreign) > change(most)) most = foreign;
  if (change(most) < 0.02) return "";
  return fmt::format(" The largest change is in {}, from {} to {} of the workers' time.",
                     most.in_words, percent(before.share(before.*most.seconds)),
                     percent(after.share(after.*most.seconds)));
}

std::string changed_run(const Run& before, const Run& after) {
  const double was = before.seconds / before.count;
  const double is = after.seconds / after.count;
  std::string text =
      fmt::format("A run of '{}' took {} against {}", after.name, duration(is), duration(was));
  if (was == 0 || is == 0) return text + '.';
  text += ": " + changed_speed(was / is) + '.' + changed_loss(before.account, after.account);
  const double work = after.account.useful() / after.count;
  const double old_work = before.account.useful() / before.count;
  if (std::abs(work - old_work) > 0.1 * old_work) {
    text += fmt::format(" Its productive time, over all workers, went from {} to {}.",
                        duration(old_work), duration(work));
  }
  return text;
}

}  // namespace

std::vector<std::string> compare(const Report& base, const Report& other) {
  constexpr std::size_t most_runs = 5;
  for (const Report* const report : {&base, &other}) {
    if (report->runs.empty())
      return {files::printable(report->file) + " has no figures to compare."};
  }
  std::vector<std::string> sentences{changed_settings(base, other)};
  for (const Run& run : other.runs) {
    // Brief runs vary too much to be worth a sentence.
    if (sentences.size() > most_runs || run.seconds < 0.02 * other.runs.front().seconds) break;
    const auto same = std::ranges::find(base.runs, run.name, &Run::name);
    if (same != base.runs.end()) sentences.push_back(changed_run(*same, run));
  }
  if (sentences.size() == 1) {
    sentences.push_back(
        fmt::format("Their long runs have different names, and took {} in all against {}.",
                    duration(other.seconds_in_runs()), duration(base.seconds_in_runs())));
  }
  return sentences;
}

}  // namespace report
