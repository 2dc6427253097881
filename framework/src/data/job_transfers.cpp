#include "job_transfers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <rivno/error.hpp>

#include "balancer/partition/owner_computes.hpp"
#include "base/clock.hpp"
#include "piece_data.hpp"
#include "scheduler/job.hpp"

namespace rivno::detail {
namespace {

/// By the first distributed array that the piece changes, or else the first that it reads.
Holdings holdings_of(const Work& work, const Piece& piece) {
  std::vector<Need> needs;
  work.list_needs(piece, needs);
  std::erase_if(needs, [](const Need& need) { return !need.source->partition; });
  Holdings holdings;
  if (needs.empty()) return holdings;
  const Need& anchor = *std::ranges::min_element(
      needs, {}, [](const Need& need) { return need.access == Access::read; });
  const Partition& partition = *anchor.source->partition;
  for (const Holder holder : partition.holders_of(anchor.box)) {
    holdings[holder.rank] = static_cast<double>(partition.places(holder, anchor.box).size());
  }
  return holdings;
}

/// Throws Error where the two smallest pieces at the middle of the root need the same element, and
/// one of them writes it.
void refuse_overlapping_pieces(const Work& work, const Piece& root) {
  constexpr int most_depth = 64;
  std::array<std::vector<Need>, 2> needs;
  std::vector<Piece> halves;
  work.list_needs(root, needs[0]);
  if (!find_conflict(needs[0], needs[0]) || !work.try_split(root, halves)) return;

  std::vector<Piece> parts;
  for (std::size_t side = 0; side < 2; ++side) {
    for (int depth = 0; work.try_split(halves[side], parts); ++depth) {
      if (depth == most_depth) return;
      halves[side] = std::move(side == 0 ? parts.back() : parts.front());
    }
    needs.at(side).clear();
    work.list_needs(halves[side], needs.at(side));
  }
  if (const auto both = find_conflict(needs[0], needs[1])) {
    throw Error(fmt::format(
        "one piece {} and the next {} of the same array, but no piece may use what another writes; "
        "give each piece its own range, or return what they share as the task's result",
        describe(both->first), describe(both->second)));
  }
}

}  // namespace

void JobTransfers::before_start(Job& job, InitialWork& initial) {
  std::vector<Need> needs;
  work_.list_needs(initial.root, needs);
  for (const Need& need : needs) {
    if (!need.source->partition) continue;
    check_own(*need.source);
    // Ranks that named different arrays would lose or mix items.
    work_.stamp_value(std::array{need.source->id, static_cast<std::uint64_t>(need.access)});
  }
  host_views_.begin(needs, service_.rank);
  if (work_.is_internal()) return;
  if (job.spec.history->runs == 0) refuse_overlapping_pieces(work_, initial.root);
  initial.holdings = [this](const Piece& piece) { return holdings_of(work_, piece); };
}

std::unique_ptr<WorkerData> JobTransfers::open_data() {
  return std::make_unique<PieceData>(work_, *this);
}

void JobTransfers::on_connect() {
  service_.cache.open(totals_);
  service_.transport.open(totals_->job);
}

bool JobTransfers::on_poll(JobProtocol& protocol, double now, bool /*is_oldest*/) {
  // A request for the next job's data then waits, and is not turned away.
  if (protocol.stopping()) {
    give_up();
    return false;
  }
  if (host_views_.has_news()) service_.worker_event.notify();
  std::unique_lock lock(mutex_);
  std::vector<WriteBack> write_backs = std::exchange(unoffered_, {});
  lock.unlock();
  for (WriteBack& write_back : write_backs)
    service_.transport.offer(totals_->job, std::move(write_back));
  if (service_.transport.lacks_array(totals_->job)) {
    throw Error("another rank needs an array that this rank has destroyed");
  }
  // Each open job is polled in one turn, and the first serves them all.
  const bool any_arrived = std::exchange(service_.polled_at, now) != now && service_.poll(now);
  for (PartialResult& partial : take_written()) protocol.merge_table().settle(std::move(partial));
  return any_arrived;
}

std::vector<PartialResult> JobTransfers::take_written() {
  const std::lock_guard lock(mutex_);
  std::vector<PartialResult> partials;
  for (; !withheld_.empty(); withheld_.pop_front()) {
    if (!unconfirmed_.empty() && *unconfirmed_.begin() <= withheld_.front().after) break;
    std::ranges::move(withheld_.front().partials, std::back_inserter(partials));
  }
  return partials;
}

bool JobTransfers::is_transferring() const {
  return service_.transport.is_transferring() ||
         service_.cache.has_fetch_by(now_seconds() + waiting::usual_nap_seconds);
}

void JobTransfers::give_up() {
  std::unique_lock lock(mutex_);
  const std::vector<WriteBack> dropped = std::exchange(unoffered_, {});
  lock.unlock();
  service_.transport.close(totals_->job);
}

void JobTransfers::on_close(RankRecord& record) {
  record.peak_buffer_bytes = totals_->peak_bytes;
  record.bytes_moved = totals_->moved_bytes;
}

void JobTransfers::on_end() {
  give_up();
  // A send that is not known to be over would keep its array.
  if (service_.transport.is_transferring()) service_.transport.reap();
  service_.cache.close(totals_);
}

void JobTransfers::check_own(const Source& array) const {
  if (service_.store.find(array.id).get() != &array) {
    throw Error("a task uses an array that another Runtime made");
  }
}

int JobTransfers::link_of(const Need& need) const {
  int link = DataService::file_link;
  if (const std::optional<Partition>& partition = need.source->partition) {
    for (const Holder holder : partition->holders_of(need.box)) {
      link = std::max(link, service_.link_to(holder.rank));
    }
  }
  return link;
}

SharedBuffer JobTransfers::order(const Need& need, std::uint64_t spare_bytes) {
  const Source& source = *need.source;
  const std::uint64_t bytes = source.bytes(need.box);
  const bool is_input = need.access == Access::read;
  if (source.is_file()) {
    service_.readers.create();
  } else {
    check_own(source);
  }
  if (!is_input && source.element_bytes > service_.cache.most_staged_bytes()) {
    throw Error(fmt::format("--transfer-memory must be at least 16 times an element of {} bytes",
                            source.element_bytes));
  }

  const std::lock_guard lock(orders_mutex_);
  for (std::size_t i = 0; is_input && i < recent_input_.size(); ++i) {
    SharedBuffer known = recent_input_[i].lock();
    if (known && known->source.get() == &source && contains(known->box, need.box) &&
        known->transfer.buffer_bytes - bytes <= spare_bytes) {
      return known;
    }
  }
  auto buffer = std::make_shared<Buffer>();
  buffer->source = source.shared_from_this();
  buffer->box = need.box;
  buffer->access = need.access;
  const std::uint64_t moved = need.access == Access::write ? 0 : bytes - source.own_bytes(need.box);
  buffer->transfer = {bytes, moved, link_of(need)};
  buffer->account = totals_;
  buffer = service_.cache.order(std::move(buffer));
  if (is_input) {
    constexpr std::size_t most_recent = 64;
    std::erase_if(recent_input_, [](const auto& known) { return known.expired(); });
    if (recent_input_.size() == most_recent) recent_input_.pop_back();
    recent_input_.push_front(buffer);
  }
  return buffer;
}

void JobTransfers::write_back(const Buffer& buffer, const Box<2>& box) {
  const Source& array = *buffer.source;
  std::unique_lock lock(mutex_);
  const std::uint64_t number = ++write_backs_;
  unconfirmed_.insert(number);
  lock.unlock();
  const std::uint64_t moved = array.bytes(box) - array.own_bytes(box);
  const std::shared_ptr<void> receipt(nullptr, [this, number, moved, began = now_seconds()](void*) {
    service_.cache.note_transfer(began, moved);
    const std::lock_guard again(mutex_);
    unconfirmed_.erase(number);
  });

  // The buffer counts against the cap until MPI has done with it, which can be after its job.
  const std::shared_ptr<void> pinned(
      nullptr, [memory = buffer.memory, pin = service_.cache.hold(buffer.id)](void*) {});

  // A few at a time must fit the owner's room for them.
  const auto most_bytes = std::min<std::uint64_t>(service_.cache.most_staged_bytes() / 2, 4 << 20);
  std::vector<WriteBack> write_backs;
  for (const Box<2>& part : cut_up(box, array.element_bytes, most_bytes)) {
    for (const Holder holder : array.partition->holders_of(part)) {
      Runs runs = array.runs_in(buffer.patch(), part, holder);
      if (holder.rank == service_.rank) {
        copy_runs(runs, array.own_runs(part));
      } else {
        write_backs.push_back({array.id, part, holder.rank, {std::move(runs), pinned}, receipt});
      }
    }
  }
  totals_->moved_bytes += moved;
  const std::lock_guard again(mutex_);
  std::ranges::move(write_backs, std::back_inserter(unoffered_));
}

void JobTransfers::withhold(std::vector<PartialResult>& partials) {
  const std::lock_guard lock(mutex_);
  if (!unconfirmed_.empty()) withheld_.push_back({write_backs_, std::exchange(partials, {})});
}

}  // namespace rivno::detail
