// The items' data: how much each has, and which rank holds it.
#pragma once

#include "balancer/partition/owner_computes.hpp"
#include "scenario.hpp"
#include "synthetic/sizes.hpp"

namespace simulator {

class Input {
 public:
  explicit Input(const Scenario& scenario);

  // Each is for a piece of a profile.
  [[nodiscard]] std::uint64_t bytes(const balancer::Piece& piece) const;
  [[nodiscard]] std::uint64_t bytes_on(int rank, const balancer::Piece& piece) const;
  /// In bytes.
  [[nodiscard]] balancer::Holdings holdings(const balancer::Piece& piece) const;

 private:
  [[nodiscard]] std::uint64_t bytes_between(std::int64_t begin, std::int64_t end) const;

  synthetic::Sizes sizes_;
  /// The first item of each rank's block, and then the number of items.
  std::vector<std::int64_t> bounds_;
};

}  // namespace simulator
