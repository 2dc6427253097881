#include "job_profiler.hpp"

#include <algorithm>
#include <rivno/detail/archive.hpp>

#include "scheduler/job.hpp"

namespace rivno::detail {
namespace {

TrackId track_of(const JobShape& shape, int worker) {
  const int device = shape.slots[worker].device;
  if (device == WorkerSlot::cpu) return {TrackId::Kind::thread, worker};
  const auto first = std::ranges::find(shape.slots, device, &WorkerSlot::device);
  return {TrackId::Kind::stream, worker - int(first - shape.slots.begin()), device};
}

}  // namespace

void JobProfiler::before_start(Job& job, InitialWork& /*initial*/) {
  shape_ = &job.spec;
  has_costs_ = job.work.sized && job.work.start != Start::own_root;
  const TraceLimits& limits = profiler_.limits();
  parts_.assign(job.spec.workers(),
                {{}, {}, Track(limits.worker_slices), Arrows(limits.rank_arrows)});
}

void JobProfiler::on_slice(int worker, const SliceEvent& slice) {
  Part& part = parts_[worker];
  const LongPiece piece{slice.seconds, slice.items, slice.path, shape_->rank, slice.divisible};
  keep_if_long(part.longest, piece);
  if (profiler_.traces()) {
    const double begin = profiler_.since_origin(slice.began);
    part.track.add({begin, begin + piece.seconds, Slice::Kind::piece, name_, piece.items});
  }
  if (!has_costs_) return;
  Extent extent = Extent::of(slice.path);
  // A launch may also cover the pieces that follow its first.
  if (slice.items > slice.first_items) {
    extent.to = extent.from + (extent.to - extent.from) * double(slice.items) /
                                  double(std::max<std::uint64_t>(slice.first_items, 1));
  }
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

void JobProfiler::on_data_wait(int worker, double began, double ended) {
  if (!profiler_.traces()) return;
  parts_[worker].track.add(
      {profiler_.since_origin(began), profiler_.since_origin(ended), Slice::Kind::wait});
}

void JobProfiler::on_steal(int worker, int victim) {
  // An arrow names its ends as threads.
  const auto end = [&](int own) {
    return shape_->slots[own].device == WorkerSlot::cpu ? own : Arrow::any_worker;
  };
  const double now = clock();
  if (profiler_.traces()) {
    parts_[worker].steals.add({now, now, shape_->rank, shape_->rank, end(victim), end(worker)});
  }
}

void JobProfiler::on_send(Message& message) {
  if (message.kind == Kind::loan) message.sent_at = clock();
}

void JobProfiler::on_receive(const Message& message) {
  if (message.kind != Kind::loan) return;
  profiler_.note_loan(message.from, message.sent_at);
  const std::lock_guard lock(loans_mutex_);
  ++loans_[message.from];
}

void JobProfiler::on_close(RankRecord& record) {
  profiler_.note_run(name_, began_);
  RankProfile profile = profiler_.take();
  profile.loans = std::move(loans_);
  for (int worker = 0; worker < std::ssize(parts_); ++worker) {
    Part& part = parts_[worker];
    profile.costs.insert(profile.costs.end(), part.costs.begin(), part.costs.end());
    for (const LongPiece& piece : part.longest) keep_if_long(profile.longest, piece);
    if (!profiler_.traces() || shape_->slots[worker].weight == 0) continue;
    part.track.thin_to(slices_worth_sending(now_seconds() - began_, shape_->all_workers));
    profile.tracks.emplace_back(track_of(*shape_, worker), part.track.take());
    for (const Arrow& arrow : part.steals.take()) profile.arrows.push_back(arrow);
  }
  Writer{record.profile}(profile);
}

void JobProfiler::on_end() {
  if (protocol_ == nullptr || !protocol_->termination().outcome().failure) return;
  records_of_failure = protocol_->termination().records();
}

}  // namespace rivno::detail
