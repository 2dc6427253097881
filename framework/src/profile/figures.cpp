#include "figures.hpp"

#include <algorithm>

#include "balancer/core/activity.hpp"

namespace rivno {
namespace detail {
namespace {

template <class Run, class Visit>
void for_each_account(Run& run, const Visit& visit) {
  for (auto& rank : run.per_rank) {
    for (auto& device : rank.devices) std::ranges::for_each(device.workers, visit);
  }
}

double working_seconds(const TimeAccount& account) {
  return account.useful_seconds() + account.overhead_seconds + account.communication_seconds;
}

}  // namespace

Figures::Figures(const RunRecord& run) {
  for (const RunRecord::Rank& rank : run.per_rank) add(rank);
}

void Figures::add(const RunRecord::Rank& rank) {
  for (const RunRecord::Device& device : rank.devices) add(device);
}

void Figures::add(const RunRecord::Device& device) {
  for (const TimeAccount& worker : device.workers) {
    add_to(sum_, worker);
    ++workers_;
    most_useful_seconds_ = std::max(most_useful_seconds_, worker.useful_seconds());
  }
}

double Figures::load_balance() const {
  return most_useful_seconds_ > 0 ? sum_.useful_seconds() / workers_ / most_useful_seconds_ : 1;
}

double Figures::communication_efficiency() const {
  return most_useful_seconds_ > 0 ? most_useful_seconds_ * workers_ / sum_.available_seconds() : 0;
}

void add_accounts(std::vector<TimeAccount>& sums, const std::vector<TimeAccount>& more,
                  double weight) {
  sums.resize(std::max(sums.size(), more.size()));
  for (std::size_t i = 0; i < more.size(); ++i) add_to(sums[i], more[i], weight);
}

void even_out_accounts(RunRecord& run) {
  double seconds = run.seconds;
  for_each_account(
      run, [&](const TimeAccount& own) { seconds = std::max(seconds, own.available_seconds()); });
  for_each_account(
      run, [&](TimeAccount& own) { own.outside_seconds += seconds - own.available_seconds(); });
}

}  // namespace detail

TimeAccount RunRecord::account() const { return detail::Figures(*this).account(); }

// The run shrinks as the mean worker's work does, since balancing spreads the gain. But a worker
// that worked for longer than the mean had what others could not take, and sets the end by itself.
double RunRecord::quiet_seconds() const {
  double longest = 0;
  double workers = 0;
  detail::for_each_account(*this, [&](const TimeAccount& own) {
    longest = std::max(longest, detail::working_seconds(own));
    ++workers;
  });
  const TimeAccount sum = account();
  if (sum.foreign_seconds <= 0) return seconds;
  const double mean = detail::working_seconds(sum) / workers;
  double quiet_longest = mean - sum.foreign_seconds / workers;
  detail::for_each_account(*this, [&](const TimeAccount& own) {
    const double working = detail::working_seconds(own);
    constexpr double uneven = 1.05;
    if (balance == "none" || working > uneven * mean) {
      quiet_longest = std::max(quiet_longest, working - own.foreign_seconds);
    }
  });
  // Waits for data or for a late rank do not shrink, and the gain cannot pass all that was taken.
  return std::clamp(seconds * quiet_longest / longest, std::max(seconds - sum.foreign_seconds, 0.0),
                    seconds);
}

}  // namespace rivno
