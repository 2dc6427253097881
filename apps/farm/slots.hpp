// --cores-per-job and --gpus-per-job: the cores and GPUs that each worker gives to its jobs.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace farm {

/// 0 where the flag is not given.
struct JobNeeds {
  std::int64_t cores = 0;
  std::int64_t gpus = 0;
};

/// Both are empty where jobs share what their rank has.
struct Slot {
  std::vector<int> cores;
  /// As CUDA_VISIBLE_DEVICES names them.
  std::vector<std::string> gpus;
};

class Slots {
 public:
  /// Before the Runtime is made. Rivno starts a worker for each core in this thread's affinity
  /// mask, so this leaves there one core for each job that fits.
  explicit Slots(std::span<char* const> arguments);

  /// Collective. A slot for each of this rank's workers, which shares nothing with another on the
  /// host. Throws `std::runtime_error` on a rank where they do not fit.
  [[nodiscard]] std::vector<Slot> assign(JobNeeds needs, int workers) const;

 private:
  /// All that this rank was given.
  Slot all_;
};

/// Keeps a process and its later children on those cores.
void confine(pid_t process, const std::vector<int>& cores);

}  // namespace farm
