// How executors of unlike speeds share work.
#pragma once

namespace rivno::detail {

/// Of an executor, or of all those on a rank.
struct Speed {
  /// In CPU threads, as guessed before anything is measured.
  double worth = 1;
  /// Over the last few milliseconds of work; 0 until there has been any.
  double items_per_second = 0;
  bool has_gpu = false;
};

/// The part of the lender's work that a thief should take, so that the two finish together.
double loan_share(Speed thief, Speed lender);

/// A mean that follows the last few milliseconds.
class RateMeter {
 public:
  void record(double items, double seconds);
  [[nodiscard]] double items_per_second() const { return seconds_ > 0 ? items_ / seconds_ : 0; }

 private:
  double items_ = 0;
  double seconds_ = 0;
};

/// What it takes some executors to finish a number of items.
struct Pacing {
  /// However few the items are: one item on a CPU, or one launch on a GPU. 0 until measured.
  double least_seconds = 0;
  double items_per_second = 0;
};

/// Whether the others would finish all that is left before this executor finished anything. It
/// never holds for the executor with the least `least_seconds`, so one always goes on.
bool should_stand_aside(double least_seconds, Pacing others, double items_left);

}  // namespace rivno::detail
