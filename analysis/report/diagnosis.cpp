// Measures each kind of lost time. One kind often shows as another: while a rank waits for data or
// for a core, the others run out of work. So idle time is first charged to whatever delayed the
// rank that idled least.
#include "diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "causes.hpp"
#include "files/run_endings.hpp"
#include "idle_time.hpp"
#include "words.hpp"

namespace report {
namespace {

namespace endings = rivno::detail::run_endings;

// Shares of a program's time.
constexpr double healthy_loss = 0.1;
constexpr double notable_loss = 0.04;
constexpr std::size_t most_findings = 5;

/// Each is a share of the run's time.
struct Losses {
  double foreign;
  double overhead;
  double transfer;
  double idle;
  double outside;
};

Losses losses_of(const Run& run) {
  const Account& all = run.account;
  const Account& last = run.ranks[least_idle_rank(run)].account;
  const double own = all.own_share();
  Losses losses{.foreign = std::max(0.0, 1 - run.quiet_seconds / run.seconds),
                .overhead = own * all.share(all.overhead),
                .transfer = all.share(own * all.communication + all.data_wait),
                .idle = all.share(all.idle),
                .outside = all.share(all.outside)};
  const auto take_idle_time = [&](double excess) {
    const double taken = std::clamp(excess, 0.0, losses.idle);
    losses.idle -= taken;
    return taken;
  };
  take_idle_time(losses.foreign - all.share(all.foreign));
  const Account& latest = run.ranks[rank_longest_outside(run)].account;
  losses.outside += take_idle_time(latest.share(latest.outside) - losses.outside);
  losses.transfer += take_idle_time(last.share(last.transfer()) - all.share(all.transfer()));
  losses.overhead += take_idle_time(last.share(last.overhead) - all.share(all.overhead));
  return losses;
}

bool has_serial_work(const Report& report) {
  // Any program takes a while to start and to print, so that time is reported only if it is long or
  // a region marks it. It is longer where ranks share cores, since MPI's collective calls spin.
  const double turns = report.crowded ? 0.1 * double(report.runs.front().ranks.size()) : 0;
  const double least_seconds = serial_region(report) != nullptr ? 0.05 : 0.5 + turns;
  // A lone worker loses nothing by serial work.
  return report.between_runs_seconds >= least_seconds && report.runs.front().workers > 1;
}

void add_findings(const Report& report, const Run& run, std::vector<Finding>& findings) {
  if (run.seconds == 0 || run.account.available == 0) return;
  const auto add = [&](double share, auto explain) {
    if (share <= 0) return;
    Finding finding = explain(report, run);
    finding.seconds = share * run.seconds;
    finding.run = &run;
    // A cause may show in several parts of the account.
    const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
      return other.run == &run && other.cause == finding.cause;
    });
    if (same == findings.end()) return findings.push_back(std::move(finding));
    if (finding.seconds > same->seconds) std::swap(finding, *same);
    same->seconds += finding.seconds;
  };
  const Losses losses = losses_of(run);
  add(losses.foreign, explain_foreign_load);
  add(losses.overhead, explain_overhead);
  add(losses.transfer, explain_transfers);
  add(losses.idle, explain_idle_time);
  add(losses.outside, explain_time_outside);
}

// Adds each small finding to a larger one of the same cause, since a program may name every step
// differently and lose a little in each. `findings` must be sorted by falling cost.
std::vector<Finding> with_small_ones_joined(std::vector<Finding> findings, double small_seconds) {
  std::vector<Finding> joined;
  for (Finding& finding : findings) {
    const auto same = std::ranges::find(joined, finding.cause, &Finding::cause);
    if (finding.seconds >= small_seconds || same == joined.end()) {
      joined.push_back(std::move(finding));
    } else {
      same->seconds_elsewhere += finding.seconds;
    }
  }
  for (Finding& finding : joined) finding.seconds += finding.seconds_elsewhere;
  std::ranges::stable_sort(joined, std::greater(), &Finding::seconds);
  return joined;
}

std::string early_end_in_words(const Report& report) {
  for (const Run& run : report.runs) {
    for (const char* const ending : {endings::failed, endings::cut_short, endings::interrupted}) {
      if (run.name.ends_with(ending)) return "The run '" + run.name + "' did not finish. ";
    }
  }
  return {};
}

// The losses of such a run say little, since most of them come from how it ended.
bool has_failed(const Run& run) { return run.name.ends_with(endings::failed); }

}  // namespace

Diagnosis diagnose(const Report& report) {
  const std::string unfinished = report.unfinished_in_words();
  const std::string early_end = early_end_in_words(report);
  const std::string ending = unfinished.empty() ? "." : ". Beside that, " + unfinished + ".";
  if (report.runs.empty()) return {"No run finished: " + unfinished + ".", {}};
  if (std::ranges::all_of(report.runs, has_failed))
    return {early_end + "The losses of a failed run are not diagnosed" + ending, {}};

  std::vector<Finding> findings;
  double whole = 0;
  for (const Run& run : report.runs) {
    if (has_failed(run)) continue;
    whole += run.seconds;
    add_findings(report, run, findings);
  }
  const double workers = report.runs.front().workers;
  if (has_serial_work(report)) {
    whole += report.between_runs_seconds;
    findings.push_back(explain_serial_work(report));
    findings.back().seconds = report.between_runs_seconds * (1 - 1 / workers);
  }

  double lost = 0;
  for (const Finding& finding : findings) lost += finding.seconds;
  lost = std::min(lost, whole);
  const std::string figures =
      fmt::format("{} of {} on {} was lost", percent(whole > 0 ? lost / whole : 0), duration(whole),
                  counted(workers, "worker"));
  const bool any_failed = std::ranges::any_of(report.runs, has_failed);
  const std::string summary =
      early_end + (any_failed ? "Apart from failed runs, " : "") + figures + ending;
  if (lost <= healthy_loss * whole)
    return {(early_end.empty() ? "Healthy: only " : "") + summary, {}, early_end.empty()};

  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  findings = with_small_ones_joined(std::move(findings), notable_loss * whole);
  while (findings.size() > most_findings ||
         (findings.size() > 1 && findings.back().seconds < notable_loss * whole)) {
    findings.pop_back();
  }
  return {summary, std::move(findings)};
}

std::string cost_of(const Finding& finding) {
  const std::string cost = "It cost " + duration(finding.seconds - finding.seconds_elsewhere);
  if (finding.run == nullptr) return cost + '.';
  const Run& run = *finding.run;
  const double more = finding.seconds_elsewhere;
  return fmt::format("{} of the {} in {} '{}'{}.", cost, duration(run.seconds),
                     run.count > 1 ? counted(run.count, "run") + " of" : "the run", run.name,
                     more > 0 ? ", and " + duration(more) + " in other runs" : "");
}

}  // namespace report
