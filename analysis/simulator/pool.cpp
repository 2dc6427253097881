#include "pool.hpp"

#include <algorithm>

#include "balancer/policy/buffer_sizing.hpp"
#include "balancer/policy/lending.hpp"
#include "balancer/policy/waiting.hpp"

namespace simulator {

Pool::Pool(const RankContext& setting)
    : setting_(setting),
      inbox_(setting.workload, setting.cut_maker(0)),
      reserve_(setting.workload, setting.cut_maker(1)),
      stack_(setting.workload, setting.cut_maker(2)) {}

void Pool::seed(balancer::Assignment& assignment) {
  inbox_.add(std::move(assignment.work));
  reserve_.add(std::move(assignment.reserve));
}

bool Pool::refill() {
  if (!setting_.computes()) return false;
  balancer::Loan loan = inbox_.take_all();
  if (loan.empty()) loan = take_from_reserve();
  idle_ = loan.empty();
  in_demand_ |= idle_;
  stack_.add(std::move(loan));
  return !idle_;
}

void Pool::note_pace(double item_seconds, double now) {
  item_seconds_ = item_seconds;
  piece_began_ = now;
}

double Pool::least_seconds() {
  using Step = balancer::WorkStack::Step;
  constexpr std::size_t most_pieces = 32;
  // Closing the range may send a result.
  std::size_t pieces = std::min(stack_.open_pieces(), most_pieces);
  double seconds = 0;
  stack_.scan([&](const balancer::Piece& piece) {
    if (pieces-- == 0) return Step::stop;
    seconds += setting_.workload.least_seconds(piece);
    return Step::next;
  });
  return seconds * setting_.slowness;
}

bool Pool::has_spare() const {
  in_demand_ = true;
  return reserve_.pieces() > 0 || (idle_ ? inbox_.spare() : inbox_.pieces()) > 0 || pays_to_lend();
}

double Pool::share_for(balancer::Speed thief) const {
  const double share = WorkSource::share_for(thief);
  if (setting_.input == nullptr || !pays_to_lend()) return share;
  return balancer::share_with_data(share, seconds_saved_an_item(), cost_.item_bytes,
                                   thief.byte_seconds);
}

balancer::Loan Pool::lend(double share) {
  balancer::Loan loan = take_loan(share);
  // A buffer set does not travel.
  for (balancer::WorkRange& range : loan) {
    for (balancer::Piece& piece : range.pieces) piece.buffer_set.reset();
  }
  return loan;
}

balancer::Loan Pool::take_loan(double share) {
  balancer::Loan loan = take_from_reserve();
  if (balancer::has_single_donor(setting_.scenario.plan.balance)) return loan;
  in_demand_ = true;
  if (loan.empty()) loan = inbox_.take_share(share, balancer::Reach::remote, !idle_);
  if (loan.empty() && pays_to_lend()) loan = stack_.take_share(share, balancer::Reach::remote);
  return loan;
}

balancer::Loan Pool::take_from_reserve() {
  if (reserve_.pieces() == 0) return {};
  const Scenario& scenario = setting_.scenario;
  return balancer::hand_out(reserve_, setting_.workload, scenario.plan.balance, scenario.ranks);
}

double Pool::seconds_saved_an_item() const {
  if (cost_.piece_items == 0) return 0;
  const double late_seconds = now_ - piece_began_ - balancer::waiting::overdue_seconds;
  return std::max(cost_.item_seconds, late_seconds / cost_.piece_items);
}

bool Pool::pays_to_lend() const {
  if (stack_.spare() == 0) return false;
  if (setting_.input != nullptr) {
    return balancer::worth_lending_data(stack_.items(), seconds_saved_an_item(), cost_.item_bytes);
  }
  return !setting_.workload.sized || balancer::worth_lending(stack_.items(), item_seconds_, 0) ||
         now_ - piece_began_ > balancer::waiting::overdue_seconds;
}

}  // namespace simulator
