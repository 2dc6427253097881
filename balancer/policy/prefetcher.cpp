#include "prefetcher.hpp"

#include <utility>

namespace rivno::detail {

bool Prefetcher::look(const Piece* held, const void* in_use, double now) {
  scan_ = {now, in_use};
  times_.clear();
  if (held != nullptr) see(*held);
  source_.scan([this](Piece& piece) { return visit(piece); });
  if (scan_.pieces > 1) looked_at_ = now;
  if (!times_.empty()) source_.expect(times_);
  // Only now, since a thief may have taken the only other hold on one.
  seen_.clear();
  return scan_.waits && scan_.has_local;
}

WorkStack::Step Prefetcher::visit(Piece& piece) {
  using Step = WorkStack::Step;
  const Transfer timing = is_behind_ && timing_ == Transfer::deferred ? Transfer::next : timing_;
  const std::size_t most_buffer_sets = 1 + buffer_sets_ahead(timing);
  if (!piece.buffer_set && scan_.buffer_sets == most_buffer_sets) return Step::stop;
  if (!piece.buffer_set && !source_.pack(piece)) return Step::split;
  const bool is_first = scan_.pieces == 0;
  see(piece);
  constexpr double fresh_seconds = 0.5e-3;
  const bool nothing_new =
      is_first && scan_.last == scan_.in_use && scan_.now - looked_at_ < fresh_seconds;
  const bool only_this = timing == Transfer::lazy || (timing == Transfer::next && scan_.waits);
  return nothing_new || only_this || scan_.pieces > 8 * most_buffer_sets ? Step::stop : Step::next;
}

void Prefetcher::see(const Piece& piece) {
  const std::span<const BufferId> ids = piece.buffer_set->ids;
  const bool is_new = std::exchange(scan_.last, piece.buffer_set.get()) != piece.buffer_set.get();
  scan_.has_local |= ids.empty();
  if (is_new && !ids.empty()) {
    if (scan_.pieces == 0) scan_.waits = !source_.have_arrived(ids);
    ++scan_.buffer_sets;
    seen_.push_back(piece.buffer_set);
    const double when = scan_.now + pace_.seconds_for(scan_.items);
    for (const BufferId id : ids) times_.emplace_back(id, when);
  }
  ++scan_.pieces;
  scan_.items += static_cast<double>(piece.size);
}

}  // namespace rivno::detail
