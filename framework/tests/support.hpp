// Tasks and helpers for the tests that run under mpirun. They use EXPECT and never ASSERT: a rank
// that left a test early would strand the others.
#pragma once

#include <gmock/gmock.h>
#include <mpi.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <rivno/rivno.hpp>
#include <string>
#include <thread>
#include <vector>

namespace support {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_ranks() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

inline void nap(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

inline std::int64_t world_sum(std::int64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

inline constexpr std::array strategies{rivno::Balance::all_topo, rivno::Balance::all,
                                       rivno::Balance::single_split, rivno::Balance::single,
                                       rivno::Balance::none};

inline std::vector<std::int64_t> numbers(rivno::Interval range) {
  std::vector<std::int64_t> list;
  for (std::int64_t i = range.begin; i < range.end; ++i) list.push_back(i);
  return list;
}

/// A merge that shows any item that is lost, doubled or out of order.
struct Joins {
  template <class List>
  static List merge(List left, const List& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
};

struct Commutes {
  static constexpr bool commutative = true;
};

/// Lists its items. Those from `slow_from` on are slow, which makes ranks steal.
struct Listing : Joins {
  std::int64_t slow_from = INT64_MAX;

  [[nodiscard]] std::vector<std::int64_t> compute(rivno::Interval piece) const {
    if (piece.end > slow_from) nap(1e-4 * double(piece.end - std::max(piece.begin, slow_from)));
    return numbers(piece);
  }
};

template <class Action>
void expect_error(const Action& action, const std::vector<std::string>& parts) {
  std::string text = "nothing was thrown";
  try {
    action();
  } catch (const rivno::Error& error) {
    text = error.what();
  }
  for (const std::string& part : parts) EXPECT_THAT(text, testing::HasSubstr(part));
}

/// A counter that all ranks of this machine share, so that an operator can wait for another rank's
/// without MPI and without a guess at how long that takes.
class SharedCounter {
 public:
  SharedCounter();
  SharedCounter(const SharedCounter&) = delete;
  SharedCounter& operator=(const SharedCounter&) = delete;
  ~SharedCounter();

  void add(std::int64_t amount) const { *count_ += amount; }
  [[nodiscard]] std::int64_t get() const { return *count_; }
  /// False if it never gets there, after a wait far beyond any honest delay.
  [[nodiscard]] bool reaches(std::int64_t wanted) const;

 private:
  std::atomic<std::int64_t>* count_ = nullptr;
};

}  // namespace support
