// What a rank does when it has no work: whom it asks, and when it goes quiet.
#pragma once

#include <cstdint>
#include <vector>

#include "balancer/policy/plan.hpp"
#include "balancer/policy/victims.hpp"
#include "message.hpp"

namespace rivno::detail {

class Thief {
 public:
  /// One that `compares` victims robs the most loaded of several. That is for jobs with data: a
  /// rank that is found late cannot send its data quickly enough to all who could then help.
  Thief(StealPlan steal_plan, int rank, const VictimSelector& victims, std::uint64_t seed,
        bool compares = false);

  void advance(bool hungry, double now, Outbox& outbox);

  /// When a rank that stays hungry and gets no message next asks, after `advance` at `now`.
  [[nodiscard]] double next_try(double now) const;

  [[nodiscard]] bool awaits(double now) const { return now < patient_until_; }

  void on_loan(int from);
  void on_refusal(int from, double spare_seconds = 0);
  void on_offer(int from);

  [[nodiscard]] int breadth() const { return breadth_; }

 private:
  [[nodiscard]] bool steals() const;
  int next_ring(int tries);
  void steal_round(double now, Outbox& outbox);
  void ask_many(int victim, double now, Outbox& outbox);
  void ask(int victim, double now, Outbox& outbox, bool is_probe = false);
  void compare_victims(int tries, double now, Outbox& outbox);
  void note_answer(int from);
  void start_afresh();

  Balance balance_;
  int rank_;
  int breadth_;
  bool asks_root_first_;
  double delay_seconds_;
  const VictimSelector& victims_;
  Random random_;
  bool donor_is_spent_;
  bool compares_;

  /// Ranks that owe an answer. The last is waited for until `patient_until_`.
  std::vector<int> asked_;
  double patient_until_ = 0;
  std::vector<int> offers_;
  std::vector<int> unregistered_;
  bool asked_root_ = false;
  int tries_made_ = 0;
  int probes_made_ = 0;
  double probing_since_ = 0;
  struct Candidate {
    int rank = -1;
    double spare_seconds = 0;
  } best_;
  std::uint64_t rounds_ = 0;
  double quiet_seconds_ = 0;
  double quiet_until_ = 0;
};

}  // namespace rivno::detail
