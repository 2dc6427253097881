// The unfinished work of a rank with one worker. It models the runtime's class of the same name.
#pragma once

#include "balancer/core/work_stack.hpp"
#include "balancer/partition/distribution.hpp"
#include "balancer/protocol/job_protocol.hpp"
#include "rank_context.hpp"

namespace simulator {

class Pool final : public balancer::WorkSource {
 public:
  explicit Pool(const RankContext& setting);

  void seed(balancer::Assignment& assignment);

  /// The worker's own.
  balancer::WorkStack& stack() { return stack_; }
  /// Finds work for the empty stack. If there is none, the worker is idle until it does find some.
  bool refill();
  [[nodiscard]] bool has_work() const {
    return setting_.computes() && (inbox_.pieces() > 0 || reserve_.pieces() > 0);
  }

  void note_pace(double item_seconds, double now);
  /// In a job with data: what a thief would save and pay for the items of the stack.
  struct TransferCost {
    double item_seconds = 0;
    double item_bytes = 0;
    /// In the piece that is about to start; 0 before the first.
    double piece_items = 0;
  };
  void note_transfer_cost(TransferCost cost) { cost_ = cost; }
  void note_link(double byte_seconds) { speed_.byte_seconds = byte_seconds; }
  /// The time of the questions that follow.
  void note_time(double now) { now_ = now; }
  /// Whether anyone has wanted work since the last `take_demand`.
  [[nodiscard]] bool in_demand() const { return in_demand_; }
  bool take_demand() { return std::exchange(in_demand_, false); }

  /// The open range cannot end sooner than this, unless some of it is lent.
  double least_seconds();

  [[nodiscard]] bool hungry() const override { return idle_ && !has_work(); }
  [[nodiscard]] bool has_spare() const override;
  [[nodiscard]] balancer::Speed speed() const override { return speed_; }
  [[nodiscard]] double share_for(balancer::Speed thief) const override;
  balancer::Loan lend(double share) override;
  void accept(balancer::Loan loan) override { inbox_.add(std::move(loan)); }

 private:
  balancer::Loan take_loan(double share);
  balancer::Loan take_from_reserve();
  [[nodiscard]] double seconds_saved_an_item() const;
  [[nodiscard]] bool pays_to_lend() const;

  const RankContext& setting_;
  balancer::WorkStack inbox_;
  balancer::WorkStack reserve_;
  balancer::WorkStack stack_;
  bool idle_ = false;
  mutable bool in_demand_ = false;
  double item_seconds_ = 0;
  double piece_began_ = 0;
  double now_ = 0;
  TransferCost cost_;
  balancer::Speed speed_;
};

}  // namespace simulator
