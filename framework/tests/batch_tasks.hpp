// The tasks of the batch tests. All but Held and Reading sum their items' numbers.
#pragma once

#include <mutex>
#include <set>

#include "support.hpp"

namespace batch_test {

using rivno::Future;
using rivno::Interval;
using support::Listing;
using support::SharedCounter;
using List = std::vector<std::int64_t>;

constexpr std::int64_t sum_below(std::int64_t end) { return end * (end - 1) / 2; }

/// Each way in which a rank's threads can share computing and communication.
inline std::vector<rivno::Options> setups(rivno::Balance balance) {
  return {{.balance = balance, .threads = 1},
          {.balance = balance, .threads = 3},
          {.balance = balance, .threads = 2, .stack_size = 1 << 20},
          {.balance = balance, .backend = rivno::Backend::serial}};
}

/// Whether a thread of Rivno's can carry the messages.
inline bool ends_in_background() {
  int level = 0;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_SERIALIZED || support::world_ranks() == 1;
}

struct Sum {
  static std::int64_t compute(Interval piece) {
    return sum_below(piece.end) - sum_below(piece.begin);
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

struct Tallied : support::Commutes {
  static std::int64_t identity() { return 0; }
  static void accumulate(Interval piece, std::int64_t& sum) { sum += Sum::compute(piece); }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

struct Ends {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Unsized : Sum {
  static std::optional<std::pair<Ends, Ends>> split(Ends piece) {
    if (piece.end - piece.begin < 8) return std::nullopt;
    const std::int64_t cut = piece.begin + (piece.end - piece.begin) / 3;
    return std::pair(Ends{piece.begin, cut}, Ends{cut, piece.end});
  }
  static std::int64_t compute(Ends piece) { return Sum::compute({piece.begin, piece.end}); }
};

/// Counts each item when it is done.
struct Counted : Sum {
  const SharedCounter* items;
  double item_seconds = 0;

  [[nodiscard]] std::int64_t compute(Interval piece) const {
    support::nap(item_seconds * double(piece.size()));
    items->add(static_cast<std::int64_t>(piece.size()));
    return Sum::compute(piece);
  }
};

/// Each item adds one step, and gives 1 when there are enough.
struct Held : Sum {
  const SharedCounter* steps;
  std::int64_t enough;

  [[nodiscard]] std::int64_t compute(Interval /*piece*/) const {
    steps->add(1);
    return steps->reaches(enough) ? 1 : 0;
  }
};

/// Each item gives the count that it finds.
struct Reading : Sum {
  const SharedCounter* counter;

  [[nodiscard]] std::int64_t compute(Interval piece) const {
    return counter->get() * static_cast<std::int64_t>(piece.size());
  }
};

struct Threads {
  void note() {
    const std::lock_guard lock(mutex);
    seen.insert(std::this_thread::get_id());
  }

  std::mutex mutex;
  std::set<std::thread::id> seen;
};

/// Notes the threads that run any of its operators.
struct Unsafe : support::Commutes {
  static constexpr bool thread_safe = false;
  Threads* threads;

  [[nodiscard]] std::int64_t identity() const {
    threads->note();
    return 0;
  }
  void accumulate(Interval piece, std::int64_t& sum) const {
    threads->note();
    sum += Sum::compute(piece);
  }
  [[nodiscard]] std::int64_t merge(std::int64_t left, std::int64_t right) const {
    threads->note();
    return left + right;
  }
  [[nodiscard]] std::optional<std::pair<Interval, Interval>> split(Interval piece) const {
    threads->note();
    return piece.split();
  }
};

}  // namespace batch_test
