#include "throughput_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace rivno::detail {

ThroughputTable::ThroughputTable(const JobShape& shape)
    : slots_(shape.slots),
      entries_(shape.has_gpus ? shape.slots.size() : 0),
      mixed_(slots_.front().device != slots_.back().device),
      head_start_(shape.gpu_starts_alone
                      ? int(std::ranges::count(slots_, WorkerSlot::cpu, &WorkerSlot::device))
                      : 0) {
  int last_device = WorkerSlot::cpu;
  for (const WorkerSlot slot : slots_)
    gpus_ += std::exchange(last_device, slot.device) != slot.device ? 1 : 0;
}

void ThroughputTable::record(int worker, std::uint64_t items, double seconds,
                             std::uint64_t least_items) {
  if (entries_.empty() || items == 0) return;
  head_start_.record(worker, items, seconds);
  Entry& entry = entries_[worker];
  const auto count = static_cast<double>(items);
  entry.lasting.record(count, seconds);
  entry.lately.record(count, seconds);
  // A thread that is taken for faster than it is keeps a GPU waiting; the reverse costs one more
  // steal.
  const double lasting = entry.lasting.items_per_second();
  const double rate = slots_[worker].device == WorkerSlot::cpu
                          ? std::min(lasting, entry.lately.items_per_second())
                          : lasting;
  entry.lasting_items_per_second.store(lasting, std::memory_order_relaxed);
  entry.items_per_second.store(rate, std::memory_order_relaxed);
  const double now_least = seconds * std::min(1.0, static_cast<double>(least_items) / count);
  // The lesser of two launches, since the first includes any upload, and one who stands aside is
  // not timed again.
  const double before = std::exchange(entry.last_least_seconds, now_least);
  const double least =
      slots_[worker].device == WorkerSlot::cpu ? now_least : std::min(now_least, before);
  entry.least_seconds.store(least, std::memory_order_relaxed);
}

Speed ThroughputTable::of(int worker) const {
  return {slots_[worker].weight, entries_[worker].items_per_second,
          slots_[worker].device != WorkerSlot::cpu};
}

Speed ThroughputTable::of_rank() const {
  if (entries_.empty()) return {};
  Speed sum{0, 0, slots_.back().device != WorkerSlot::cpu, entries_.front().least_seconds};
  for (int worker = 0; worker < std::ssize(slots_); ++worker) {
    sum.weight += slots_[worker].weight;
    sum.least_seconds = std::min<double>(sum.least_seconds, entries_[worker].least_seconds);
    sum.items_per_second += entries_[worker].items_per_second;
  }
  return sum;
}

double ThroughputTable::share(int thief, int lender, std::uint64_t lender_items) const {
  if (slots_[thief].device == slots_[lender].device) return 0.5;
  return local_loan_share(of(thief), of(lender), static_cast<double>(lender_items));
}

bool ThroughputTable::could_hold_up(int worker) const {
  constexpr double brief_seconds = 100e-6;
  return mixed_ && (slots_[worker].device != WorkerSlot::cpu || worker < gpus_ ||
                    entries_[worker].least_seconds > brief_seconds);
}

// One thread for each GPU may.
bool ThroughputTable::makes_room(int worker) const {
  if (worker >= gpus_ || slots_[worker].device != WorkerSlot::cpu) return false;
  // A geometric mean, since the threads' items may differ in cost a thousandfold.
  double log_thread_rates = 0;
  int threads = 0;
  double gpu_rate = 0;
  for (int other = 0; other < std::ssize(slots_); ++other) {
    const double rate = entries_[other].lasting_items_per_second;
    if (slots_[other].device != WorkerSlot::cpu) {
      gpu_rate += rate / gpus_;
    } else if (rate > 0) {
      log_thread_rates += std::log(rate);
      ++threads;
    }
  }
  return threads > 0 && should_make_room(std::exp(log_thread_rates / threads), gpu_rate);
}

bool ThroughputTable::stands_aside(int worker, double items) const {
  if (makes_room(worker)) return true;
  Speed others{.least_seconds = std::numeric_limits<double>::infinity()};
  for (int other = 0; other < std::ssize(slots_); ++other) {
    const double rate = entries_[other].items_per_second;
    if (slots_[other].device == slots_[worker].device || rate == 0 || makes_room(other)) continue;
    others.least_seconds = std::min<double>(others.least_seconds, entries_[other].least_seconds);
    others.items_per_second += rate;
  }
  return should_stand_aside(entries_[worker].least_seconds, others, items);
}

double ThroughputTable::fair_part(int worker, double items) const {
  const double own = entries_[worker].items_per_second;
  return own > 0 ? items * own / of_rank().items_per_second : items;
}

}  // namespace rivno::detail
