#include "pool.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

#include "balancer/policy/buffer_sizing.hpp"
#include "balancer/policy/waiting.hpp"

namespace rivno::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

CutMaker cut_maker(const Problem& problem, const JobShape& shape, int index) {
  return {problem.mode, shape.rank, shape.ranks, index};
}

std::optional<Cuts> break_off(WorkStack& stack) {
  if (!stack.is_open()) return std::nullopt;
  return stack.peek() != nullptr ? stack.close_finished() : stack.close();
}

}  // namespace

Pool::Pool(const Problem& its_problem, const JobShape& its_shape, Host& host)
    : problem(its_problem),
      shape(its_shape),
      host_(host),
      throughput_(shape),
      began_(host.now()),
      slots_(
          shape.workers(),
          [this](int worker) { return Slot(problem, cut_maker(problem, shape, 2 + 2 * worker)); }),
      inbox_(problem, cut_maker(problem, shape, 0)),
      reserve_(problem, cut_maker(problem, shape, 1)) {}

CutMaker Pool::spare_cut_maker(int worker) const {
  return cut_maker(problem, shape, 3 + 2 * worker);
}

void Pool::seed(Assignment& assignment) {
  pieces_of_ = std::move(assignment.pieces_of);
  shares_ = std::move(assignment.shares);
  CutMaker cuts = cut_maker(problem, shape, 2 + 2 * shape.workers());
  Cut left = assignment.edges.first;
  for (std::size_t worker = 0; worker < shares_.size(); ++worker) {
    cuts.begin_loan(Reach::local);
    const Cut right = worker + 1 < shares_.size() ? cuts.make(0) : assignment.edges.second;
    Slot& slot = slots_[worker];
    slot.share = &shares_[worker];
    slot.share_cuts = {std::exchange(left, right), right};
    slot.items_left.store(1, relaxed);
    slot.stealable_load.store(1, relaxed);
  }
  if (!shares_.empty()) return;
  accept(std::move(assignment.work));
  const std::lock_guard lock(reserve_.mutex);
  reserve_.stack.add(std::move(assignment.reserve));
  publish(reserve_);
}

Pool::Next Pool::pop(int worker) {
  Slot& slot = slots_[worker];
  const std::lock_guard lock(slot.mutex);
  Next next{slot.stack.pop(), std::nullopt, 0, 0};
  if (next.piece) {
    next.left_order = slot.stack.left_order();
    next.items_left = slot.stack.items() + next.piece->size;
  } else if (slot.stack.is_open()) {
    next.closed = slot.stack.close();
  }
  publish(slot);
  return next;
}

std::uint64_t Pool::pop_more(int worker, std::uint64_t most_items, std::size_t most_taken,
                             std::vector<Piece>& pieces) {
  Slot& slot = slots_[worker];
  const std::lock_guard lock(slot.mutex);
  std::uint64_t items = 0;
  while (pieces.size() < most_taken) {
    const Piece* next = slot.stack.peek();
    if (next == nullptr || next->size > most_items - items) break;
    // Such a leaf may be a tree node's own value, which a walk would take for its whole subtree.
    if (next->leaf && !problem.sized) break;
    items += next->size;
    pieces.push_back(std::move(*slot.stack.pop()));
  }
  publish(slot);
  return items;
}

void Pool::push(int worker, std::span<Piece> parts, std::uint64_t held_right_order) {
  Slot& slot = slots_[worker];
  const std::lock_guard lock(slot.mutex);
  slot.stack.push(parts, held_right_order);
  publish(slot);
}

std::optional<Cuts> Pool::close_finished(int worker) {
  const std::lock_guard lock(slots_[worker].mutex);
  WorkStack& stack = slots_[worker].stack;
  return stack.is_open() ? stack.close_finished() : std::nullopt;
}

bool Pool::stands_aside(int worker) const {
  return throughput_.is_held_back(worker) ||
         (throughput_.could_hold_up(worker) && throughput_.stands_aside(worker, items_left()));
}

std::optional<Cuts> Pool::surrender(int worker) {
  Loan rest;
  const auto finished = withdraw(worker, rest);
  if (!rest.empty()) accept(std::move(rest));
  return finished;
}

std::optional<Cuts> Pool::withdraw(int worker, Loan& rest) {
  Slot& slot = slots_[worker];
  const std::lock_guard lock(slot.mutex);
  const auto finished = break_off(slot.stack);
  rest = slot.stack.take_all();
  publish(slot);
  return finished;
}

std::optional<Cuts> Pool::postpone(int worker) {
  Slot& slot = slots_[worker];
  const std::lock_guard lock(slot.mutex);
  const auto finished = break_off(slot.stack);
  slot.stack.postpone();
  publish(slot);
  return finished;
}

void Pool::scan(int worker, const std::function<WorkStack::Step(Piece&)>& visit) {
  Slot& slot = slots_[worker];
  const std::lock_guard lock(slot.mutex);
  slot.stack.scan(visit);
  publish(slot);
}

std::size_t Pool::open_pieces(int worker) {
  const std::lock_guard lock(slots_[worker].mutex);
  return slots_[worker].stack.open_pieces();
}

void Pool::record(const Serializer& serializer, std::vector<Segment>& segments,
                  const std::function<void(int, Segment&)>& owners_part) {
  for (Slot* const slot : {&inbox_, &reserve_}) {
    const std::lock_guard lock(slot->mutex);
    slot->stack.record(serializer, segments);
  }
  for (int worker = 0; worker < shape.workers(); ++worker) {
    const std::lock_guard lock(slots_[worker].mutex);
    slots_[worker].stack.record(serializer, segments,
                                [&](Segment& to) { owners_part(worker, to); });
  }
}

std::uint64_t Pool::fair_items(int worker, std::uint64_t items) const {
  if (!throughput_.could_hold_up(worker)) return items;
  const double fair = throughput_.fair_part(worker, items_left());
  return fair < static_cast<double>(items) ? static_cast<std::uint64_t>(fair) : items;
}

double Pool::items_left() const {
  double items =
      double(inbox_.items_left.load(relaxed)) + double(reserve_.items_left.load(relaxed));
  for (const Slot& slot : slots_) items += double(slot.items_left.load(relaxed));
  return items;
}

bool Pool::refill(int worker, int* lender) {
  Slot& slot = slots_[worker];
  if (start_own_share(slot)) return true;
  const bool is_held_back = throughput_.is_held_back(worker);
  if (is_held_back || !has_work_for(worker)) {
    // A worker that computes nothing does not make its rank hungry.
    if (shape.slots[worker].weight > 0)
      set_state(slot, is_held_back ? State::held_back : State::idle);
    return false;
  }
  // Not idle while it looks, or the rank would seem hungry while this worker holds a loan.
  set_state(slot, State::searching);
  Loan loan;
  if (inbox_pieces_ > 0) {
    const std::lock_guard lock(inbox_.mutex);
    loan = inbox_.stack.take_all();
    publish(inbox_);
  }
  if (loan.empty()) loan = take_from_reserve(0.5);
  if (const int victim = most_loaded(Reach::local); loan.empty() && victim >= 0) {
    loan =
        take_from_worker(victim, throughput_.share(worker, victim, items_of(victim)), Reach::local);
    if (lender != nullptr) *lender = victim;
  }
  set_state(slot, loan.empty() ? State::idle : State::working);
  if (loan.empty()) return false;
  const std::lock_guard lock(slot.mutex);
  slot.stack.add(std::move(loan));
  publish(slot);
  return true;
}

bool Pool::start_own_share(Slot& slot) {
  if (shares_.empty()) return false;
  const std::lock_guard lock(slot.mutex);
  if (slot.share == nullptr) return false;
  set_state(slot, State::working);
  slot.stack.add(claim_share(slot));
  // Its pace is unknown for a moment, and the share is not worth dividing before it is.
  slot.item_seconds.store(0, relaxed);
  slot.piece_began.store(host_.now(), relaxed);
  publish(slot);
  return true;
}

Loan Pool::claim_share(Slot& slot) {
  Loan loan;
  loan.push_back({slot.share_cuts.first, slot.share_cuts.second, pieces_of_(*slot.share)});
  slot.share = nullptr;
  return loan;
}

bool Pool::has_work_for(int worker) const {
  // It must come to `refill` even with no work in sight, to say that it wants some.
  if (slots_[worker].state == State::held_back) return !throughput_.is_held_back(worker);
  const bool lacks_share = !shares_.empty() && worker >= std::ssize(shares_);
  if (lacks_share && host_.now() - began_ < ShortRun::overdue_seconds) return false;
  return shape.slots[worker].weight > 0 && has_work() && !stands_aside(worker);
}

bool Pool::has_work() const {
  return inbox_pieces_ > 0 || reserve_is_open() || most_loaded(Reach::local) >= 0;
}

void Pool::note_pace(int worker, double item_seconds, double now) {
  slots_[worker].item_seconds.store(item_seconds, relaxed);
  slots_[worker].piece_began.store(now, relaxed);
}

void Pool::note_transfer_cost(int worker, TransferCost cost) {
  Slot& slot = slots_[worker];
  slot.cost_seconds.store(cost.item_seconds, relaxed);
  slot.cost_bytes.store(cost.item_bytes, relaxed);
  slot.piece_items.store(cost.piece_items, relaxed);
  const double held_bytes = cost.item_bytes * double(items_of(worker));
  if (held_bytes > slot.most_held_bytes.load(relaxed))
    slot.most_held_bytes.store(held_bytes, relaxed);
}

void Pool::note_done(int worker, std::uint64_t items) {
  std::atomic<std::uint64_t>& done = slots_[worker].items_done;
  done.store(done.load(relaxed) + items, relaxed);
}

std::uint64_t Pool::items_done() const {
  std::uint64_t items = 0;
  for (const Slot& slot : slots_) items += slot.items_done.load(relaxed);
  return items;
}

Speed Pool::speed() const {
  Speed own = throughput_.of_rank();
  own.byte_seconds = byte_seconds_;
  own.has_large_rows = has_large_rows_;
  return own;
}

double Pool::backlog_seconds() const {
  constexpr double unknown = std::numeric_limits<double>::infinity();
  if (!problem.sized || problem.has_needs || shape.has_gpus || shape.steal_plan.streamed ||
      shape.short_run) {
    return unknown;
  }
  const double overdue_at = host_.now() - waiting::overdue_seconds;
  double items_a_second = 0;
  for (const Slot& slot : slots_) {
    const double late_seconds = overdue_at - slot.piece_began.load(relaxed);
    items_a_second += 1 / std::max(slot.item_seconds.load(relaxed), late_seconds);
  }
  return items_a_second > 0 ? items_left() / items_a_second : unknown;
}

double Pool::share_for(Speed thief) const {
  if (thief.round_trip_seconds > 0) {
    if (const double own = backlog_seconds(); std::isfinite(own))
      return share_over_slow_link(own, thief);
  }
  const double share = loan_share(thief, speed());
  const int lender = problem.has_needs ? most_loaded(Reach::remote) : -1;
  if (lender < 0) return share;
  return share_with_data(share, seconds_saved_an_item(slots_[lender]),
                         slots_[lender].cost_bytes.load(relaxed), thief.byte_seconds);
}

// Asked only on behalf of a rank that waits for work.
bool Pool::has_spare() const {
  if (!problem.lends) return false;
  ++demand_;
  return reserve_is_open() || (inbox_is_open() && (inbox_.stealable_load > 0 || all_busy())) ||
         most_loaded(Reach::remote) >= 0;
}

double Pool::seconds_to_compare() const {
  const int lender = most_loaded(Reach::remote);
  if (lender < 0) return 0;
  const double seconds = double(items_of(lender)) * seconds_saved_an_item(slots_[lender]);
  double held_bytes = 0;
  for (const Slot& slot : slots_) held_bytes += slot.most_held_bytes.load(relaxed);
  return is_worth_comparing(seconds, held_bytes) ? seconds : 0;
}

// A thief that slow would only hold up what is left here. Not under a single donor, where one
// refusal sends a rank away for good.
bool Pool::is_better_kept_from(Speed thief) const {
  const Speed own = speed();
  return own.has_gpu != thief.has_gpu && !has_single_donor(shape.steal_plan.balance) &&
         should_stand_aside(thief.least_seconds, own, items_left());
}

Loan Pool::lend(Speed thief) {
  if (!problem.lends || is_better_kept_from(thief)) return {};
  const double share = share_for(thief);
  if (share == 0) return {};
  Loan loan = take_from_reserve(share);
  if (has_single_donor(shape.steal_plan.balance) || thief.has_large_rows) return loan;
  ++demand_;
  // Large results would crowd the link of the rank that gathers them.
  const bool has_small_results =
      !problem.result_varies_in_size && !shape.has_heavy_result && problem.item_bytes == 0;
  const Reach reach = thief.has_slow_link && has_small_results ? Reach::gathered : Reach::remote;
  if (loan.empty() && inbox_is_open()) loan = take_share(inbox_, share, reach);
  if (const int lender = most_loaded(Reach::remote); loan.empty() && lender >= 0) {
    loan = take_from_worker(lender, share, reach);
  }
  return loan;
}

void Pool::accept(Loan loan) {
  const std::lock_guard lock(inbox_.mutex);
  inbox_.stack.add(std::move(loan));
  publish(inbox_);
  host_.wake_workers();
}

void Pool::publish(Slot& slot) {
  const WorkStack& stack = slot.stack;
  if (&slot == &inbox_) inbox_pieces_ = stack.pieces();
  slot.items_left.store(stack.items(), relaxed);
  const std::size_t spare = &slot == &reserve_ ? stack.pieces() : stack.spare();
  const int stealable_load = spare == 0 ? 0 : 1 + static_cast<int>(std::bit_width(stack.items()));
  if (stealable_load == slot.stealable_load.load(relaxed)) return;
  if (slot.stealable_load.exchange(stealable_load) == 0 && idle_ > 0) host_.wake_workers();
}

void Pool::set_state(Slot& slot, State state) {
  if (slot.state == state) return;
  if (state == State::idle) ++idle_;
  if (state == State::idle && !problem.sized) ++demand_;
  if (state == State::working) ++working_;
  if (slot.state == State::idle) --idle_;
  if (slot.state == State::working) --working_;
  slot.state = state;
}

Loan Pool::take_share(Slot& slot, double share, Reach reach) {
  const std::lock_guard lock(slot.mutex);
  Loan loan = slot.share != nullptr
                  ? claim_share(slot)
                  : slot.stack.take_share(share, reach, &slot == &inbox_ && all_busy(),
                                          most_loan_bytes(shape.ranks));
  publish(slot);
  return loan;
}

Loan Pool::take_from_worker(int lender, double share, Reach reach) {
  if (!takes_from_all(share)) return take_share(slots_[lender], share, reach);
  Loan loan;
  for (int worker = 0; worker < shape.workers(); ++worker) {
    if (shape.slots[worker].device != shape.slots[lender].device) continue;
    std::ranges::move(take_share(slots_[worker], share, reach), std::back_inserter(loan));
  }
  return loan;
}

// A worker should first have a chance to find out whether the data is worth moving.
bool Pool::inbox_is_open() const {
  return inbox_pieces_ > 0 &&
         (!problem.has_needs || host_.now() - began_ > waiting::overdue_seconds);
}

// A piece that is late shows that its items cost more than the last ones did.
double Pool::seconds_saved_an_item(const Slot& slot) const {
  const double began = slot.piece_began.load(relaxed);
  const double late_seconds = began > 0 ? host_.now() - began - waiting::overdue_seconds : 0;
  return std::max(slot.cost_seconds.load(relaxed), late_seconds / slot.piece_items.load(relaxed));
}

bool Pool::pays_to_lend(const Slot& slot) const {
  if (problem.has_needs) {
    return worth_lending_data(slot.items_left.load(relaxed), seconds_saved_an_item(slot),
                              slot.cost_bytes.load(relaxed));
  }
  return !problem.sized ||
         worth_lending(slot.items_left.load(relaxed), slot.item_seconds.load(relaxed),
                       problem.item_bytes) ||
         host_.now() - slot.piece_began.load(relaxed) > waiting::overdue_seconds;
}

bool Pool::pays_to_share(const Slot& slot) const {
  if (!shape.short_run) return true;
  const double spare_seconds =
      double(slot.items_left.load(relaxed)) * slot.item_seconds.load(relaxed);
  return spare_seconds > ShortRun::least_local_loan_seconds ||
         host_.now() - slot.piece_began.load(relaxed) > ShortRun::overdue_seconds;
}

int Pool::most_loaded(Reach reach) const {
  int best = -1;
  int most = 0;
  for (int worker = 0; worker < shape.workers(); ++worker) {
    const int stealable_load = slots_[worker].stealable_load;
    if (stealable_load > most &&
        (reach == Reach::local ? pays_to_share(slots_[worker]) : pays_to_lend(slots_[worker]))) {
      best = worker;
      most = stealable_load;
    }
  }
  return best;
}

}  // namespace rivno::detail
