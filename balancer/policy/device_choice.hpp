// Whether a repeated run is quicker on GPUs and CPU threads together, or on one kind alone.
#pragma once

#include <cstdint>

namespace rivno::detail {

/// What it costs a tree search that threads and GPUs share it.
inline constexpr double tree_sharing_seconds = 40e-3;

enum class Devices : std::uint8_t { both, gpus, threads };

/// What a rank's devices achieved in the earlier runs of some work. Those of several ranks add up.
struct DeviceRates {
  /// Takes the figures of a run on those devices. A rate of 0 was not measured.
  void update(const DeviceRates& measured, Devices used);
  void add(const DeviceRates& other);
  /// Of a run on the GPUs alone; 0 while their rate is unknown.
  [[nodiscard]] double gpu_seconds() const { return gpus > 0 ? items / gpus : 0; }

  /// Of the last run.
  double items = 0;
  // In items a second, of all devices of the kind together.
  double threads = 0;
  double gpus = 0;
  int runs = 0;
  Devices last_used = Devices::both;
};

/// Takes the sum over all ranks.
Devices choose_devices(const DeviceRates& rates, bool is_tree = false);

}  // namespace rivno::detail
