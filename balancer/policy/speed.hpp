// How executors of unlike speeds share work.
#pragma once

namespace rivno::detail {

/// Of an executor, or of all those on a rank.
struct Speed {
  [[nodiscard]] Speed part(int parts) const {
    Speed share = *this;
    share.weight /= parts;
    share.items_per_second /= parts;
    return share;
  }
  /// In CPU threads, as guessed before anything is measured.
  double weight = 1;
  /// By a `RateMeter`; 0 until there has been any.
  double items_per_second = 0;
  bool has_gpu = false;
  /// What it takes however few the items are: one item on a CPU, or one launch on a GPU. 0 until
  /// measured.
  double least_seconds = 0;
  /// What data takes to reach it from other ranks; 0 until measured.
  double byte_seconds = 0;
  /// Of a stream: it has found rows larger than rank 0 expected, so it takes only new loans.
  bool has_large_rows = false;
  /// Of a thief: the farthest ranks are slow to reach.
  bool has_slow_link = false;
  // These two are 0 unless it asks over that link.
  double round_trip_seconds = 0;
  /// How long the work that it still has will last.
  double backlog_seconds = 0;
};

/// The part of the lender's work that a thief should take, so that the two finish together.
double loan_share(Speed thief, Speed lender);

/// The same within a rank, where a steal is cheap and the lender has `items`. A thread takes only
/// milliseconds of work from a GPU, in case the items are far costlier than those it was timed on:
/// the GPU would have to gather them again in small launches.
double local_loan_share(Speed thief, Speed lender, double items);

/// A thief with such a share takes from all of a rank's threads at once. One at a time, each thread
/// that it had emptied would halve another's stack, and it would meet ever smaller ones.
constexpr bool takes_from_all(double share) { return share > 0.9; }

/// How many ranks to ask at once. One with a GPU among many without would otherwise spend its time
/// on their small loans, one at a time. It brings a part of its speed to each.
int thief_breadth(Speed own, double total_weight, int ranks);

/// The rate at which an executor has lately spent most of its time. A burst of free items would
/// swamp a plain mean, and make a CPU thread look as fast as a GPU.
class RateMeter {
 public:
  explicit RateMeter(double memory_seconds) : memory_seconds_(memory_seconds) {}

  void record(double items, double seconds);
  [[nodiscard]] double items_per_second() const { return items_per_second_; }

 private:
  double memory_seconds_;
  double items_per_second_ = 0;
  double seconds_ = 0;
};

/// Whether a CPU thread adds so little beside a GPU that its core is better left to the GPU's own
/// threads, which must not wait for one when a launch ends.
constexpr bool should_make_room(double thread_items_per_second, double gpu_items_per_second) {
  return thread_items_per_second > 0 && gpu_items_per_second > 64 * thread_items_per_second;
}

/// Whether the others would finish all that is left before this executor finished anything. It
/// never holds for the executor with the least `least_seconds`, so one always goes on.
bool should_stand_aside(double least_seconds, Speed others, double items_left);

}  // namespace rivno::detail
