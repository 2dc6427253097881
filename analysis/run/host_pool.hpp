// The hosts that a job may use, which of them answer, and how many ranks each gets.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host_list.hpp"

namespace run {

struct HostShare {
  bool operator==(const HostShare&) const = default;

  std::string name;
  int ranks = 0;
};

/// The hosts that have ranks, in the order of the ranks.
using Layout = std::vector<HostShare>;

int ranks_of(const Layout& layout);
/// Such as "8 ranks on 2 hosts".
std::string describe(const Layout& layout);

class HostPool {
 public:
  enum class Health : std::uint8_t { up, unknown, down };

  /// `ranks` is 0 for one in each slot, or on each host. Unless `are_slots_limits`, a number of
  /// ranks makes the slots count for nothing. Throws `cli::UsageError` as `resize` does.
  HostPool(cli::HostList hosts, int ranks, bool are_slots_limits);

  /// Throws `cli::UsageError` for more ranks than there are slots.
  void resize(int ranks);
  /// The health of a new host is unknown.
  void replace(cli::HostList hosts);
  /// It ignores a host that has been removed.
  void set(const std::string& name, Health health);
  [[nodiscard]] std::vector<std::string> with(Health health) const;

  /// On the hosts that are up. A host without slots has room for its even share of all the ranks,
  /// so the job shrinks when one is down.
  [[nodiscard]] Layout layout() const;

 private:
  cli::HostList hosts_;
  int ranks_ = 0;
  bool are_slots_limits_;
  std::map<std::string, Health> health_;
};

}  // namespace run
