// Computes the slices that one of the balancer's slicers chooses, on one worker's executor, and
// books their time. Each kind of work has its own runner; this is what they share.
#pragma once

#include <memory>
#include <optional>

#include "job.hpp"
#include "time_counters.hpp"
#include "worker_results.hpp"

namespace rivno::detail {

/// What one worker computes with.
struct WorkerDevice {
  int worker = 0;
  /// It may call MPI.
  bool polls = false;
  std::unique_ptr<Executor> executor;
  /// Null on the CPU.
  Gpu* gpu = nullptr;
};

class SliceRunner : protected Slicer::Host {
 public:
  /// False when the worker's stack is empty, or the runner is blocked.
  virtual bool slice() = 0;
  /// The stack has new work.
  virtual void restart();
  /// The worker has spent time on something else since the last slice. With `is_behind`, an older
  /// job will have it back.
  virtual void resume(bool /*is_behind*/) { pass(&TimeAccount::overhead_seconds); }
  /// It holds a piece whose data had not come at the last `slice`.
  [[nodiscard]] virtual bool is_blocked() const { return false; }
  /// It is blocked, and `slice` is not worth a try yet. It must be asked whenever the workers'
  /// event is notified, since it may have memory to give up.
  virtual bool is_waiting() { return false; }

  WorkerResults& results() { return *results_; }

 protected:
  SliceRunner(Job& job, WorkerDevice device);
  /// For the constructor of each runner.
  void attach(Slicer& slicer);

  /// Calls `compute` between the hooks' `before_piece` and `after_piece`.
  template <class Compute>
  void with_hooks(const Piece& piece, bool is_walk, const Compute& compute) {
    const auto after = [](const JobSpec* spec) {
      for (JobHook* const hook : spec->hooks) hook->after_piece();
    };
    const std::unique_ptr<const JobSpec, decltype(after)> at_end(&job_.spec, after);
    for (JobHook* const hook : job_.spec.hooks)
      hook->before_piece(device_.worker, piece, is_walk, lap_began_);
    compute();
  }

  /// Computes the slicer's batch, whose results `fold_batch` then takes.
  void compute_batch();
  void fold_batch() { results_->add(batch_results_, lap_began_); }

  /// Books and returns the seconds since the last lap, which went into a piece.
  double lap(Activity done = &TimeAccount::compute_seconds);
  /// The same for time that went into getting one.
  void lap_of_splits() {
    lap(work_.user_splits ? &TimeAccount::split_seconds : &TimeAccount::overhead_seconds);
  }
  /// The same for a walk.
  double lap_of_steps(std::uint64_t steps);

  bool try_split(const Piece& piece, std::vector<Piece>& parts) final;
  void flush_results() final;
  void settle(std::vector<PartialResult> partials) override {
    job_.channel.settle(device_.worker, std::move(partials));
  }
  [[nodiscard]] bool is_stopping() const final { return gate_.is_shut(); }
  [[nodiscard]] bool is_cut_short() const final { return work_.shared.is_stopped(); }
  void leave_out(const Piece& piece) final { work_.shared.leave_open(piece.priority); }
  [[nodiscard]] double now() const final { return lap_began_; }
  void poll(bool urgent) final;

  Job& job_;
  Work& work_;
  WorkerDevice device_;
  WorkerRecord& record_;
  /// Null unless snapshots are taken.
  Safepoints::WorkerLock* const snapshot_lock_;

 private:
  void pass(Activity done);
  void show_sample(const Piece& piece, double seconds);

  const Gate& gate_;
  TimeCounter& counter_;
  Slicer* slicer_ = nullptr;
  std::optional<WorkerResults> results_;
  std::vector<Opaque> batch_results_;
  std::vector<JobHook*> samplers_;
  double lap_began_ = 0;
};

/// For pieces that have a size, with or without data.
std::unique_ptr<SliceRunner> run_by_size(Job& job, WorkerDevice device);
/// For pieces that have no size.
std::unique_ptr<SliceRunner> run_by_steps(Job& job, WorkerDevice device);
/// For an executor that explores a tree on its GPU.
std::unique_ptr<SliceRunner> run_frontier(Job& job, WorkerDevice device);

}  // namespace rivno::detail
