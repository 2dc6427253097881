#include "device_choice.hpp"

#include <algorithm>
#include <limits>

namespace rivno::detail {
namespace {

// Sharing costs the threads' wake-ups, several launches, and a ragged end.
constexpr double sharing_seconds = 1e-3;
constexpr double sharing_loss = 1.02;

}  // namespace

void DeviceRates::update(const DeviceRates& measured, Devices used) {
  // Where the items have become costlier for one kind of device, they probably have for the other.
  if (used == last_used && used == Devices::gpus && gpus > 0 && measured.gpus > 0)
    threads *= measured.gpus / gpus;
  // A GPU's time this short is mostly that of a launch, and says nothing of costlier items.
  const bool is_latency = used == Devices::threads && gpus > 0 && gpu_seconds() < 200e-6;
  if (used == last_used && used == Devices::threads && !is_latency && threads > 0 &&
      measured.threads > 0)
    gpus *= measured.threads / threads;
  if (measured.threads > 0) threads = measured.threads;
  // A GPU's first run also loads its kernel and copies its tables.
  if (measured.gpus > 0 && runs > 0) gpus = measured.gpus;
  items = measured.items;
  const bool has_outgrown = is_latency && items > 2 * sharing_seconds * threads;
  runs = has_outgrown ? 1 : std::min(runs + 1, 2);
  last_used = used;
}

void DeviceRates::add(const DeviceRates& other) {
  items += other.items;
  threads += other.threads;
  gpus += other.gpus;
  runs = std::min(runs, other.runs);
}

Devices choose_devices(const DeviceRates& rates, bool is_tree) {
  if (rates.runs < 2) return Devices::both;
  // A GPU that the threads left nothing to is tried alone, which gives its rate.
  const double on_gpus = rates.gpu_seconds();
  const double on_threads =
      rates.threads > 0 ? rates.items / rates.threads : std::numeric_limits<double>::infinity();
  const double on_both = sharing_loss * rates.items / (rates.threads + rates.gpus) +
                         (is_tree ? tree_sharing_seconds : sharing_seconds);
  if (on_both < std::min(on_gpus, on_threads)) return Devices::both;
  return on_gpus <= on_threads ? Devices::gpus : Devices::threads;
}

}  // namespace rivno::detail
