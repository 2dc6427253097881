// Lets a job with no checkpoint write its stats, report and trace before a signal ends it.
#pragma once

#include <optional>

#include "base/signals.hpp"
#include "scheduler/scheduler.hpp"

namespace rivno::detail {

/// It takes only the signals that would otherwise kill the process.
class SignalWatch {
 public:
  SignalWatch();

  /// Now and then. After a signal it ends the open jobs, which gathers their records. It aborts the
  /// job where that takes too long.
  void look(Scheduler& scheduler, double now);
  /// The files are written. A signal that has come takes its course now, as later ones will.
  void pass_on();

 private:
  std::optional<SignalHandlers> handlers_;
  std::optional<double> seen_at_;
};

}  // namespace rivno::detail
