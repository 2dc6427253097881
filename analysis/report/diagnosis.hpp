// Why a program was slow, in plain words: its losses, largest first, each down to a remedy.
#pragma once

#include <string>
#include <vector>

#include "record.hpp"

namespace report {

/// The sentences of an explanation, from the figure that shows a loss to the one for its cause.
using Steps = std::vector<std::string>;

struct Finding {
  /// A fixed word for scripts, such as "indivisible-piece". docs/report.md lists them.
  std::string cause;
  std::string headline;
  Steps steps;
  std::string remedy;
  /// The wall-clock time that it cost.
  double seconds = 0;
  /// Null for time between runs.
  const Run* run = nullptr;
  /// The part of `seconds` that the same cause took from other runs.
  double seconds_elsewhere = 0;
};

struct Diagnosis {
  std::string summary;
  /// None for a healthy program.
  std::vector<Finding> findings;
  bool is_healthy = false;
};

Diagnosis diagnose(const Report& report);

/// Such as "It cost 1.2 s of the 3 s in the run 'solve'."
std::string cost_of(const Finding& finding);

}  // namespace report
