// Finds the likeliest cause of each kind of lost time. The caller fills in how much was lost. Idle
// time has the most causes, which are in idle_time.hpp.
#pragma once

#include <optional>

#include "diagnosis.hpp"

namespace report {

Steps with_step(Steps steps, std::string step);
/// As a percentage of the workers' time.
std::string share_of(const Run& run, double worker_seconds);
/// The rank that the others waited for.
std::size_t least_idle_rank(const Run& run);
/// The rank that was longest outside the run.
std::size_t rank_longest_outside(const Run& run);
/// Whether the run is so short that starting and ending it take much of its time.
bool is_brief(const Run& run);
/// Blames very short runs or too fine a pre-split, either of which can show as any kind of loss.
std::optional<Finding> explain_tiny_runs_or_loans(const Report& report, const Run& run,
                                                  const Steps& steps);
/// The region that covers much of the time between runs, or null.
const Region* serial_region(const Report& report);

Finding explain_foreign_load(const Report& report, const Run& run);
Finding explain_overhead(const Report& report, const Run& run);
Finding explain_transfers(const Report& report, const Run& run);
Finding explain_time_outside(const Report& report, const Run& run);
Finding explain_serial_work(const Report& report);

}  // namespace report
