#include "profiler.hpp"

#include <rivno/region.hpp>

#include "base/clock.hpp"

namespace rivno {

Region::Region(std::shared_ptr<detail::Profiler> profiler, std::string name)
    : profiler_(std::move(profiler)),
      name_(std::move(name)),
      began_(profiler_ ? detail::now_seconds() : 0) {}

Region::~Region() {
  if (profiler_) profiler_->note_region(name_, began_);
}

namespace detail {

Profiler::Profiler(const Options& options, int rank, double origin, const TraceLimits& limits)
    : traces_(!options.trace.empty()),
      rank_(rank),
      origin_(origin),
      limits_(limits),
      arrows_(limits.rank_arrows) {}

void Profiler::note_region(const std::string& name, double began) {
  std::unique_lock lock(mutex_);
  RegionTotal& total = regions_[name];
  ++total.count;
  total.seconds += now_seconds() - began;
  total.holds_runs = total.holds_runs || last_run_ended_ > began;
  lock.unlock();
  add(TrackId::Kind::regions, Slice::Kind::region, began, hash_of_name(name), 0);
}

void Profiler::note_transfer(double began, std::uint64_t bytes) {
  add(TrackId::Kind::transfers, Slice::Kind::transfer, began, 0, bytes);
}

void Profiler::note_run(std::uint64_t name, double began) {
  last_run_ended_ = now_seconds();
  add(TrackId::Kind::runs, Slice::Kind::run, began, name, 0);
}

void Profiler::note_loan(int lender, double lent_at) {
  if (!traces_) return;
  const std::lock_guard lock(mutex_);
  arrows_.add({lent_at, since_origin(now_seconds()), lender, rank_});
}

void Profiler::add(TrackId::Kind track, Slice::Kind kind, double began, std::uint64_t name,
                   std::uint64_t amount) {
  if (!traces_) return;
  const Slice slice{since_origin(began), since_origin(now_seconds()), kind, name, amount};
  const std::lock_guard lock(mutex_);
  tracks_.try_emplace(track, limits_.rank_slices).first->second.add(slice);
}

RankProfile Profiler::take() {
  const std::lock_guard lock(mutex_);
  RankProfile profile;
  profile.regions = std::exchange(regions_, {});
  for (auto& [kind, track] : tracks_) profile.tracks.emplace_back(TrackId{kind}, track.take());
  profile.arrows = arrows_.take();
  return profile;
}

}  // namespace detail
}  // namespace rivno
