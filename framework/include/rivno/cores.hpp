// For an operator that starts threads or processes of its own.
#pragma once

namespace rivno {

/// Inside an operator: the rank's cores over the workers that the run has there, and at least 1.
/// Elsewhere it is 0.
[[nodiscard]] int cores_of_worker();

}  // namespace rivno
