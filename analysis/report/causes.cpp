#include "causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "words.hpp"

namespace report {
namespace {

using fmt::format;

// Starting and ending a run take tens of microseconds, and a steal as long again.
constexpr double brief_run_seconds = 2e-3;
// The automatic grain never aims lower.
constexpr double brief_piece_seconds = 100e-6;

Finding brief_runs(const Run& run, const Steps& steps) {
  return {"short-runs", "The runs are too short to share out.",
          with_step(steps, format("A run lasts {}, and every run must start, spread and end.",
                                  duration(run.seconds / run.count))),
          "Put more work in each run, submit many runs at once, or use fewer ranks."};
}

// Adds the rank that the others waited for, where it lost far more in this way than they did.
template <class Seconds>
Steps with_last_rank(Steps steps, const Run& run, Seconds seconds_of) {
  const std::size_t rank = least_idle_rank(run);
  const Account& last = run.ranks[rank].account;
  const double share = last.share(std::invoke(seconds_of, last));
  if (share < 1.5 * run.account.share(std::invoke(seconds_of, run.account))) return steps;
  return with_step(
      std::move(steps),
      format("On rank {} it was {}, and the others waited for that rank.", rank, percent(share)));
}

}  // namespace

Steps with_step(Steps steps, std::string step) {
  steps.push_back(std::move(step));
  return steps;
}

std::string share_of(const Run& run, double worker_seconds) {
  return percent(run.account.share(worker_seconds));
}

std::size_t least_idle_rank(const Run& run) {
  const auto idle_share = [](const Rank& rank) {
    const Account& account = rank.account;
    return account.available > 0 ? account.share(account.idle + account.outside) : 2;
  };
  return std::ranges::min_element(run.ranks, {}, idle_share) - run.ranks.begin();
}

std::size_t rank_longest_outside(const Run& run) {
  const auto outside_share = [](const Rank& rank) {
    return rank.account.share(rank.account.outside);
  };
  return std::ranges::max_element(run.ranks, {}, outside_share) - run.ranks.begin();
}

bool is_brief(const Run& run) { return run.seconds / run.count < brief_run_seconds; }

std::optional<Finding> explain_tiny_runs_or_loans(const Report& report, const Run& run,
                                                  const Steps& steps) {
  if (is_brief(run)) return brief_runs(run, steps);
  // Under single, each piece of the pre-split is a round trip to rank 0.
  const double loan_seconds = run.account.useful() / std::max(run.steals, 1.0);
  if (run.balance != "single" || report.options.at("pieces") == "auto" ||
      loan_seconds > 3 * brief_piece_seconds) {
    return {};
  }
  return Finding{"fine-grain",
                 format("The pre-split is too fine: rank 0 hands out work {} at a time.",
                        duration(loan_seconds)),
                 with_step(steps, format("--pieces={} led to {}, each a round trip to rank 0.",
                                         report.options.at("pieces"), counted(run.steals, "loan"))),
                 "Lower --pieces, or use --balance=all-topo."};
}

const Region* serial_region(const Report& report) {
  const double seconds = report.between_runs_seconds;
  // A longer region is another rank's.
  const auto region = std::ranges::find_if(report.regions, [&](const Region& marked) {
    return !marked.holds_runs && marked.seconds < 1.05 * seconds;
  });
  return region != report.regions.end() && region->seconds > 0.25 * seconds ? &*region : nullptr;
}

Finding explain_foreign_load(const Report& report, const Run& run) {
  const auto worst = std::ranges::max_element(
      run.ranks, {}, [](const Rank& rank) { return rank.account.share(rank.account.foreign); });
  const Steps steps{
      format("Workers that had work waited for a core for {} of their time, and on rank {} for {}.",
             share_of(run, run.account.foreign), worst - run.ranks.begin(),
             percent(worst->account.share(worst->account.foreign))),
      format("With a core for each, {} would be about {}.", duration(run.seconds),
             duration(run.quiet_seconds))};
  if (report.crowded) {
    return {"crowded", "The job has more workers than cores, and they took turns.", steps,
            "Start fewer ranks, lower --threads, or ask for more cores."};
  }
  return {"foreign-load",
          format("Other processes took the cores for {} of the run.",
                 percent(1 - run.quiet_seconds / run.seconds)),
          steps,
          "Run on cores of your own, as with Slurm's --exclusive. The program is not at fault."};
}

Finding explain_overhead(const Report& report, const Run& run) {
  const Account& account = run.account;
  const Steps steps = with_last_rank(
      {format("Rivno's own work took {} of the workers' time.", share_of(run, account.overhead))},
      run, &Account::overhead);
  if (auto finding = explain_tiny_runs_or_loans(report, run, steps)) return *finding;
  if (run.startup_seconds * run.workers > 0.5 * account.overhead) {
    return {"start-up",
            format("Starting took {} of the run.", percent(run.startup_seconds / run.seconds)),
            with_step(steps, format("{} passed before any work.", duration(run.startup_seconds))),
            run.gpu_share > 0 ? "CUDA starts once in a program: give it more to do afterwards."
                              : "Lower --pieces, since every rank makes the whole pre-split."};
  }
  const auto grain = double(report.fixed_grain());
  const double pieces = std::max({run.pieces, run.sized && grain > 0 ? run.items / grain : 0, 1.0});
  const double piece_seconds = account.useful() / pieces;
  const Steps counts =
      with_step(steps, format("There were about {}, and each cost Rivno {}.",
                              counted(pieces, "piece"), duration(account.overhead / pieces)));
  if (piece_seconds > brief_piece_seconds) {
    return {"overhead", "Rivno spent long between pieces.", counts,
            "Check what copying a piece or a result costs, and that the build is optimised."};
  }
  return {"fine-grain",
          format("The grain is too fine: a piece has only {} of work.", duration(piece_seconds)),
          counts,
          !run.sized ? "Let split refuse sooner, so that each piece has more work."
          : grain > 0
              ? format("Leave out --grain={:.0f}, and Rivno sizes pieces by their time.", grain)
          : report.options.at("reproducible") == "on"
              ? "--reproducible fixes the pieces: make them larger with --grain=N."
              : "Give each run more work, or set larger pieces with --grain=N."};
}

Finding explain_transfers(const Report& report, const Run& run) {
  const Account& account = run.account;
  const Steps steps = with_last_rank(
      {format("Workers waited for data for {} of their time, and communicated for {}.",
              share_of(run, account.data_wait), share_of(run, account.communication))},
      run, &Account::transfer);
  if (auto finding = explain_tiny_runs_or_loans(report, run, steps)) return *finding;
  if (run.bytes_moved == 0) {
    return {"slow-link", "The link is too slow for the pieces and results that crossed it.",
            with_step(steps, format("There were {}, at {} each.", counted(run.messages, "message"),
                                    duration(account.communication / std::max(run.messages, 1.0)))),
            "Make results and pieces smaller, or check that MPI uses the fast network."};
  }
  const Steps rates = with_step(
      steps, format("{} moved, at {}/s. To keep the workers busy it must move at {}/s.",
                    byte_size(run.bytes_moved), byte_size(run.bytes_moved / run.seconds),
                    byte_size(run.bytes_moved * run.workers / std::max(account.useful(), 1e-9))));
  // Overlap hides a transfer only behind work that lasts as long.
  if (report.options.at("transfer") == "lazy" && account.transfer() < 2 * account.useful()) {
    return {"late-transfers", "Data was asked for only when it was needed.",
            with_step(rates, "With --transfer=lazy, nothing moves while a worker computes."),
            "Use --transfer=deferred, the default."};
  }
  return {"slow-link",
          format("The link or disk is too slow: moving data held workers up for {} of the run.",
                 share_of(run, account.transfer())),
          rates,
          "Keep the data on the ranks that compute, move fewer bytes, or use a faster link."};
}

Finding explain_time_outside(const Report& report, const Run& run) {
  const std::size_t rank = rank_longest_outside(run);
  const Account& latest = run.ranks[rank].account;
  const Steps steps{
      format("Workers were outside the run for {} of their time, and on rank {} for {}.",
             share_of(run, run.account.outside), rank, percent(latest.share(latest.outside)))};
  if (is_brief(run)) return brief_runs(run, steps);
  const auto region = std::ranges::find_if(report.regions, [&](const Region& marked) {
    return !marked.holds_runs && marked.rank == double(rank) &&
           marked.seconds > 0.5 * latest.share(latest.outside) * run.seconds;
  });
  return {"late-ranks", "Some ranks entered the run late, or were done before its end.", steps,
          region == report.regions.end()
              ? "Even out what the ranks do before the run; mark it as a region to see it."
              : format("Even out the region '{}', which took {} on that rank.", region->name,
                       duration(region->seconds))};
}

Finding explain_serial_work(const Report& report) {
  const double seconds = report.between_runs_seconds;
  Finding finding{
      "between-runs",
      format("{} of the time passed between runs, where Rivno shares nothing out.",
             percent(seconds / (seconds + report.seconds_in_runs()))),
      {format("Rank 0 spent {} outside every run, start-up included.", duration(seconds))},
      "Mark that code as regions to see which part it is, and turn that part into a run."};
  if (const Region* region = serial_region(report)) {
    finding.steps.push_back(format("The region '{}' took {} on rank {}.", region->name,
                                   duration(region->seconds), region->rank));
    finding.remedy = format("Make '{}' quicker, or turn it into a run.", region->name);
  }
  return finding;
}

}  // namespace report
