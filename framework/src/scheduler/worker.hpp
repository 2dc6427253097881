// A worker's life: it does control tasks, works on the oldest job that has work for it, and waits.
#pragma once

#include <functional>
#include <vector>

#include "worker_job.hpp"

namespace rivno::detail {

class Worker {
 public:
  /// With `polls` it may call MPI.
  Worker(ReadyQueue& ready, ProgressEngine& progress_engine, TimeCounter& counter, int index,
         bool polls, double spin_seconds)
      : ready_(ready),
        progress_engine_(progress_engine),
        counter_(counter),
        index_(index),
        polls_(polls),
        spin_seconds_(spin_seconds) {}

  /// Returns when its jobs have stopped and no shift is on. It also returns between two slices if
  /// there is a `pause` and that is true, and must then be run again on the same thread.
  void run(const std::function<bool()>& pause = {});

 private:
  void look_round();
  /// True if anything came. `waiting` is what the worker then goes back to.
  bool poll_while_waiting(Activity waiting);
  [[nodiscard]] bool is_done() const { return worker_jobs_.empty() && !ready_.is_on_shift(); }
  [[nodiscard]] bool has_news(const Interruption& interruption);
  void wait(const Interruption& interruption);
  /// Whether this worker, when idle, wakes by itself to look for messages. One a rank is enough.
  [[nodiscard]] bool keeps_watch() const { return index_ == 0 && polls_; }

  ReadyQueue& ready_;
  ProgressEngine& progress_engine_;
  TimeCounter& counter_;
  int index_;
  bool polls_;
  double spin_seconds_;
  /// Oldest first.
  std::vector<WorkerJob> worker_jobs_;
  std::uint64_t last_read_ = 0;
};

}  // namespace rivno::detail
