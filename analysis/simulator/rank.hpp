// One rank: a worker, and the progress thread that shares its core and answers during long pieces.
#pragma once

#include <memory>

#include "worker.hpp"

namespace simulator {

/// A rank is not simulated while no other could tell, and then catches up all at once. It
/// makes the same steps at the same times as if it had been woken for each.
class Rank final : private balancer::Pool::Host {
 public:
  /// `cache` is null for a job without data.
  Rank(const RankContext& context, balancer::RankTopology topology,
       std::unique_ptr<BufferCache> cache, JobChannel::Send send);

  void start(balancer::Assignment assignment, double now);
  void expect(balancer::Message message, double arrival);
  void expect(const DataMessage& message, double arrival) { cache_->expect(message, arrival); }

  /// It sends nothing before this time, unless it is told to expect a message.
  [[nodiscard]] double due() const;
  void run_until(double now);

  [[nodiscard]] bool has_returned() const { return phase_ == Phase::returned; }
  /// For rank 0, once it has returned.
  [[nodiscard]] Outcome outcome() const;
  /// Once its worker has stopped.
  [[nodiscard]] balancer::RankRecord record() const;

 private:
  enum class Phase : std::uint8_t { working, waiting, blocked, termination, returned };

  [[nodiscard]] double now() const override { return now_; }
  void work();
  void begin_wait(Phase phase);
  void look();
  [[nodiscard]] double next_look() const;
  void make_progress();

  RankContext context_;
  /// The time of the event in progress.
  double now_ = 0;
  /// Declared first, so that it outlives the members that hold buffer sets.
  std::unique_ptr<BufferCache> cache_;
  balancer::JobShape shape_;
  balancer::Pool pool_;
  JobChannel channel_;
  /// When the worker's present step ends, or its last look did.
  double clock_ = 0;
  Worker worker_;
  Phase phase_ = Phase::working;
  /// The open range lasts at least until then.
  double busy_until_ = 0;
  double worker_received_at_ = 0;
  double wait_began_ = 0;
  double communication_before_wait_ = 0;
  double io_wait_seconds_ = 0;

  double progress_thread_due_ = never;
  double progress_thread_received_at_ = 0;
  double rest_seconds_;
};

}  // namespace simulator
