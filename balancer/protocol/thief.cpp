#include "thief.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "balancer/policy/plan.hpp"

namespace rivno::detail {
namespace {

constexpr int tries_before_quiet = 4;

constexpr int most_probes = 16;
// Of the most work that a probe has found, the part that the thief may spend looking for more.
constexpr double probing_share = 1.0 / 32;

// A victim may be stalled, or not in the job yet. Its answer is still welcome later.
constexpr double patience_seconds = 5e-3;

// Lifelines miss spare work that lies behind ranks that are busy with one long piece each, so a
// quiet rank still asks now and then.
constexpr double first_quiet_seconds = 1e-3;
constexpr double longest_quiet_seconds = 0.25;

// Over a slow link, a rank starts to ask when its work will last only this many round trips. That
// leaves time for several refusals.
constexpr double lead_round_trips = 16;

}  // namespace

Thief::Thief(StealPlan steal_plan, int rank, const VictimSelector& victims, std::uint64_t seed,
             bool compares)
    : balance_(steal_plan.balance),
      rank_(rank),
      breadth_(has_single_donor(steal_plan.balance) ? 1 : steal_plan.breadth),
      asks_root_first_(steal_plan.streamed && rank > 0),
      delay_seconds_(steal_plan.delay_seconds),
      victims_(victims),
      random_(seed),
      donor_is_spent_(rank == 0),
      compares_(compares && breadth_ == 1 && victims.ranks() > 2),
      unregistered_(victims.lifelines()) {
  if (asks_root_first_ && std::ranges::count(unregistered_, 0) == 0) unregistered_.push_back(0);
}

void Thief::advance(bool hungry, double now, Outbox& outbox) {
  backlog_seconds_ = 0;
  if (!hungry) {
    start_afresh();
  } else if (delay_seconds_ > 0) {
    patient_until_ = now + std::exchange(delay_seconds_, 0);
  } else if (has_single_donor(balance_)) {
    if (!donor_is_spent_ && asked_.empty()) ask(0, now, outbox);
  } else if (steals() && now >= patient_until_) {
    steal_round(now, outbox);
  }
}

// One request at a time, and only to far ranks, since near ones answer soon enough when asked
// later.
void Thief::ask_ahead(double backlog_seconds, double now, Outbox& outbox) {
  if (round_trip_.is_timing() || backlog_seconds > lead_round_trips * round_trip_.seconds()) return;
  backlog_seconds_ = backlog_seconds;
  send_request(victims_.pick(victims_.rings() - 1, random_), now, outbox, false);
}

Speed Thief::speed_for(int victim, Speed own) const {
  Speed speed = own.part(breadth_);
  speed.has_slow_link = has_slow_link();
  if (speed.has_slow_link && victims_.is_in_widest_ring(victim)) {
    speed.round_trip_seconds = round_trip_.seconds();
    speed.backlog_seconds = backlog_seconds_;
  }
  return speed;
}

double Thief::next_try(double now) const {
  if (!steals()) return std::numeric_limits<double>::infinity();
  return now < patient_until_ ? patient_until_ : quiet_until_;
}

bool Thief::steals() const { return is_all_to_all(balance_) && victims_.rings() > 0; }

void Thief::steal_round(double now, Outbox& outbox) {
  if (asks_root_first_ && !std::exchange(asked_root_, true)) ask(0, now, outbox);
  while (!offers_.empty() && now >= patient_until_) {
    ask_many(offers_.back(), now, outbox);
    offers_.pop_back();
  }
  const int rings = victims_.rings();
  const int tries = std::min(std::max(tries_before_quiet, rings), victims_.ranks() - 1);
  if (compares_) compare_victims(tries, now, outbox);
  while (tries_made_ < tries && now >= patient_until_) {
    ask_many(victims_.pick(next_ring(tries), random_), now, outbox);
  }
  if (now < patient_until_) return;

  for (const int lifeline : unregistered_) outbox.post(Kind::lifeline, lifeline);
  unregistered_.clear();
  if (now < quiet_until_) return;
  if (quiet_seconds_ > 0) ask_many(victims_.pick(random_.below(rings), random_), now, outbox);
  quiet_seconds_ = std::clamp(2 * quiet_seconds_, first_quiet_seconds, longest_quiet_seconds);
  quiet_until_ = now + quiet_seconds_;
}

// Where no probe finds much, they count as the round's tries.
void Thief::compare_victims(int tries, double now, Outbox& outbox) {
  const int most = std::max(std::min(most_probes, victims_.ranks() - 1), tries);
  if (probes_made_ == 0) probing_since_ = now;
  const auto goes_on = [&] {
    if (best_.rank < 0) return probes_made_ < tries;
    return probes_made_ < most && now - probing_since_ < probing_share * best_.spare_seconds;
  };
  while (now >= patient_until_ && goes_on()) {
    const int ring = probes_made_++ < tries ? next_ring(tries) : victims_.rings() - 1;
    ask(victims_.pick(ring, random_), now, outbox, true);
  }
  if (now < patient_until_ || best_.rank < 0) return;
  probes_made_ = most;
  tries_made_ = 0;
  ask(std::exchange(best_, {}).rank, now, outbox);
}

// A group that always asks its nearest ranks first shares out its last work in tiny parts, again
// after each loan from outside. So every second steal round starts one ring further out, every
// fourth two, and so on.
int Thief::next_ring(int tries) {
  const int rings = victims_.rings();
  const int attempt = tries_made_++;
  return attempt == 0 ? std::min(std::countr_zero(++rounds_), rings - 1) : attempt * rings / tries;
}

void Thief::ask_many(int victim, double now, Outbox& outbox) {
  ask(victim, now, outbox);
  for (int count = 1; count < breadth_; ++count) {
    victim = victims_.after(victim);
    if (victim == rank_) victim = victims_.after(victim);
    ask(victim, now, outbox);
  }
}

void Thief::ask(int victim, double now, Outbox& outbox, bool is_probe) {
  if (!send_request(victim, now, outbox, is_probe)) return;
  awaited_ = victim;
  patient_until_ = now + patience_seconds;
}

bool Thief::send_request(int victim, double now, Outbox& outbox, bool is_probe) {
  if (std::ranges::find(asked_, victim) != asked_.end()) return false;
  asked_.push_back(victim);
  outbox.post(Kind::steal, victim).is_probe = is_probe;
  if (strategy_of(balance_).victims == Victims::nearest_first && !round_trip_.is_timing() &&
      victims_.is_in_widest_ring(victim)) {
    round_trip_.start(victim, now);
  }
  return true;
}

void Thief::note_answer(int from) {
  if (from == awaited_) patient_until_ = 0;
  round_trip_.on_answer(from);
  std::erase(asked_, from);
}

void Thief::on_loan(int from) {
  note_answer(from);
  start_afresh();
}

void Thief::on_refusal(int from, double spare_seconds) {
  note_answer(from);
  // Nearer ranks are asked first, and keep a small advantage.
  if (spare_seconds > 1.25 * best_.spare_seconds) best_ = {from, spare_seconds};
  donor_is_spent_ = true;
}

void Thief::on_offer(int from) {
  offers_.push_back(from);
  unregistered_.push_back(from);
}

void Thief::start_afresh() {
  offers_.clear();
  asked_root_ = false;
  tries_made_ = probes_made_ = 0;
  best_ = {};
  quiet_seconds_ = 0;
  quiet_until_ = 0;
}

}  // namespace rivno::detail
