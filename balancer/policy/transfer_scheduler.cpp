#include "transfer_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "waiting.hpp"

namespace rivno::detail {
namespace {

// The margin is this many mean errors, and the naps of the two threads that must notice.
constexpr double margin_errors = 3;
constexpr double notice_seconds = 2 * waiting::usual_nap_seconds;

constexpr double at_once = -std::numeric_limits<double>::infinity();

}  // namespace

TransferScheduler::TransferScheduler(Transfer timing, TransferEstimate estimate,
                                     std::uint64_t most_bytes, int links)
    : timing_(timing), most_bytes_(most_bytes), links_(links, Link{LinkModel(estimate)}) {}

BufferId TransferScheduler::add(TransferSize transfer) {
  entries_[++last_id_].transfer = transfer;
  queue_.push_back(last_id_);
  return last_id_;
}

void TransferScheduler::expect(BufferId id, double when, int worker) {
  Entry& entry = entries_.at(id);
  if (worker != entry.worker && entry.need < when) return;
  entry.need = when;
  entry.worker = worker;
  if (entry.state == State::waiting) next_due_ = at_once;
}

void TransferScheduler::drop(BufferId id) {
  entries_.at(id).dropped = true;
  tidy(id);
}

bool TransferScheduler::pin(std::span<const BufferId> ids) {
  std::uint64_t more = 0;
  for (const BufferId id : ids) more += at(id).pins == 0 ? at(id).transfer.buffer_bytes : 0;
  if (pinned_bytes_ + more > most_bytes_) return false;
  pinned_bytes_ += more;
  for (const BufferId id : ids) ++entries_.at(id).pins;
  next_due_ = at_once;
  return true;
}

void TransferScheduler::unpin(std::span<const BufferId> ids) {
  for (const BufferId id : ids) {
    if (--entries_.at(id).pins == 0) pinned_bytes_ -= at(id).transfer.buffer_bytes;
    tidy(id);
  }
}

void TransferScheduler::complete(BufferId id, double now) {
  Entry& entry = entries_.at(id);
  if (Link& link = links_[entry.transfer.link]; entry.transfer.moved_bytes > 0) {
    // Less its wait behind others, unless it travelled beside them, as when they land together.
    const int others = std::max(link.moving, entry.ahead);
    const double seconds = std::max(now - std::max(entry.mark, link.last_completion),
                                    (now - entry.mark) / (4.0 * others + 4));
    link.model.record(static_cast<double>(entry.transfer.moved_bytes), seconds);
    link.last_completion = now;
  }
  leave_link(entry, now);
  entry.state = State::arrived;
  tidy(id);
}

void TransferScheduler::retry_later(BufferId id, double now) {
  Entry& entry = entries_.at(id);
  leave_link(entry, now);
  entry.state = State::resting;
  entry.rest_seconds = std::clamp(2 * entry.rest_seconds, 200e-6, 20e-3);
  entry.mark = now + entry.rest_seconds;
  held_bytes_ -= entry.transfer.buffer_bytes;
  orders_.evict.push_back(id);
  queue_.push_back(id);
  tidy(id);
}

TransferScheduler::Orders TransferScheduler::advance(double now) {
  if (now < next_due_) return {};
  next_due_ = never;
  std::vector<Expected> expected;
  bool short_of_room = false;
  for (const BufferId id : std::vector(queue_)) {
    Entry& entry = entries_.at(id);
    if (entry.state == State::resting && now < entry.mark) {
      next_due_ = std::min(next_due_, entry.mark);
      continue;
    }
    orders_.woke |= std::exchange(entry.state, State::waiting) == State::resting;
    if (entry.pins == 0) {
      if (entry.need < never) expected.emplace_back(entry.need, id);
      continue;
    }
    make_room(entry.transfer.buffer_bytes);
    const bool fits = held_bytes_ + entry.transfer.buffer_bytes <= most_bytes_;
    if (fits) start(id, now);
    short_of_room |= !fits;
  }
  if (!short_of_room) start_ahead(std::move(expected), now);
  std::erase_if(queue_, [&](BufferId id) { return at(id).state == State::moving; });
  return std::exchange(orders_, {});
}

void TransferScheduler::tidy(BufferId id) {
  next_due_ = at_once;
  const Entry& entry = at(id);
  if (!entry.dropped || entry.pins > 0 || entry.state == State::moving) return;
  if (entry.state == State::arrived) {
    held_bytes_ -= entry.transfer.buffer_bytes;
  } else {
    std::erase(queue_, id);
  }
  orders_.forget.push_back(id);
  entries_.erase(id);
}

// What is needed last goes first.
void TransferScheduler::make_room(std::uint64_t bytes) {
  while (held_bytes_ + bytes > most_bytes_) {
    BufferId last = 0;
    for (const auto& [id, entry] : entries_) {
      if (entry.state != State::arrived || entry.pins > 0) continue;
      if (last == 0 || std::pair(entry.need, id) > std::pair(at(last).need, last)) last = id;
    }
    if (last == 0) return;
    Entry& evicted = entries_.at(last);
    evicted.state = State::waiting;
    evicted.need = never;
    held_bytes_ -= evicted.transfer.buffer_bytes;
    orders_.evict.push_back(last);
    queue_.push_back(last);
  }
}

// Backwards, since a link carries one transfer after another: each must end before its own piece
// starts, and before the next must start.
std::vector<double> TransferScheduler::latest_starts(std::span<const Expected> by_need) const {
  std::vector<double> starts(by_need.size());
  std::vector<double> next_start(links_.size(), never);
  for (std::size_t i = by_need.size(); i-- > 0;) {
    const Entry& entry = at(by_need[i].second);
    const LinkModel& model = links_[entry.transfer.link].model;
    const double seconds = model.seconds(static_cast<double>(entry.transfer.moved_bytes));
    const double margin = margin_errors * model.spread() * seconds + notice_seconds;
    double& next = next_start[entry.transfer.link];
    next = std::min(next, entry.need - margin) - seconds;
    starts[i] = next;
  }
  return starts;
}

void TransferScheduler::start_ahead(std::vector<Expected> expected, double now) {
  const auto fits = [&](BufferId id) {
    return held_bytes_ + at(id).transfer.buffer_bytes <= most_bytes_;
  };
  if (expected.empty() || !fits(std::ranges::min(expected).second)) return;
  std::ranges::sort(expected);
  const std::vector<double> starts = latest_starts(expected);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const BufferId id = expected[i].second;
    if (!fits(id)) return;
    // One that starts while the link is taken would only hold memory, and slow the one before it.
    const Link& link = links_[at(id).transfer.link];
    const double due =
        std::max(starts[i], link.free_at - link.model.latency_seconds() - notice_seconds);
    if (timing_ != Transfer::deferred || due <= now) {
      start(id, now);
    } else {
      next_due_ = std::min(next_due_, due);
    }
  }
}

void TransferScheduler::start(BufferId id, double now) {
  Entry& entry = entries_.at(id);
  entry.state = State::moving;
  entry.mark = now;
  held_bytes_ += entry.transfer.buffer_bytes;
  Link& link = links_[entry.transfer.link];
  entry.ahead = link.moving++;
  link.free_at = std::max(link.free_at, now + link.model.latency_seconds()) +
                 link.model.byte_seconds() * static_cast<double>(entry.transfer.moved_bytes);
  orders_.start.push_back(id);
}

void TransferScheduler::leave_link(Entry& entry, double now) {
  Link& link = links_[entry.transfer.link];
  if (--link.moving == 0) link.free_at = now;
}

}  // namespace rivno::detail
