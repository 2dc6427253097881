#include "heartbeat.hpp"

#include <algorithm>
#include <rivno/detail/archive.hpp>
#include <utility>

namespace rivno::detail {

Heartbeat::Heartbeat(std::unique_ptr<Transport> transport, const RankTopology& topology,
                     double tick_seconds)
    : transport_(std::move(transport)), parent_(topology.tree.parent), tick_seconds_(tick_seconds) {
  for (const int child : topology.tree.children) neighbours_.push_back({child});
  if (parent_ >= 0) neighbours_.push_back({parent_, true});
}

void Heartbeat::exchange(JobId oldest, double now) {
  const std::lock_guard lock(mutex_);
  // Time in which this rank did not listen, as when the whole job was suspended, is not counted.
  const double seconds = std::min(now - std::exchange(last_exchange_, now), 4 * tick_seconds_);
  const bool has_moved_on = std::exchange(oldest_, oldest) != oldest;
  for (Neighbour& neighbour : neighbours_) {
    neighbour.silent_seconds += seconds;
    if (has_moved_on) neighbour = {neighbour.rank, neighbour.has_packet};
  }
  while (const std::optional<Arrival> arrival = transport_->receive()) {
    Neighbour& sender = *std::ranges::find(neighbours_, arrival->from, &Neighbour::rank);
    sender = {sender.rank, true};
    JobId job = 0;
    Delays told;
    Reader{*arrival->packet}(job, told);
    if (job >= oldest) sender.told = std::move(told);
  }

  const View own = fresh_view();
  Delays silences = own.below.silences();
  silences.add(own.above);
  for (Neighbour& neighbour : neighbours_) {
    if (!neighbour.has_packet) continue;
    const auto packet = std::make_shared<Bytes>();
    Writer{*packet}(oldest, neighbour.rank == parent_ ? own.below : silences);
    transport_->send(neighbour.rank, packet);
    neighbour.has_packet = false;
  }
}

void Heartbeat::set_own(Delays own) {
  const std::lock_guard lock(mutex_);
  own_ = std::move(own);
}

std::unique_ptr<Transport> Heartbeat::leave() {
  transport_->begin_drain();
  return std::move(transport_);
}

Delays Heartbeat::known_from(const Neighbour& neighbour) const {
  if (neighbour.silent_seconds < late_seconds()) return neighbour.told;
  Delays silence;
  silence.add(Delay{neighbour.rank, {}, neighbour.silent_seconds});
  return silence;
}

Heartbeat::View Heartbeat::fresh_view() const {
  View view{own_};
  for (const Neighbour& neighbour : neighbours_) {
    (neighbour.rank == parent_ ? view.above : view.below).add(known_from(neighbour));
    if (neighbour.rank == parent_) view.cut_off_seconds = neighbour.silent_seconds;
  }
  return view;
}

Heartbeat::View Heartbeat::view(double now) const {
  const std::lock_guard lock(mutex_);
  const double idle_seconds = now - last_exchange_;
  return idle_seconds < late_seconds() ? fresh_view() : View{own_, {}, idle_seconds};
}

}  // namespace rivno::detail
