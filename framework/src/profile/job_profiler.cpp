#include "job_profiler.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace rivno::detail {
namespace {

TrackId track_of(const JobShape& shape, int worker) {
  const int device = shape.slots[worker].device;
  if (device == WorkerSlot::cpu) return {TrackId::Kind::thread, worker};
  const auto first = std::ranges::find(shape.slots, device, &WorkerSlot::device);
  return {TrackId::Kind::stream, worker - int(first - shape.slots.begin()), device};
}

}  // namespace

JobProfiler::JobProfiler(Profiler& profiler, const JobShape& shape, const std::string& name,
                         bool has_costs)
    : profiler_(profiler),
      shape_(shape),
      name_(hash_of_name(name)),
      has_costs_(has_costs),
      began_(now_seconds()),
      parts_(
          shape.workers(),
          {{}, {}, Track(profiler.limits().worker_slices), Arrows(profiler.limits().rank_arrows)}) {
}

void JobProfiler::note_piece(int worker, double began, LongPiece piece, Extent extent) {
  Part& part = parts_[worker];
  piece.rank = shape_.rank;
  keep_if_long(part.longest, piece);
  if (profiler_.traces()) {
    const double begin = profiler_.since_origin(began);
    part.track.add({begin, begin + piece.seconds, Slice::Kind::piece, name_, piece.items});
  }
  if (!has_costs_) return;
  const auto range = [](double place) { return static_cast<std::size_t>(place * cost_ranges); };
  const auto is_narrow = [](Extent own) { return (own.to - own.from) * cost_ranges <= 1; };
  Cost* const last = part.costs.empty() ? nullptr : &part.costs.back();
  // A piece too deep to be placed counts with the one before it.
  if (last != nullptr && (extent.to == 0 || (is_narrow(last->extent) && is_narrow(extent) &&
                                             range(last->extent.from) == range(extent.from)))) {
    last->seconds += piece.seconds;
  } else {
    part.costs.push_back({extent, piece.seconds});
  }
}

void JobProfiler::note_wait(int worker, double began, double ended) {
  if (!profiler_.traces()) return;
  parts_[worker].track.add(
      {profiler_.since_origin(began), profiler_.since_origin(ended), Slice::Kind::wait});
}

void JobProfiler::note_steal(int worker, int lender) {
  // An arrow names its ends as threads.
  const auto end = [&](int own) {
    return shape_.slots[own].device == WorkerSlot::cpu ? own : Arrow::any_worker;
  };
  const double now = clock();
  if (profiler_.traces()) {
    parts_[worker].steals.add({now, now, shape_.rank, shape_.rank, end(lender), end(worker)});
  }
}

double JobProfiler::clock() const { return profiler_.since_origin(now_seconds()); }

void JobProfiler::note_loan(int lender, double lent_at) {
  ++loans_[lender];
  profiler_.note_loan(lender, lent_at);
}

RankProfile JobProfiler::take() {
  profiler_.note_run(name_, began_);
  RankProfile profile = profiler_.take();
  profile.loans = std::move(loans_);
  for (int worker = 0; worker < shape_.workers(); ++worker) {
    Part& part = parts_[worker];
    profile.costs.insert(profile.costs.end(), part.costs.begin(), part.costs.end());
    for (const LongPiece& piece : part.longest) keep_if_long(profile.longest, piece);
    if (!profiler_.traces() || shape_.slots[worker].weight == 0) continue;
    part.track.thin_to(slices_worth_sending(now_seconds() - began_, shape_.all_workers));
    profile.tracks.emplace_back(track_of(shape_, worker), part.track.take());
    for (const Arrow& arrow : part.steals.take()) profile.arrows.push_back(arrow);
  }
  return profile;
}

}  // namespace rivno::detail
