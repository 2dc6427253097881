// One run of a soak: its size and its fault, which every rank draws alike from one seed.
#pragma once

#include <rivno/options.hpp>
#include <string>

#include "balancer/core/random.hpp"

namespace soak {

using rivno::detail::Random;

template <class List>
auto pick(Random& random, const List& list) {
  return list[random.below(static_cast<int>(std::size(list)))];
}

/// Any options that make sense together.
rivno::Options draw_options(Random& random, int ranks);
/// As flags.
std::string describe(const rivno::Options& options);

enum class Fault : std::uint8_t {
  none,
  item_throws,
  merge_throws,
  split_throws,
  slow_rank,
  stalled_item,
  late_rank,
  /// An allocation or a load, in the one call that has large values.
  value_is_lost
};

/// Its items are numbered from 0.
struct Trial {
  static constexpr const char* planted = "planted fault";

  Trial(Random& random, int own_rank, int ranks);

  /// Before the call.
  void arrive() const;
  /// Costs what the item costs, or throws.
  void visit(std::int64_t item) const;
  /// Throws if that is the fault, and the items from `begin` to `end` include the victim.
  void trip(Fault kind, std::int64_t begin, std::int64_t end) const;

  [[nodiscard]] bool must_fail() const { return fault == Fault::item_throws && items > 0; }
  /// Whether a merge or a split is ever made depends on the load.
  [[nodiscard]] bool may_fail() const {
    return must_fail() || fault == Fault::merge_throws || fault == Fault::split_throws ||
           fault == Fault::value_is_lost;
  }
  [[nodiscard]] Trial without_fault() const;
  [[nodiscard]] std::string text() const;

  int rank;
  std::int64_t items;
  Fault fault;
  std::int64_t victim_item;
  int victim_rank;
  /// Some items from here on are slow, which makes ranks steal.
  std::int64_t first_slow_item;
  std::int64_t slow_items = 24;
};

}  // namespace soak
