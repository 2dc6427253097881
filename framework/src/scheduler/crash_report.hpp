// Says which item a worker was computing when it crashed. The signal then takes its usual course,
// through any handler that the program had before its first call.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <rivno/interval.hpp>

#include "base/fixed_text.hpp"

namespace rivno::detail {

struct Crash {
  int signal = 0;
  /// Such as "item 70". It is empty unless the thread was computing a piece.
  FixedText place{};
  /// Empty where they are unknown.
  Interval items{};
};

/// `observer` is called in the signal handler, on the thread that has crashed.
void observe_crashes(void (*observer)(const Crash&));

/// Sets the rank that the message names.
void report_crashes_as(int world_rank);

/// While one lasts, a crash of this thread is reported, even if its stack has overflowed.
class CrashReport : boost::noncopyable {
 public:
  CrashReport();
  ~CrashReport();

 private:
  bool was_on_;
};

}  // namespace rivno::detail
