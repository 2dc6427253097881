// How long the farthest ranks take to answer a thief.
#pragma once

#include <algorithm>
#include <limits>

#include "balancer/policy/waiting.hpp"

namespace rivno::detail {

/// Times one request at a time. A victim may be slow to look for messages, so the least time counts.
class RoundTrip {
 public:
  [[nodiscard]] bool is_timing() const { return victim_ >= 0; }
  void start(int victim, double now) {
    victim_ = victim;
    started_ = now;
  }
  void on_answer(int from) { is_answered_ |= from == victim_; }
  /// Messages bear no time of arrival, so this must follow them soon.
  void note_time(double now) {
    if (!is_answered_) return;
    seconds_ = std::min(seconds_, now - started_);
    ++answers_;
    victim_ = -1;
    is_answered_ = false;
  }

  [[nodiscard]] double seconds() const { return seconds_; }
  /// Slower than a victim's naps can explain. A first answer may be from a rank that began late.
  [[nodiscard]] bool is_slow() const { return answers_ >= 2 && seconds_ > 2 * waiting::usual_nap_seconds; }

 private:
  int victim_ = -1;
  double started_ = 0;
  bool is_answered_ = false;
  int answers_ = 0;
  double seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace rivno::detail
