// A worker's loop: it runs control tasks, works on the oldest job that has work for it, and waits.
#pragma once

#include <vector>

#include "worker_job.hpp"

namespace rivno::detail {

/// It lasts as long as the Runtime. One thread at a time runs it, and the same one while it has a
/// job.
class Worker {
 public:
  Worker(Scheduler& scheduler, int index);

  void run(const Until& until, bool on_calling_thread);

  /// For its own thread.
  [[nodiscard]] bool has_jobs() const {
    return !jobs_.empty() || ready_.last_serial() > last_read_;
  }

 private:
  void update_jobs(bool on_calling_thread);
  void wait(const Interruption& interruption);
  [[nodiscard]] bool has_news(const Interruption& interruption);
  /// True if anything came. `waiting` is what the worker then goes back to.
  bool poll_while_waiting(Activity waiting);

  Scheduler& scheduler_;
  ReadyQueue& ready_;
  ProgressEngine& engine_;
  TimeCounter& counter_;
  const int index_;
  /// It may call MPI.
  bool polls_ = false;
  /// Oldest first.
  std::vector<WorkerJob> jobs_;
  std::uint64_t last_read_ = 0;
};

}  // namespace rivno::detail
