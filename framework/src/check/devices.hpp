// The same pieces on the CPU and on a GPU.
#pragma once

#include "sampling.hpp"

namespace rivno::detail {

/// The offer's first executor is used on the calling thread, and is of no use afterwards.
CheckResults compare_devices(Harness& harness, SamplingPlan plan, GpuOffer& offer);

}  // namespace rivno::detail
