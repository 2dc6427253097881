// The text of `--stats`.
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "balancer/core/activity.hpp"
#include "base/wording.hpp"
#include "figures.hpp"
#include "report.hpp"

namespace rivno::detail {
namespace {

constexpr std::size_t title_width = 15;

std::string stats_heading() {
  std::string line(title_width + 2, ' ');
  for (const AccountPart& part : account_parts) line += fmt::format(" {:>6}", part.words);
  return line + " | foreign | balance x comm.eff. = efficiency\n";
}

std::string stats_row(const std::string& title, const Figures& figures) {
  const TimeAccount& account = figures.account();
  const double percent = 100 / std::max(account.available_seconds(), 1e-12);
  std::string line = fmt::format("  {:{}}", title, title_width);
  for (const AccountPart& part : account_parts) {
    const std::size_t width = std::max<std::size_t>(std::string_view(part.words).size(), 6);
    line += fmt::format(" {:{}.1f}%", percent * account.*part.activity, width - 1);
  }
  return line + fmt::format(" | {:6.1f}% | {:7.3f} x {:9.3f} = {:.3f}\n",
                            percent * account.foreign_seconds, figures.load_balance(),
                            figures.communication_efficiency(), figures.parallel_efficiency());
}

// Of many ranks, those that did the least and the most.
std::vector<std::size_t> ranks_to_show(const RunRecord& run) {
  constexpr std::ptrdiff_t at_each_end = 8;
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 0; rank < run.per_rank.size(); ++rank) {
    if (run.per_rank[rank].threads > 0) ranks.push_back(rank);
  }
  if (std::ssize(ranks) <= 2 * at_each_end) return ranks;
  std::ranges::sort(ranks, {}, [&](std::size_t rank) {
    return Figures(run.per_rank[rank]).parallel_efficiency();
  });
  ranks.erase(ranks.begin() + at_each_end, ranks.end() - at_each_end);
  return ranks;
}

}  // namespace

std::string stats_of(const RunRecord& run) {
  const auto all = [&](auto member, std::string_view noun) {
    return counted(total(run, member), noun);
  };
  std::string text =
      fmt::format("rivno: {}: {}, {:.3g} s, efficiency {:.3f}; {} on {}, {}, {}; {}, {}, {}\n",
                  shown_name(run.name), counted(run.count, "run"), run.seconds,
                  Figures(run).parallel_efficiency(), all(&RunRecord::Rank::threads, "worker"),
                  counted(run.per_rank.size(), "rank"), run.backend, run.balance,
                  all(&RunRecord::Rank::pieces, "piece"), all(&RunRecord::Rank::steals, "steal"),
                  all(&RunRecord::Rank::messages, "message"));
  text += stats_heading() + stats_row("all", Figures(run));
  for (const std::size_t index : ranks_to_show(run)) {
    const RunRecord::Rank& rank = run.per_rank[index];
    if (run.per_rank.size() > 1) text += stats_row(fmt::format("rank {}", index), Figures(rank));
    if (rank.gpus == 0) continue;
    for (const RunRecord::Device& device : rank.devices) {
      text += stats_row("  " + device.name, Figures(device));
    }
  }
  if (run.gpu_share() > 0) {
    text += fmt::format("  GPUs computed {:.1f}% of the items, after {:.3g} s of start-up\n",
                        100 * run.gpu_share(), run.startup_seconds);
  }
  if (const double quiet = run.quiet_seconds(); quiet < 0.98 * run.seconds) {
    text +=
        fmt::format("  workers waited {:.3g} s for a core; on a quiet machine: about {:.3g} s\n",
                    run.account().foreign_seconds, quiet);
  }
  return text;
}

}  // namespace rivno::detail
