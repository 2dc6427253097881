// The unfinished work of a rank with one worker. It models the runtime's class of the same name.
#pragma once

#include <rivno/balancer/distribution.hpp>
#include <rivno/balancer/job.hpp>
#include <rivno/balancer/work_stack.hpp>

#include "workload.hpp"

namespace simulator {

/// What the parts of one rank share.
struct Setting {
  const Scenario& scenario;
  const Workload& workload;
  int rank;
  double slowness;

  /// What the operators just called take on this rank.
  [[nodiscard]] double take_seconds() const { return slowness * workload.take_seconds(); }
  [[nodiscard]] balancer::CutMaker cut_maker(int index) const {
    return {workload.mode, rank, scenario.ranks, index};
  }
};

class Pool final : public balancer::Stock {
 public:
  explicit Pool(const Setting& setting);

  void seed(balancer::Hand& hand);

  /// The worker's own.
  balancer::WorkStack& stack() { return stack_; }
  /// Finds work for the empty stack. If there is none, the worker is idle until it does find some.
  bool refill();
  [[nodiscard]] bool has_work() const { return inbox_.pieces() > 0 || reserve_.pieces() > 0; }

  void note_pace(double item_seconds, double now);
  /// The time of the questions that follow.
  void note_time(double now) { now_ = now; }
  /// Whether anyone has wanted work since the last `take_demand`.
  [[nodiscard]] bool in_demand() const { return in_demand_; }
  bool take_demand() { return std::exchange(in_demand_, false); }

  /// The open stretch cannot end sooner than this, unless some of it is lent.
  double least_seconds();

  [[nodiscard]] bool hungry() const override { return idle_ && !has_work(); }
  [[nodiscard]] bool has_spare() const override;
  balancer::Loan lend(double share) override;
  void accept(balancer::Loan loan) override { inbox_.add(std::move(loan)); }

 private:
  balancer::Loan take_from_reserve();
  [[nodiscard]] bool pays_to_lend() const;

  const Setting& setting_;
  balancer::WorkStack inbox_;
  balancer::WorkStack reserve_;
  balancer::WorkStack stack_;
  bool idle_ = false;
  mutable bool in_demand_ = false;
  double item_seconds_ = 0;
  double piece_began_ = 0;
  double now_ = 0;
};

}  // namespace simulator
