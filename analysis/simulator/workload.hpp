// A problem whose operators report the time that they would take, and do not take it.
#pragma once

#include <memory>
#include <rivno/detail/piece.hpp>
#include <string>
#include <utility>
#include <vector>

#include "scenario.hpp"

namespace simulator {

/// Its results are `Counts`. Its times are for a rank of speed 1.
class Workload : public balancer::Problem {
 public:
  using Problem::Problem;

  [[nodiscard]] virtual balancer::Piece root() const = 0;
  /// Where there are no sizes, only for a piece that will not split.
  [[nodiscard]] virtual balancer::Opaque compute(const balancer::Piece& piece) const = 0;
  /// The piece and all of its parts take at least this long.
  [[nodiscard]] virtual double least_seconds(const balancer::Piece& piece) const = 0;

  /// The time of the splits and computes since the last call.
  double take_seconds() const { return std::exchange(unpaid_seconds_, 0); }

 protected:
  void charge(double seconds) const { unpaid_seconds_ += seconds; }

 private:
  mutable double unpaid_seconds_ = 0;
};

// `serial_seconds` is the cost of the whole problem. A recording brings its own.
std::unique_ptr<Workload> profile_workload(const Scenario& scenario, double serial_seconds);
std::unique_ptr<Workload> tree_workload(const std::string& tree, double serial_seconds);

std::vector<std::string> tree_names();

// The items of a profile's piece.
inline balancer::Piece items_from(std::int64_t first, std::uint64_t count) {
  return {balancer::Opaque::of(first), {}, count};
}
inline std::int64_t first_item_of(const balancer::Piece& piece) {
  return piece.value.as<std::int64_t>();
}
inline std::int64_t end_item_of(const balancer::Piece& piece) {
  return first_item_of(piece) + static_cast<std::int64_t>(piece.size);
}

}  // namespace simulator
