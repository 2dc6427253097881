#include "slice_runner.hpp"

#include <algorithm>

#include "mpi/exit_guard.hpp"
#include "scheduler.hpp"

namespace rivno::detail {

SliceRunner::SliceRunner(Job& job, WorkerDevice device)
    : job_(job),
      work_(job.work),
      device_(std::move(device)),
      record_(job.workers[device_.worker]),
      snapshot_lock_(job.safepoints ? &(*job.safepoints)[device_.worker] : nullptr),
      gate_(*job.gate),
      counter_(job.scheduler.counters[device_.worker]) {
  device_.executor->attach(job.spec.rank, device_.worker, work_.shared);
}

void SliceRunner::attach(Slicer& slicer) {
  slicer_ = &slicer;
  results_.emplace(work_, *device_.executor, slicer, job_.spec.serializer);
}

void SliceRunner::restart() {
  pass(&TimeAccount::overhead_seconds);
  slicer_->restart();
}

void SliceRunner::compute_batch() {
  // Splitting ends when the job does, so the batch may hold a piece of any size.
  if (is_stopping()) return;
  const std::vector<Piece>& batch = slicer_->batch;
  const Safepoints::Released safepoint(snapshot_lock_);
  const RunningPiece::Scope watched(job_.scheduler.running.at(device_.worker), work_,
                                    batch.front());
  if (device_.gpu != nullptr) {
    device_.gpu->occupy([&] { device_.executor->compute(batch, batch_results_); });
  } else {
    // A CPU's batch is one piece. Only a worker's first has a tally to itself.
    const InOperator running(&work_, &batch.front());
    samplers_.clear();
    if (!work_.tallies() || record_.pieces == 0) {
      std::ranges::copy_if(job_.spec.hooks, std::back_inserter(samplers_), &JobHook::wants_sample);
    }
    const double began = samplers_.empty() ? 0 : now_seconds();
    with_hooks(batch.front(), false, [&] { device_.executor->compute(batch, batch_results_); });
    if (!samplers_.empty()) show_sample(batch.front(), now_seconds() - began);
  }
  record_.pieces += batch.size();
}

void SliceRunner::show_sample(const Piece& piece, double seconds) {
  // A piece that has seen a stop may have left off.
  if (work_.shared.wants_no_more()) return;
  if (const RowMeter* const meter = device_.executor->row_meter; meter != nullptr && meter->rest)
    return;
  Opaque& result = batch_results_.front();
  if (work_.tallies()) result = device_.executor->take_tally();
  for (JobHook* const hook : samplers_) hook->on_sample(piece, result, seconds);
}

// In a tree, splitting is the work, and may take as long as any piece.
bool SliceRunner::try_split(const Piece& piece, std::vector<Piece>& parts) {
  const Safepoints::Released safepoint(snapshot_lock_);
  return work_.try_split(piece, parts);
}

// A tally belongs to no range.
void SliceRunner::flush_results() {
  if (!work_.tallies()) results_->flush();
}

void SliceRunner::poll(bool urgent) {
  ProgressEngine& engine = job_.scheduler.engine;
  const bool is_due = (job_.spec.ranks > 1 || job_.spec.needs_polling) &&
                      lap_began_ - engine.last_worker_poll() >= waiting::poll_interval_seconds;
  if (!device_.polls || !(urgent || is_due)) return;
  lap_of_splits();
  engine.try_poll(lap_began_);
  pass(&TimeAccount::communication_seconds);
}

void SliceRunner::pass(Activity done) {
  lap_began_ = now_seconds();
  counter_.book(done, lap_began_);
}

double SliceRunner::lap(Activity done) {
  const double began = lap_began_;
  pass(done);
  const double seconds = lap_began_ - began;
  if (done != &TimeAccount::overhead_seconds) record_.busy_seconds += seconds;
  record_.longest_slice_seconds = std::max(record_.longest_slice_seconds, seconds);
  return seconds;
}

double SliceRunner::lap_of_steps(std::uint64_t steps) {
  const double began = lap_began_;
  const double seconds = lap();
  job_.pool.note_done(device_.worker, steps);
  for (JobHook* const hook : job_.spec.hooks)
    hook->on_slice(device_.worker, {began, seconds, steps});
  return seconds;
}

}  // namespace rivno::detail
