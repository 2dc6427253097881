// What each item of a synthetic job costs. Any piece's cost takes constant time to find.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace synthetic {

/// How the cost is spread over the items. docs/programs.md describes the shapes.
struct Spread {
  std::string shape = "flat";
  double sigma = 1;
  double alpha = 1.1;
  /// 2% of a rank's even share, for a million items on 16 ranks.
  double cap = 1250;
  std::int64_t seed = 1;

  template <class Flags>
  void add_flags(Flags& flags) {
    flags.flag("shape", shape, {"flat", "cubic", "spike", "scattered", "lognormal", "pareto"},
               "how the cost is spread; spike has it all in the last 1% of the items, and "
               "scattered in 1% at 20 places");
    flags.flag("sigma", sigma, {0, 10}, "of the lognormal");
    flags.flag("alpha", alpha, {0.1, 10}, "the tail index of pareto");
    flags.flag("cap", cap, {2, 1e12}, "the costliest item of pareto, over the mean");
    flags.flag("seed", seed, {0, INT64_MAX}, "of all that is random");
  }
};

class Profile {
 public:
  Profile(const Spread& spread, std::int64_t items, double mean_seconds);

  /// The cost of the items from `begin` up to `end`.
  [[nodiscard]] double seconds(std::int64_t begin, std::int64_t end) const {
    return begin < end ? unit_seconds_ * (weight_before(end) - weight_before(begin)) : 0;
  }

 private:
  enum class Form : std::uint8_t { flat, cubic, bursts, drawn };
  /// Consecutive costly items among free ones.
  struct Burst {
    std::int64_t begin;
    std::int64_t items;
  };

  void scatter(std::int64_t costly, std::uint64_t seed);
  void draw(const Spread& spread);
  void sum_up(const std::vector<double>& weights, double most);
  [[nodiscard]] double weight_before(std::int64_t item) const;

  Form form_ = Form::flat;
  std::int64_t items_;
  double unit_seconds_ = 0;
  std::vector<Burst> bursts_;
  /// Running sums of one period of drawn weights, from 0.
  std::vector<double> sums_;
};

}  // namespace synthetic
