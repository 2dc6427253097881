// A rank's one worker. It runs the balancer's slicers as the runtime does, and moves its clock on
// by what each slice would take.
#pragma once

#include <memory>

#include "balancer/pool/data_slicer.hpp"
#include "balancer/pool/step_slicer.hpp"
#include "job_channel.hpp"

namespace simulator {

class Worker final : private balancer::Slicer::Host {
 public:
  /// `cache` is null for a job without data. `clock` is when the worker's present step ends.
  Worker(const RankContext& context, balancer::Pool& pool, JobChannel& channel, BufferCache* cache,
         double& clock);

  /// Starts the next slice. False when the stack is empty, or the worker is blocked.
  bool begin();
  /// Goes on with the slice, now that its operator has returned. False when none is under way.
  bool proceed();
  /// The stack has new work.
  void restart();
  /// The worker has spent time on something else since the last slice.
  void resume() { lap_began_ = clock_; }

  /// It holds a piece whose data had not come at the last `begin`.
  [[nodiscard]] bool is_blocked() const { return with_data_ && with_data_->is_blocked(); }
  bool has_its_data() { return buffers_->is_ready(); }
  /// It sends nothing for this long after its present step, unless some of its work is lent.
  [[nodiscard]] double quiet_seconds();
  [[nodiscard]] const balancer::RankRecord& record() const { return record_; }

 private:
  bool begin_by_size();
  bool begin_by_steps();
  void visit_node();
  void compute_batch();
  void count_pieces(std::uint64_t pieces);
  double lap() { return clock_ - std::exchange(lap_began_, clock_); }

  bool try_split(const balancer::Piece& piece, std::vector<balancer::Piece>& parts) override {
    return context_.workload.try_split(piece, parts);
  }
  void settle(std::vector<balancer::PartialResult> partials) override;
  [[nodiscard]] bool is_stopping() const override { return false; }
  [[nodiscard]] double now() const override { return lap_began_; }
  void poll(bool urgent) override;

  const RankContext& context_;
  balancer::Pool& pool_;
  JobChannel& channel_;
  double& clock_;
  std::unique_ptr<balancer::WorkerBuffers> buffers_;
  // One of these three is set. `sized_` points at either of the first two.
  std::unique_ptr<balancer::SizeSlicer> plain_;
  std::unique_ptr<balancer::DataSlicer> with_data_;
  std::unique_ptr<balancer::StepSlicer> by_steps_;
  balancer::SizeSlicer* sized_ = nullptr;

  bool is_in_slice_ = false;
  /// The stack has pieces whose data it may ask for at any time.
  bool may_fetch_ = false;
  double lap_began_ = 0;
  std::vector<balancer::Opaque> results_;
  balancer::RankRecord record_;
};

std::unique_ptr<balancer::WorkerBuffers> worker_buffers(const RankContext& context,
                                                        BufferCache& cache, const double& clock);

}  // namespace simulator
