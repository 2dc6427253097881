#include "idle_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "balancer/policy/choice_text.hpp"
#include "balancer/policy/plan.hpp"
#include "causes.hpp"
#include "words.hpp"

namespace report {
namespace {

using fmt::format;

// The time of a typical run's longest piece. Over many runs, the very longest may be an outlier.
double typical_longest_seconds(const Run& run) {
  const auto kept = std::size_t(std::min(double(run.longest_pieces.size()), run.count));
  double seconds = 0;
  for (std::size_t i = 0; i < kept; ++i) seconds += run.longest_pieces[i].seconds / double(kept);
  if (run.count <= double(most_long_pieces) || run.cost_profile.empty()) return seconds;
  const LongPiece& piece = run.longest_pieces.front();
  double there = 0;
  for (std::size_t range = 0; range < profile_ranges; ++range) {
    const double from = double(range) / profile_ranges;
    if (from <= piece.to && from + 1.0 / profile_ranges > piece.from) {
      there += run.cost_profile[range];
    }
  }
  return std::min(seconds, there / run.count);
}

std::optional<Finding> long_piece(const Report& report, const Run& run, Steps steps) {
  if (run.longest_pieces.empty()) return {};
  const double share = std::min(1.0, typical_longest_seconds(run) * run.count / run.seconds);
  // Workers can idle behind a piece for no longer than it lasts.
  if (share < 0.6 * run.account.share(run.account.idle)) return {};
  // One that is nearly as long and cannot be split would remain, whatever the grain.
  const LongPiece& longest = run.longest_pieces.front();
  const auto whole = std::ranges::find_if(run.longest_pieces, [&](const LongPiece& other) {
    return !other.divisible && other.seconds > 0.9 * longest.seconds;
  });
  const LongPiece& piece = whole != run.longest_pieces.end() ? *whole : longest;
  steps.push_back(format("A piece took {} on rank {}, and a worker's even share of a run is {}.{}",
                         duration(piece.seconds), piece.rank,
                         duration(run.account.useful() / run.workers / run.count),
                         run.sized ? format(" It has {}, {} of the way along.",
                                            counted(piece.items, "item"), percent(piece.from))
                                   : ""));
  if (!piece.divisible) {
    return Finding{"indivisible-piece",
                   format("One piece that could not be split took {} of the run.", percent(share)),
                   steps,
                   "Let split divide that piece, or make it start first. No strategy and no number "
                   "of ranks can end the run sooner than that piece ends."};
  }
  const std::string& grain = report.options.at("grain");
  if (grain != "auto" && grain != "compute" && report.fixed_grain() != 1) {
    return Finding{
        "coarse-grain",
        format("The grain is too coarse: one piece took {} of the run.", percent(share)),
        with_step(steps, format("It could have been split, but --grain={} kept it whole.", grain)),
        "Leave --grain at auto, or lower it."};
  }
  return Finding{
      "long-piece",
      format("One piece of {} took {} of the run.", counted(piece.items, "item"), percent(share)),
      with_step(steps, "Rivno sized it by the items before it, which were far cheaper."),
      "If one of its items has most of the cost, divide that item into several. If they "
      "share the cost, cap the pieces with a small --grain=N."};
}

// The share of the working time that the costliest of so many equal parts of the items took.
double costliest_part(const Run& run, double part_count) {
  const std::vector<double>& costs = run.cost_profile;
  const double total = std::reduce(costs.begin(), costs.end());
  if (total == 0) return 1;
  const double exact_width = profile_ranges / part_count;
  const auto width = std::bit_ceil(std::size_t(std::max(exact_width, 1.0)));
  double most = 0;
  for (auto first = costs.begin(); first != costs.end(); first += width) {
    most = std::max(most, std::reduce(first, first + width));
  }
  return most / total * std::min(exact_width, 1.0);
}

std::string source_of_imbalance(const Run& run) {
  if (run.cost_profile.empty()) {
    return "The first distribution gave some ranks more work than others.";
  }
  const double share = costliest_part(run, 8);
  return format("The costliest eighth of the items took {} of the working time{}.", percent(share),
                share < 0.15 ? ", so short stretches differ, or the ranks' speeds" : "");
}

// Whether ranks idled on round trips to rank 0, rather than behind unequal pieces. Rank 0 is the
// busiest rank in either case, since it serves itself at once.
bool waits_for_rank_0(const Report& report, const Run& run) {
  if (least_idle_rank(run) != 0) return false;
  namespace balancer = rivno::detail;
  balancer::Plan plan;
  plan.balance = run.balance == "single" ? rivno::Balance::single : rivno::Balance::single_split;
  plan.pieces =
      int(balancer::parse_count(report.options.at("pieces"), balancer::most_pieces).value_or(0));
  const int ranks = int(run.ranks.size());
  const double piece_seconds =
      run.account.useful() * costliest_part(run, double(ranks) * pieces_per_rank(plan, ranks));
  return piece_seconds < 0.5 * run.account.idle / run.workers;
}

std::optional<Finding> uneven_load(const Report& report, const Run& run, const Steps& steps) {
  const Account& last = run.ranks[least_idle_rank(run)].account;
  if (const double serial = last.split + last.merge;
      last.share(serial) > 0.5 * run.account.share(run.account.idle)) {
    const char* name = last.merge > last.split ? "merge" : "split";
    return Finding{
        "slow-operator", format("The others waited while one rank was in {}.", name),
        with_step(steps, format("That rank split and merged for {} of the run.",
                                percent(last.share(serial)))),
        format("Make {} cheaper: its calls on the largest pieces run one after another. A "
               "map's sink counts as its merge.",
               name)};
  }
  const std::string even = duration(run.account.useful() / run.workers);
  if (run.balance == "none" && run.ranks.size() > 1) {
    return Finding{
        "no-balancing", "Balancing was off, and the ranks got unequal work.",
        with_step(with_step(steps, source_of_imbalance(run)),
                  "With --balance=none no work can move."),
        format("Use --balance=all-topo, the default. Evenly shared, the work takes {}.", even)};
  }
  if (run.balance.starts_with("single") && run.ranks.size() > 1) {
    if (waits_for_rank_0(report, run)) return {};
    return Finding{
        "coarse-presplit", "Rank 0 handed out pieces that were too unequal.",
        with_step(with_step(steps, source_of_imbalance(run)),
                  format("With --balance={} a rank keeps what it was given.", run.balance)),
        format("Raise --pieces, or use --balance=all-topo. Evenly shared, the work takes {}.",
               even)};
  }
  if (run.bytes_moved > 0) {
    return Finding{
        "slow-link", "The link is too slow for the work to leave its data.",
        with_step(steps, "A rank lends an item only if its data can move sooner than it is done."),
        "Spread the data as the cost is spread, move fewer bytes, or use a faster network."};
  }
  return {};
}

Finding late_work(const Report& report, const Run& run, const Steps& steps) {
  if (!run.sized) {
    return {
        "narrow-tree", "There was often too little work in sight to share.",
        with_step(steps, format("Ranks took {}, and still ran dry.", counted(run.steals, "loan"))),
        "Use fewer workers, or let split give more parts from the first pieces."};
  }
  if (report.crowded || run.account.foreign > 0.25 * run.account.idle) {
    return {"late-work", "Idle workers waited for others, who had no core to answer with.",
            with_step(steps, format("Those with work waited for a core for {} of the time.",
                                    share_of(run, run.account.foreign))),
            "Give each worker a core of its own."};
  }
  if (run.ranks.size() == 1) {
    return {"late-work", "Idle workers were slow to get work.",
            with_step(steps, "No one piece was long enough to be the cause."),
            "Look at the timeline of a --trace for when they idled."};
  }
  const std::string trips =
      format("No one piece was long enough to be the cause, and ranks took {}.",
             counted(run.steals, "loan"));
  if (run.balance.starts_with("single")) {
    return {"single-donor", "Ranks waited for rank 0 to hand out work.", with_step(steps, trips),
            "Use --balance=all-topo, which needs far fewer round trips, and none to one rank."};
  }
  return {"slow-link", "Ranks waited for messages, which points to a slow link.",
          with_step(steps, trips),
          "Check that MPI uses the fast network. Or use fewer ranks with more threads each."};
}

}  // namespace

Finding explain_idle_time(const Report& report, const Run& run) {
  const double idle = run.account.share(run.account.idle);
  Steps steps{format("Workers had no work for {} of their time.", percent(idle))};
  if (const double items = run.items / run.count; run.sized && items < run.workers) {
    return {
        "few-items",
        format("A run has only {} for {}.", counted(items, "item"), counted(run.workers, "worker")),
        steps, "Divide the problem into more items, or use fewer workers."};
  }
  const bool uneven = run.communication_efficiency - run.parallel_efficiency > 0.5 * idle;
  steps.push_back(
      uneven
          ? format("The load balance is {:.2f}: the busiest worked for {}, and the average one "
                   "for {}.",
                   run.load_balance, duration(run.communication_efficiency * run.seconds),
                   duration(run.parallel_efficiency * run.seconds))
          : format(
                "The load balance is {:.2f}, but even the busiest worked for only {} of the run.",
                run.load_balance, percent(run.communication_efficiency)));
  // Over several runs the busiest worker may change, so that the sums look even.
  if (uneven || (run.count > 1 && !is_brief(run))) {
    if (auto finding = long_piece(report, run, steps)) return *finding;
  }
  if (uneven || (run.count > 1 && !is_brief(run) && run.balance == "none")) {
    if (auto finding = uneven_load(report, run, steps)) return *finding;
  }
  if (auto finding = explain_tiny_runs_or_loans(report, run, steps)) return *finding;
  return late_work(report, run, steps);
}

}  // namespace report
