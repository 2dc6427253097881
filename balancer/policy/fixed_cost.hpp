// What a piece costs whatever its size. Too high a guess makes pieces too large to balance with.
#pragma once

#include <array>
#include <limits>

namespace rivno::detail {

class FixedCost {
 public:
  /// A fixed cost above this is the task's own, such as a large result or a system call.
  static constexpr double notable_seconds = 20e-6;

  void record(double items, double compute_seconds, double merge_seconds);

  /// The size for the next piece: `usual_items`, or now and then a very different one.
  [[nodiscard]] double probe(double usual_items);

  /// A short run is over before probes would repay their cost.
  void postpone_probes() { until_probe_ = 128; }

  /// It shows only once two sizes have been tried.
  [[nodiscard]] bool is_known() const { return pieces_ >= 2; }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double least_item_seconds() const { return least_item_seconds_; }

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();

  int pieces_ = 0;
  double least_item_seconds_ = unknown;
  double quickest_seconds_ = unknown;
  double quickest_items_ = 1;
  double merge_seconds_ = 0;
  double last_merge_seconds_ = 0;

  // The quickest piece gives a safe bound, but a cost that varies, as a sleep's does, is usually
  // well above it. So each probe is set against the piece before it, and five of the last seven
  // must agree.
  double last_items_ = 0;
  double last_seconds_ = 0;
  int until_probe_ = 4;
  bool probing_ = false;
  unsigned probes_ = 0;
  std::array<double, 7> probed_{};
  double probed_seconds_ = 0;
};

}  // namespace rivno::detail
