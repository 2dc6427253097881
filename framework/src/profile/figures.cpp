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

void add_devices(std::vector<RunRecord::Device>& sums, const std::vector<RunRecord::Device>& more) {
  for (const RunRecord::Device& device : more) {
    const auto sum = std::ranges::find(sums, device.name, &RunRecord::Device::name);
    if (sum == sums.end()) {
      sums.push_back(device);
    } else {
      sum->items += device.items;
      sum->busy_seconds += device.busy_seconds;
      add_accounts(sum->workers, device.workers);
    }
  }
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

double RunRecord::efficiency() const {
  const double available = detail::total(*this, &Rank::threads) * seconds;
  return available > 0 ? detail::total(*this, &Rank::busy_seconds) / available : 0;
}

double RunRecord::gpu_share() const {
  return detail::items_of(*this, true) / std::max(detail::items_of(*this, false), 1.0);
}

RunRecord& RunRecord::operator+=(const RunRecord& more) {
  const auto keep_if_same = [this](std::string& mine, const std::string& theirs) {
    mine = count == 0 || mine == theirs ? theirs : "mixed";
  };
  keep_if_same(name, more.name);
  keep_if_same(balance, more.balance);
  keep_if_same(backend, more.backend);
  count += more.count;
  seconds += more.seconds;
  startup_seconds += more.startup_seconds;
  per_rank.resize(std::max(per_rank.size(), more.per_rank.size()));
  for (std::size_t i = 0; i < more.per_rank.size(); ++i) {
    Rank& sum = per_rank[i];
    const Rank& part = more.per_rank[i];
    detail::add_devices(sum.devices, part.devices);
    sum = {std::max(sum.threads, part.threads),
           std::max(sum.gpus, part.gpus),
           sum.busy_seconds + part.busy_seconds,
           sum.pieces + part.pieces,
           sum.messages + part.messages,
           sum.steals + part.steals,
           std::move(sum.devices),
           sum.io_wait_seconds + part.io_wait_seconds,
           std::max(sum.peak_buffer_bytes, part.peak_buffer_bytes),
           sum.bytes_moved + part.bytes_moved};
  }
  return *this;
}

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
