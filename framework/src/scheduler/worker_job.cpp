#include "worker_job.hpp"

#include "scheduler.hpp"

namespace rivno::detail {

/// While it lasts the worker is inside the gate and holds its snapshot lock, unless the job has
/// stopped.
class WorkerJob::Visit {
 public:
  explicit Visit(WorkerJob& own)
      : own_(own),
        is_inside_(own.stays_ ? !own.handle_.gate->is_shut() : own.handle_.gate->enter()) {
    if (!is_inside_) return;
    Job& job = *own.handle_.job;
    // With no other job to turn to, it spares the gate's counter.
    own.stays_ |= job.spec.is_alone;
    if (job.safepoints) lock_ = std::unique_lock((*job.safepoints)[own.worker_]);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    lock_ = {};
    if (is_inside_ && !own_.stays_) own_.handle_.gate->leave();
  }
  explicit operator bool() const { return is_inside_; }

 private:
  WorkerJob& own_;
  bool is_inside_;
  std::unique_lock<Safepoints::WorkerLock> lock_;
};

bool WorkerJob::keep_up() {
  const Gate& gate = *handle_.gate;
  if (gate.has_merge() || is_blocked()) {
    if (const Visit visit(*this); visit) {
      try {
        while (gate.has_merge() && !gate.is_shut()) merge();
        if (is_blocked()) runner_->is_waiting();
      } catch (...) {
        handle_.job->channel.fail();
      }
    }
  }
  if (!gate.is_shut()) return true;
  if (stays_) leave();
  return false;
}

// It also returns true where the job has stopped, since that too is for the worker to act on.
bool WorkerJob::work(const Interruption& interruption, bool is_behind) {
  const Visit visit(*this);
  if (!visit) return true;
  Job& job = *handle_.job;
  const OpenMpLimit limit(job.cores_per_worker);
  try {
    if (const double began = consumes_rows() ? now_seconds() : 0; began > 0 && job.consume_rows()) {
      // A sink is what a map has in place of a merge.
      job.scheduler.engine.try_poll(book_merge(began));
      return true;
    }
    do {
      if (runner_) runner_->resume(is_behind);
      while (runner_ && runner_->slice()) {
        if (consumes_rows() || interruption.has_come()) return true;
      }
      // The next piece, in this job or another, may be long.
      if (handle_.gate->has_merge()) return true;
      if (is_blocked() || !refill()) return false;
    } while (!handle_.gate->is_shut());
  } catch (...) {
    job.scheduler.counters[worker_].book(&TimeAccount::compute_seconds, now_seconds());
    job.channel.fail();
  }
  return true;
}

bool WorkerJob::has_news(const Interruption& interruption) {
  const Visit visit(*this);
  if (!visit || handle_.gate->has_merge() || (consumes_rows() && interruption.has_come()))
    return true;
  if (is_short()) {
    const double now = now_seconds();
    if (now < next_look_) return false;
    next_look_ = now + ShortRun::look_interval_seconds;
  }
  return is_blocked() ? !runner_->is_waiting() : handle_.job->pool.has_work_for(worker_);
}

bool WorkerJob::refill() {
  Job& job = *handle_.job;
  int victim = -1;
  if (!job.pool.refill(worker_, &victim)) {
    if (is_short()) next_look_ = now_seconds() + ShortRun::look_interval_seconds;
    return false;
  }
  for (JobHook* const hook : job.spec.hooks) {
    if (victim >= 0) hook->on_steal(worker_, victim);
  }
  stays_ = true;
  if (!runner_) open_runner();
  runner_->restart();
  return true;
}

void WorkerJob::open_runner() {
  Job& job = *handle_.job;
  const std::vector<WorkerSlot>& slots = job.spec.slots;
  WorkerDevice device{worker_, polls_, nullptr};
  if (const int number = slots[worker_].device; number == WorkerSlot::cpu) {
    device.executor = job.work.open_cpu();
  } else {
    device.gpu = &*std::ranges::find(job.spec.gpus, number, &Gpu::number);
    const auto first = std::ranges::find(slots, number, &WorkerSlot::device) - slots.begin();
    device.executor = std::move(device.gpu->offer.executors[worker_ - first]);
  }
  const bool explores = device.gpu != nullptr && device.gpu->offer.explores;
  const auto run = job.work.sized || job.work.has_needs ? run_by_size
                   : explores                           ? run_frontier
                                                        : run_by_steps;
  runner_ = run(job, std::move(device));
  if (job.safepoints) (*job.safepoints)[worker_].results = &runner_->results();
}

void WorkerJob::merge() {
  Job& job = *handle_.job;
  std::optional<PendingMerge> pending = job.channel.take_merge();
  if (!pending) return;
  const double began = now_seconds();
  std::vector<PartialResult> merged;
  merged.push_back(std::move(*pending).run(job.work));
  book_merge(began);
  job.channel.settle(worker_, std::move(merged));
}

double WorkerJob::book_merge(double began) {
  Job& job = *handle_.job;
  const double ended = now_seconds();
  job.workers[worker_].busy_seconds += ended - began;
  job.scheduler.counters[worker_].book(&TimeAccount::overhead_seconds, began);
  job.scheduler.counters[worker_].book(&TimeAccount::merge_seconds, ended);
  return ended;
}

void WorkerJob::leave() {
  Job& job = *handle_.job;
  if (runner_) {
    std::unique_lock<Safepoints::WorkerLock> lock;
    if (job.safepoints) {
      lock = std::unique_lock((*job.safepoints)[worker_]);
      lock.mutex()->results = nullptr;
    }
    WorkerRecord& record = job.workers[worker_];
    try {
      if (job.work.tallies()) record.tally = runner_->results().take_tally();
    } catch (...) {
      record.tally_error = std::current_exception();
    }
    runner_.reset();
  }
  stays_ = false;
  handle_.gate->leave();
}

void WorkerJob::count_wait(double began, double ended) {
  Job& job = *handle_.job;
  job.workers[worker_].io_wait_seconds += ended - began;
  for (JobHook* const hook : job.spec.hooks) hook->on_data_wait(worker_, began, ended);
}

bool WorkerJob::needs_timed_wait() const {
  return is_short() || (stays_ && (handle_.job->spec.gpu_starts_alone ||
                                   handle_.job->pool.throughput().could_hold_up(worker_)));
}

}  // namespace rivno::detail
