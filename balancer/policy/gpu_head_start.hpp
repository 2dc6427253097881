// When a rank's threads join its GPU in a tree search. Nothing tells which subtrees are large, so
// the GPU ends a shared search by gathering the threads' subtrees in many small launches. It
// therefore starts alone, while one thread takes a brief sample, and the threads join once they
// would have repaid that.
#pragma once

#include <atomic>
#include <cstdint>

#include "device_choice.hpp"

namespace rivno::detail {

/// Safe for all threads.
class GpuHeadStart {
 public:
  /// Where there is none, `threads` is 0.
  explicit GpuHeadStart(int threads) : threads_(threads), lasts_(threads > 0) {}

  /// Whether that thread should do nothing for now.
  [[nodiscard]] bool holds_back(int thread) const {
    return lasts_ && thread < threads_ && (thread > 0 || sample_seconds_ >= least_sample_seconds);
  }

  /// The rank's workers after its threads are GPUs.
  void record(int worker, std::uint64_t nodes, double seconds) {
    if (!lasts_) return;
    if (worker < threads_) {
      sample_nodes_ += double(nodes);
      sample_seconds_ += seconds;
      return;
    }
    const double gpu_nodes = gpu_nodes_ += double(nodes);
    const double gpu_seconds = gpu_seconds_ += seconds;
    if (gpu_seconds < least_gpu_seconds || sample_seconds_ == 0) return;
    const double nodes_forgone = threads_ * sample_nodes_ / sample_seconds_ * gpu_seconds;
    if (nodes_forgone * gpu_seconds > tree_sharing_seconds * gpu_nodes) lasts_ = false;
  }

 private:
  static constexpr double least_sample_seconds = 0.3e-3;
  /// A tree is narrow at first, and the first launch loads the kernel.
  static constexpr double least_gpu_seconds = 10e-3;

  int threads_;
  std::atomic<bool> lasts_;
  std::atomic<double> sample_nodes_ = 0;
  std::atomic<double> sample_seconds_ = 0;
  std::atomic<double> gpu_nodes_ = 0;
  std::atomic<double> gpu_seconds_ = 0;
};

}  // namespace rivno::detail
