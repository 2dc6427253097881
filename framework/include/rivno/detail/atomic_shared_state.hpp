// A job's bound and its stop, as one rank has them. Safe for all threads.
#pragma once

#include <array>
#include <atomic>
#include <rivno/detail/shared_state.hpp>
#include <rivno/search.hpp>

namespace rivno::detail {

class AtomicSharedState {
 public:
  /// Before the job starts.
  void set(Bound bound);

  [[nodiscard]] bool has_bound() const { return has_bound_; }
  [[nodiscard]] double bound() const { return bound_.load(std::memory_order_relaxed); }
  /// Turns a bound or a priority into a score, and back. What is not a number is the worst.
  [[nodiscard]] double score(double value) const {
    return sign_ * value > no_score ? sign_ * value : no_score;
  }
  [[nodiscard]] double value(double score) const { return sign_ * score; }
  bool improve(double value);

  void stop(Stop why);
  [[nodiscard]] Stop why() const { return stop_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_stopped() const { return why() != Stop::none; }
  /// A piece of this priority was given up, or may have been.
  void leave_open(double score);

  /// The job has failed, so no result is wanted.
  void give_up() { given_up_ = true; }
  [[nodiscard]] bool wants_no_more() const {
    return is_stopped() || given_up_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] SharedState shared_state() const;
  void adopt(const SharedState& shared_state);

  // As `Partial` gives them.
  [[nodiscard]] std::optional<double> final_bound() const;
  [[nodiscard]] std::optional<double> open_bound() const;

 private:
  // Every worker reads these in its inner loop, so they keep clear of what is often written.
  [[maybe_unused]] std::array<char, 64> before_{};
  std::atomic<double> bound_ = no_score;
  std::atomic<double> best_left_open_ = no_score;
  double sign_ = 1;
  std::atomic<Stop> stop_ = Stop::none;
  std::atomic<bool> given_up_ = false;
  bool has_bound_ = false;
  [[maybe_unused]] std::array<char, 64> after_{};
};

}  // namespace rivno::detail
