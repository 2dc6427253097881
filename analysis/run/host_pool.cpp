#include "host_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "command_line.hpp"

namespace run {

int ranks_of(const Layout& layout) {
  int ranks = 0;
  for (const HostShare& host : layout) ranks += host.ranks;
  return ranks;
}

std::string describe(const Layout& layout) {
  const int ranks = ranks_of(layout);
  return fmt::format("{} rank{}{}", ranks, ranks == 1 ? "" : "s",
                     layout.size() > 1 ? fmt::format(" on {} hosts", layout.size()) : "");
}

HostPool::HostPool(cli::HostList hosts, int ranks, bool are_slots_limits)
    : hosts_(std::move(hosts)), are_slots_limits_(are_slots_limits) {
  for (const std::string& name : hosts_.names) health_[name] = Health::up;
  resize(ranks);
}

void HostPool::resize(int ranks) {
  if (ranks > 0 && !are_slots_limits_) hosts_.slots.clear();
  const auto slots = std::reduce(hosts_.slots.begin(), hosts_.slots.end(), std::int64_t{0});
  if (slots > 0 && slots < ranks)
    throw cli::UsageError(
        fmt::format("the hosts' {} slots are too few for {} ranks", slots, ranks));
  ranks_ = ranks;
}

void HostPool::replace(cli::HostList hosts) {
  hosts_ = std::move(hosts);
  const auto old = std::exchange(health_, {});
  for (const std::string& name : hosts_.names)
    health_[name] = old.contains(name) ? old.at(name) : Health::unknown;
}

void HostPool::set(const std::string& name, Health health) {
  if (health_.contains(name)) health_[name] = health;
}

std::vector<std::string> HostPool::with(Health health) const {
  std::vector<std::string> names = hosts_.names;
  std::erase_if(names, [&](const std::string& name) { return health_.at(name) != health; });
  return names;
}

Layout HostPool::layout() const {
  const int all = static_cast<int>(hosts_.names.size());
  int hosts_left = static_cast<int>(with(Health::up).size());
  int ranks_left = ranks_ > 0 ? ranks_ : INT32_MAX;
  Layout layout;
  for (int host = 0; host < all && ranks_left > 0; ++host) {
    if (health_.at(hosts_.names[host]) != Health::up) continue;
    const int ranks = !hosts_.slots.empty() ? std::min(hosts_.slots[host], ranks_left)
                      : ranks_ == 0
                          ? 1
                          : std::min((ranks_ - 1) / all, (ranks_left - 1) / hosts_left) + 1;
    layout.push_back({hosts_.names[host], ranks});
    ranks_left -= ranks;
    --hosts_left;
  }
  return layout;
}

}  // namespace run
