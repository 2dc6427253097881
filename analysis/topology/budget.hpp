// Limits a search's effort. It counts units of work rather than time, so that a seed always gives
// the same graph. It reads the clock only to skip work that would not be done in time.
#pragma once

#include <algorithm>
#include <ctime>

namespace topology {

class Budget {
 public:
  /// A recent core does this much in under half a second, which leaves room for slower ones.
  static constexpr double work_per_second = 0.25e9;

  /// The seconds are of CPU time, since other programs should not change the result.
  Budget(double work, double seconds) : work_(work), seconds_(seconds) {}

  void spend(double work) {
    spent_ += work;
    if (spent_ >= next_check_) check_clock();
  }

  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] double left() const { return std::max(0.0, work_ - spent_); }
  [[nodiscard]] double seconds_used() const {
    return double(std::clock() - start_) / CLOCKS_PER_SEC;
  }
  [[nodiscard]] bool was_cut_short() const { return cut_short_; }

 private:
  // Skips work only in the second half of the time, and only if the search is too slow to finish.
  void check_clock() {
    const double due = work_ * (2 * seconds_used() / seconds_ - 1);
    cut_short_ |= due > spent_;
    spent_ = std::max(spent_, due);
    next_check_ = spent_ + 1e6;
  }

  double work_;
  double seconds_;
  std::clock_t start_ = std::clock();
  double spent_ = 0;
  double next_check_ = 0;
  bool cut_short_ = false;
};

/// A share of a budget, which starts when it is made.
class Stage {
 public:
  Stage(Budget& budget, double work) : budget_(budget), begin_(budget.spent()), work_(work) {}

  void spend(double work) const { budget_.spend(work); }
  [[nodiscard]] double left() const { return std::max(0.0, begin_ + work_ - budget_.spent()); }
  [[nodiscard]] bool is_over() const { return left() == 0; }
  [[nodiscard]] double progress() const { return is_over() ? 1 : 1 - left() / work_; }
  /// A new stage with that share of what is left of this one.
  [[nodiscard]] Stage part(double share) const { return {budget_, share * left()}; }

 private:
  Budget& budget_;
  double begin_;
  double work_;
};

}  // namespace topology
