// The rules for a run whose last repeat took only milliseconds. There a steal or a message is a
// notable part of the time, so workers start from even shares, and steal only what repays it. Every
// rule falls back to the usual one within a moment, in case this repeat is a long one.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace rivno::detail {

class ShortRun {
 public:
  /// Takes a worker's mean busy time in the last run, or 0 where that is unknown.
  explicit constexpr ShortRun(double worker_seconds = 0)
      : seconds_(worker_seconds < 10e-3 ? worker_seconds : 0) {}

  explicit constexpr operator bool() const { return seconds_ > 0; }

  /// How many of a rank's workers get a share. A smaller share would not repay its own merge.
  [[nodiscard]] int shares(int workers) const {
    constexpr double least_share_seconds = 4e-6;
    return static_cast<int>(
        std::clamp<double>(seconds_ * workers / least_share_seconds, 1, workers));
  }
  /// How many stripes a share has, where their order is free. More of them even out more of an
  /// uneven cost, and each costs a few splits and a slice.
  [[nodiscard]] std::uint64_t stripes() const {
    return std::bit_floor(
        static_cast<std::uint64_t>(std::clamp(std::sqrt(seconds_ / 1e-6), 1., 64.)));
  }

  /// A rank that runs out waits this long before it asks others, which are usually about to finish.
  [[nodiscard]] constexpr double steal_delay_seconds() const {
    return *this ? 40e-6 + seconds_ / 32 : 0;
  }
  /// A worker is left alone by those of its own rank while it has less to spare than this.
  static constexpr double least_local_loan_seconds = 16e-6;
  /// That is, unless its current piece has taken this much longer than it should.
  static constexpr double overdue_seconds = 50e-6;
  /// An idle worker looks for such a loan this often, since each look slows the busy ones.
  static constexpr double look_interval_seconds = 8e-6;
  /// Until the job is this old, a rank sends nothing but results, unless it steals.
  [[nodiscard]] constexpr double silent_seconds() const { return *this ? 1e-3 + 2 * seconds_ : 0; }
  /// Meanwhile the progress thread rests this long, since each time it wakes it delays all ranks.
  static constexpr double progress_thread_rest_seconds = 10e-3;

 private:
  double seconds_;
};

}  // namespace rivno::detail
