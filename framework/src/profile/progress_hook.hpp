// Sends a job's progress to rank 0, which shows it under `--progress`.
#pragma once

#include <string>

#include "progress.hpp"
#include "scheduler/job.hpp"
#include "scheduler/scheduler.hpp"

namespace rivno::detail {

class ProgressHook final : public JobHook {
 public:
  ProgressHook(Progress& display, std::string name) : display_(display), name_(std::move(name)) {}

  void before_start(Job& job, InitialWork& /*initial*/) override { job_ = &job; }
  void on_connect() override {
    if (job_ == nullptr) return;
    display_.begin(name_, job_->work.start == Start::own_root ? 0 : job_->items, now_seconds(),
                   job_->restored_items);
    next_ = now_seconds() + interval_seconds;
  }

  bool on_poll(JobProtocol& protocol, double now, bool is_oldest) override {
    if (!is_oldest || job_ == nullptr || now < next_) return false;
    next_ = now + interval_seconds;
    JobProgress own{job_->pool.items_done()};
    for (int worker = 0; worker < job_->spec.workers(); ++worker) {
      if (job_->spec.slots[worker].weight > 0)
        add_to(own.account, job_->scheduler.counters[worker].peek(now));
    }
    const JobProgress all = protocol.share_progress(own);
    if (job_->spec.rank == 0)
      display_.update(all, now, job_->scheduler.delay_note.get(), job_->work.shared.final_bound());
    return false;
  }

 private:
  static constexpr double interval_seconds = 0.2;

  Progress& display_;
  std::string name_;
  /// Null if the job failed before it could start.
  Job* job_ = nullptr;
  double next_ = 0;
};

}  // namespace rivno::detail
