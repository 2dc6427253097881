// One job's reading of the blocks that other ranks of this host hold in shared memory.
#pragma once

#include <algorithm>
#include <atomic>
#include <span>

#include "arrays/host_array.hpp"
#include "arrays/source.hpp"

namespace rivno::detail {

class HostViews {
 public:
  explicit HostViews(JobId job) : job_(job) {}

  /// Takes what the whole problem needs, and lets the host's other ranks use this one's part of it.
  void begin(std::span<const Need> needs, int rank) {
    for (const Need& need : needs) {
      if (!need.source->on_host || is_open(*need.source)) continue;
      need.source->on_host->note_begun(rank, job_);
      arrays_.push_back(need.source->shared_from_this());
    }
  }

  // For any worker.
  /// Empty where the need takes a buffer, unless this rank holds it whole.
  [[nodiscard]] std::optional<Patch> find(const Need& need) const {
    // A piece may outlast its job on the owner, if a third rank has left, so it must not write
    // there.
    return need.access == Access::read && is_open(*need.source)
               ? need.source->on_host->find(need.box)
               : std::nullopt;
  }
  /// Of a need that `find` finds: whether it may be used yet. If not, `has_news` will say when to
  /// ask again.
  [[nodiscard]] bool is_ready(const Need& need) {
    if (need.source->on_host->ranks_before(job_, need.box) == 0) return true;
    is_awaited_ = true;
    return false;
  }

  /// For the thread that polls: whether more ranks have begun the job.
  bool has_news() {
    if (!is_awaited_ || late_ranks_ == 0) return false;
    int late = 0;
    for (const SharedSource& array : arrays_)
      late += array->on_host->ranks_before(job_, array->bounds);
    return std::exchange(late_ranks_, late) != late;
  }

 private:
  [[nodiscard]] bool is_open(const Source& array) const {
    return std::ranges::find(arrays_, &array, &SharedSource::get) != arrays_.end();
  }

  JobId job_;
  std::vector<SharedSource> arrays_;
  std::atomic<bool> is_awaited_ = false;
  /// At the last look, once for each array.
  int late_ranks_ = -1;
};

}  // namespace rivno::detail
