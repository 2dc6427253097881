#include "pacing_board.hpp"

#include <algorithm>
#include <limits>

namespace rivno::detail {

PacingBoard::PacingBoard(const JobShape& shape)
    : posts_(shape.posts),
      entries_(shape.has_gpus ? shape.posts.size() : 0),
      mixed_(posts_.front().device != posts_.back().device) {}

void PacingBoard::record(int worker, std::uint64_t items, double seconds,
                         std::uint64_t least_items) {
  if (entries_.empty() || items == 0) return;
  Entry& entry = entries_[worker];
  const auto count = static_cast<double>(items);
  entry.meter.record(count, seconds);
  entry.items_per_second.store(entry.meter.items_per_second(), std::memory_order_relaxed);
  entry.least_seconds.store(seconds * std::min(1.0, static_cast<double>(least_items) / count),
                            std::memory_order_relaxed);
}

Speed PacingBoard::of(int worker) const {
  return {posts_[worker].worth, entries_[worker].items_per_second,
          posts_[worker].device != Post::cpu};
}

Speed PacingBoard::of_rank() const {
  if (entries_.empty()) return {};
  Speed sum{0, 0, posts_.back().device != Post::cpu};
  for (int worker = 0; worker < std::ssize(posts_); ++worker) {
    sum.worth += posts_[worker].worth;
    sum.items_per_second += entries_[worker].items_per_second;
  }
  return sum;
}

double PacingBoard::share(int thief, int lender) const {
  return posts_[thief].device == posts_[lender].device ? 0.5 : loan_share(of(thief), of(lender));
}

bool PacingBoard::could_hold_up(int worker) const {
  constexpr double brief_seconds = 100e-6;
  return mixed_ &&
         (posts_[worker].device != Post::cpu || entries_[worker].least_seconds > brief_seconds);
}

bool PacingBoard::stands_aside(int worker, double items) const {
  Pacing others{std::numeric_limits<double>::infinity(), 0};
  for (int other = 0; other < std::ssize(posts_); ++other) {
    const double rate = entries_[other].items_per_second;
    if (posts_[other].device == posts_[worker].device || rate == 0) continue;
    others.least_seconds = std::min<double>(others.least_seconds, entries_[other].least_seconds);
    others.items_per_second += rate;
  }
  return should_stand_aside(entries_[worker].least_seconds, others, items);
}

double PacingBoard::fair_part(int worker, double items) const {
  const double own = entries_[worker].items_per_second;
  return own > 0 ? items * own / of_rank().items_per_second : items;
}

}  // namespace rivno::detail
