// What a rank does when it is short of work: whom it asks, and when it goes quiet.
#pragma once

#include <cstdint>
#include <vector>

#include "balancer/policy/plan.hpp"
#include "balancer/policy/victims.hpp"
#include "message.hpp"
#include "round_trip.hpp"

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

  /// After any answers, and before `advance`.
  void note_time(double now) { round_trip_.note_time(now); }
  /// Only a thief that asks the nearest ranks first ever finds that.
  [[nodiscard]] bool has_slow_link() const { return round_trip_.is_slow(); }
  /// After `advance`, on a rank with a slow link whose work will last `backlog_seconds`.
  void ask_ahead(double backlog_seconds, double now, Outbox& outbox);
  /// What a request tells that victim of a rank whose executors have the speed `own`.
  [[nodiscard]] Speed speed_for(int victim, Speed own) const;

  void on_loan(int from);
  void on_refusal(int from, double spare_seconds = 0);
  void on_offer(int from);

 private:
  [[nodiscard]] bool steals() const;
  int next_ring(int tries);
  void steal_round(double now, Outbox& outbox);
  void ask_many(int victim, double now, Outbox& outbox);
  void ask(int victim, double now, Outbox& outbox, bool is_probe = false);
  bool send_request(int victim, double now, Outbox& outbox, bool is_probe);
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

  /// Ranks that owe an answer.
  std::vector<int> asked_;
  /// The rank that is waited for until `patient_until_`.
  int awaited_ = -1;
  double patient_until_ = 0;
  RoundTrip round_trip_;
  double backlog_seconds_ = 0;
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
