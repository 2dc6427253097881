// Items as a workload: the job that rivno-synthetic runs, or a recorded one.
#include <stdexcept>

#include "replay.hpp"
#include "workload.hpp"

namespace simulator {
namespace {

using balancer::Opaque;
using balancer::Piece;

class ProfileWorkload final : public Workload {
 public:
  ProfileWorkload(const Scenario& scenario, double serial_seconds)
      : Workload({.sized = true, .has_needs = scenario.has_data()}),
        items_(scenario.items),
        replay_(scenario.recording ? scenario.recording->costs.get() : nullptr),
        profile_(scenario.spread, items_, serial_seconds / static_cast<double>(items_)) {
    if (scenario.grain.rule == rivno::Grain::Rule::fixed) leaf_size = scenario.grain.items;
  }

  [[nodiscard]] Piece root() const override { return items_from(0, items_); }

  [[nodiscard]] Opaque compute(const Piece& piece) const override {
    const double seconds = least_seconds(piece);
    charge(seconds);
    return Opaque::of(Counts{
        .count = piece.size, .nominal_seconds = seconds, .first_item = first_item_of(piece)});
  }

  [[nodiscard]] double least_seconds(const Piece& piece) const override {
    if (replay_ != nullptr) return replay_->seconds(first_item_of(piece), end_item_of(piece));
    return profile_.seconds(first_item_of(piece), end_item_of(piece));
  }

 private:
  void divide(const Piece& piece, std::vector<Piece>& parts) const override {
    const std::uint64_t left = piece.size / 2;
    if (left == 0) return;
    parts.push_back(items_from(first_item_of(piece), left));
    parts.push_back(
        items_from(first_item_of(piece) + static_cast<std::int64_t>(left), piece.size - left));
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    auto& sum = left.as<Counts>();
    const auto& more = right.as<Counts>();
    if (sum.first_item + static_cast<std::int64_t>(sum.count) != more.first_item) {
      throw std::logic_error("an item was lost, repeated or merged out of order");
    }
    sum.count += more.count;
    sum.nominal_seconds += more.nominal_seconds;
    return left;
  }

  std::int64_t items_;
  const Replay* replay_;
  synthetic::Profile profile_;
};

}  // namespace

std::unique_ptr<Workload> profile_workload(const Scenario& scenario, double serial_seconds) {
  return std::make_unique<ProfileWorkload>(scenario, serial_seconds);
}

}  // namespace simulator
