#include "map_work.hpp"

#include <algorithm>
#include <numeric>
#include <rivno/detail/running_items.hpp>

#include "base/hash.hpp"

namespace rivno::python {

using detail::Opaque;
using detail::Piece;

std::span<const Chunk> MapPiece::chunks_of(Interval some) const {
  if (chunks->empty()) return {};
  return {std::ranges::upper_bound(*chunks, some.begin, {}, &Chunk::first) - 1,
          std::ranges::lower_bound(*chunks, some.end, {}, &Chunk::first)};
}

class MapWork::PieceExecutor final : public detail::Executor {
 public:
  explicit PieceExecutor(const MapWork& work) : work_(work) {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      rest_ = piece.value.as<MapPiece>();
      if (!work_.is_given_up()) compute_rest();
      // A stream ends only when each of its items has a row.
      if (rest_.items.size() > 0) finish(rest_.items.size(), {});
      results.push_back(Opaque::of(std::exchange(finished_, {})));
    }
    detail::note_running({});
  }

 private:
  struct Failures {
    int count = 0;
    Outcome last;
  };

  // A process that is lost takes with it the results of the items before the one that was running.
  // Those are computed again. If no item was running, the items then go one at a time.
  void compute_rest() {
    Workers::Lease lease(work_.workers_, last_process_, [this] { return work_.is_given_up(); });
    last_process_ = lease.process();
    std::map<std::int64_t, Failures> failed;
    bool goes_singly = false;
    while (rest_.items.size() > 0 && !work_.is_given_up()) {
      Interval part = rest_.items;
      const auto next_failed = failed.lower_bound(part.begin);
      if (next_failed != failed.end()) part.end = std::max(next_failed->first, part.begin + 1);
      if (goes_singly) part.end = part.begin + 1;
      if (failed.contains(part.begin) &&
          next_failed->second.count > work_.workers_.limits.retries) {
        finish(1, std::move(next_failed->second.last));
        continue;
      }

      std::optional<Reply> reply = lease.exchange(request_for(part), work_.map_.spec.epoch);
      if (!reply) return;
      if (reply->count > 0) finish(reply->count, {Ending::returned, std::move(reply->results)});
      if (!reply->failure) {
        if (rest_.items.begin < part.end && next_failed == failed.end()) put_back();
      } else if (part.size() == 1 || reply->failed_item >= 0) {
        Failures& failures = failed[std::max(reply->failed_item, part.begin)];
        failures = {failures.count + 1, std::move(*reply->failure)};
      } else {
        goes_singly = true;
      }
    }
  }

  [[nodiscard]] Request request_for(Interval items) const {
    const MapSpec& spec = work_.map_.spec;
    Request request{Request::Kind::items, spec.id, items, {{0, spec.function.view()}}};
    for (const Chunk& chunk : rest_.chunks_of(items))
      request.frames.push_back({chunk.first, chunk.bytes.view()});
    return request;
  }

  void finish(std::uint64_t count, Outcome outcome) {
    const std::int64_t first = rest_.items.begin;
    rest_.items.begin += static_cast<std::int64_t>(count);
    finished_.push_back({{first, rest_.items.begin}, std::move(outcome)});
    // The runtime passes it on only between pieces, and this worker's next one may be long.
    if (work_.rank_ == 0) work_.deliver(finished_.back());
  }

  /// Where other workers can take it.
  void put_back() {
    if (row_meter == nullptr) return;
    row_meter->rest = detail::piece_of(rest_, rest_.items.size());
    rest_.items = {};
  }

  const MapWork& work_;
  const WorkerProcess* last_process_ = nullptr;
  MapPiece rest_;
  Segments finished_;
};

// The map keeps all results until they are read, as Python's own pools do, so the stream needs no
// order.
MapWork::MapWork(Map& map, MapInputs inputs, Workers& workers, int rank)
    : TypedWork({.sized = true},
                {.type_name = "a Python map", .start = detail::Start::streamed_root}),
      RowStream({0, map.spec.count}, false, true),
      map_(map),
      workers_(workers),
      rank_(rank),
      inputs_(std::move(inputs)),
      chunks_(std::make_shared<const std::vector<Chunk>>(std::move(inputs_.chunks))) {
  stamp_value(map.spec.count);
}

std::unique_ptr<detail::Executor> MapWork::open_plain(detail::WorkspaceStore* /*store*/) const {
  return std::make_unique<PieceExecutor>(*this);
}

std::span<const Interval> MapWork::sides_of(const Opaque& piece) const {
  return {&piece.as<MapPiece>().items, 1};
}

Piece MapWork::part_of(const Piece& piece, Interval items) const {
  return detail::piece_of(MapPiece{items, piece.value.as<MapPiece>().chunks}, items.size());
}

Opaque MapWork::result_at(std::int64_t item, const std::string* error) const {
  if (error == nullptr) return Opaque::of(Segments());
  return Opaque::of(Segments{{{item, item + 1}, Outcome::of_text(Ending::lost, *error)}});
}

bool MapWork::is_given_up() const {
  return map_.is_cancelled() || workers_.epoch() > map_.spec.epoch || shared.wants_no_more();
}

void MapWork::deliver(Segment& segment) const {
  if (std::exchange(segment.is_delivered, true) || segment.outcome.ending == Ending::cancelled)
    return;
  Segment given = segment;
  // The program may change an array in place before the checkpoint has it.
  if (is_saved) given.outcome.bytes = SharedBytes(segment.outcome.bytes.view());
  map_.deliver(std::move(given));
}

void MapWork::divide(const Piece& piece, std::vector<Piece>& parts) const {
  const auto halves = items_of(piece).split();
  if (!halves) return;
  for (const Interval half : {halves->first, halves->second}) parts.push_back(part_of(piece, half));
}

Opaque MapWork::combine(Opaque left, Opaque right) const {
  std::ranges::move(right.as<Segments>(), std::back_inserter(left.as<Segments>()));
  return left;
}

detail::Digest MapWork::digest_of_inputs(std::uint64_t count) const {
  const ByteView digests = inputs_.digests.view();
  return {detail::hash_bytes(digests.first(std::min(digests.size(), 8 * count)), count)};
}

std::vector<std::int64_t> MapWork::failed_items(const Opaque& rows) const {
  const auto& segment = rows.as<Segment>();
  std::vector<std::int64_t> failed(
      segment.outcome.ending == Ending::returned ? 0 : segment.items.size());
  std::iota(failed.begin(), failed.end(), segment.items.begin);
  return failed;
}

bool MapWork::has_failed_row(const Opaque& result) const {
  return std::ranges::any_of(result.as<Segments>(), [](const Segment& segment) {
    return segment.outcome.ending != Ending::returned;
  });
}

void MapWork::save_rows(detail::Writer& writer, const Opaque& rows) const {
  detail::save_opaque<Segment>(writer, rows);
}

Opaque MapWork::load_rows(detail::Reader& reader) const {
  return detail::load_opaque<Segment>(reader);
}

Piece MapWork::piece_of_items(Interval items) const {
  return detail::piece_of(MapPiece{items, chunks_}, items.size());
}

std::vector<detail::RowBlock> MapWork::blocks_of(Opaque result) const {
  std::vector<detail::RowBlock> blocks;
  for (Segment& segment : result.as<Segments>()) {
    deliver(segment);
    const Interval items = segment.items;
    blocks.push_back({items, Opaque::of(std::move(segment))});
  }
  return blocks;
}

Interval MapWork::items_of(const Piece& piece) const { return piece.value.as<MapPiece>().items; }

// The map has the same bytes, so a row that waits here takes almost none of its own.
MapWork::BlockBytes MapWork::bytes_of(const Opaque& /*rows*/) const { return {1, 1}; }

// Only rows from a checkpoint are still to be delivered.
void MapWork::emit(Opaque& rows, Interval items, std::uint64_t& passed) {
  deliver(rows.as<Segment>());
  passed += items.size();
}

}  // namespace rivno::python
