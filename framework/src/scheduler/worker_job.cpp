#include "worker_job.hpp"

#include "base/clock.hpp"
#include "job.hpp"

namespace rivno::detail {

bool consume(RowStream& stream, JobChannel& channel) {
  try {
    if (channel.stopping() || !stream.consume()) return false;
  } catch (...) {
    channel.fail();
  }
  // The buffer has room again.
  channel.worker_event().notify();
  return true;
}

// Returns what `step` does, and true where the job has stopped, since that too is for the worker to
// act on.
template <class Step>
bool WorkerJob::visit(const Step& step) {
  Gate& gate = *handle_.gate;
  if (stays_ ? gate.is_shut() : !gate.enter()) return true;
  Job& job = *handle_.job;
  bool answer = true;
  std::unique_lock safepoint = sit();
  try {
    if (!stays_ && !job.devices.empty()) {
      stays_ = true;
      if (job.devices[index_].executor) begin_slicing(std::move(job.devices[index_]));
    }
    answer = step(job);
  } catch (...) {
    job.channel.fail();
  }
  safepoint = {};
  if (!stays_) gate.leave();
  return answer;
}

std::unique_lock<Safepoints::Safepoint> WorkerJob::sit() {
  Safepoints* const safepoints = handle_.job->context.safepoints;
  return safepoints != nullptr ? std::unique_lock((*safepoints)[index_])
                               : std::unique_lock<Safepoints::Safepoint>();
}

bool WorkerJob::keep_up() {
  const Gate& gate = *handle_.gate;
  if (gate.has_merge() || is_blocked()) {
    visit([&](Job&) {
      while (gate.has_merge() && !gate.is_shut()) merge();
      // It may have memory to give up.
      return is_blocked() && slicer_->is_waiting();
    });
  }
  if (!gate.is_shut()) return true;
  if (stays_) leave();
  return false;
}

bool WorkerJob::work(const Interruption& interruption, bool is_behind) {
  return visit([&](Job&) { return take_turn(interruption, is_behind); });
}

bool WorkerJob::has_news() {
  return visit([&](Job& job) {
    if (handle_.gate->has_merge()) return true;
    return is_blocked() ? !slicer_->is_waiting() : job.pool.has_work_for(index_);
  });
}

bool WorkerJob::take_turn(const Interruption& interruption, bool is_behind) {
  Job& job = *handle_.job;
  const bool streams = consumes_stream();
  if (const double began = streams ? now_seconds() : 0;
      streams && consume(*job.stream, job.channel)) {
    // A sink is what a map has in place of a merge.
    job.channel.try_poll(book_merge(began));
    return true;
  }
  if (slicer_) slicer_->resume();
  while (true) {
    if (slicer_) slicer_->set_behind(is_behind);
    while (slicer_ && slicer_->slice()) {
      if (streams || interruption.has_come()) return true;
    }
    // The next piece, in this job or another, may be long.
    if (handle_.gate->has_merge()) return true;
    int lender = -1;
    if (is_blocked() || !job.pool.refill(index_, &lender)) return false;
    if (job.profile && lender >= 0) job.profile->note_steal(index_, lender);
    stays_ = true;
    if (!slicer_) begin_slicing({job.context.work.open_cpu()});
    slicer_->restart();
    if (job.channel.stopping()) return true;
  }
}

void WorkerJob::begin_slicing(WorkerDevice device) {
  const JobContext& context = handle_.job->context;
  const bool explores = device.gpu != nullptr && device.gpu->offer.explores;
  const auto make = context.work.has_needs ? slicer_with_data
                    : context.work.sized   ? slicer_by_size
                    : explores             ? slicer_of_frontier
                                           : slicer_by_steps;
  slicer_ = make(context, index_, std::move(device));
  if (context.safepoints != nullptr) (*context.safepoints)[index_].slicer = slicer_.get();
}

void WorkerJob::merge() {
  Job& job = *handle_.job;
  std::optional<PendingMerge> pending = job.channel.take_merge();
  if (!pending) return;
  const double began = now_seconds();
  std::vector<PartialResult> merged;
  merged.push_back(std::move(*pending).run(job.context.work));
  book_merge(began);
  job.channel.settle(std::move(merged));
}

double WorkerJob::book_merge(double began) {
  Job& job = *handle_.job;
  const double ended = now_seconds();
  job.workers[index_].busy_seconds += ended - began;
  job.context.counters[index_].book(&TimeAccount::overhead_seconds, began);
  job.context.counters[index_].book(&TimeAccount::merge_seconds, ended);
  return ended;
}

void WorkerJob::leave() {
  WorkerRecord& record = handle_.job->workers[index_];
  const Work& work = handle_.job->context.work;
  if (slicer_) {
    const std::unique_lock safepoint = sit();
    if (safepoint) safepoint.mutex()->slicer = nullptr;
    record.busy_seconds += slicer_->busy_seconds();
    record.pieces = slicer_->pieces();
    record.worst_item_seconds = slicer_->worst_item_seconds();
    record.longest_slice_seconds = slicer_->longest_seconds();
    try {
      if (work.tallies) record.tally = slicer_->take_tally();
    } catch (...) {
      record.tally_error = std::current_exception();
    }
    slicer_.reset();
  }
  stays_ = false;
  handle_.gate->leave();
}

void WorkerJob::count_wait(double began, double ended) {
  Job& job = *handle_.job;
  job.workers[index_].io_wait_seconds += ended - began;
  if (job.profile) job.profile->note_wait(index_, began, ended);
}

bool WorkerJob::consumes_stream() const {
  return stays_ && index_ == 0 && handle_.job->stream != nullptr;
}

bool WorkerJob::needs_watching() const {
  return stays_ && handle_.job->pool.throughput().could_hold_up(index_);
}

}  // namespace rivno::detail
