#include "trace.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "record_json.hpp"

namespace rivno::detail {
namespace {

bool is_of_worker(TrackId id) {
  return id.kind == TrackId::Kind::thread || id.kind == TrackId::Kind::stream;
}

std::string title_of(TrackId id, std::size_t row) {
  constexpr std::array titles{"runs", "regions", "", "", "transfers", "loans"};
  if (id.kind == TrackId::Kind::thread) return fmt::format("worker {}", id.index);
  if (id.kind == TrackId::Kind::stream) return fmt::format("gpu{} stream {}", id.gpu, id.index);
  const char* const title = titles.at(static_cast<std::size_t>(id.kind));
  return row == 0 ? title : fmt::format("{} {}", title, row + 1);
}

/// Whole nanoseconds, so that rounding cannot make neighbours overlap.
std::int64_t ticks(double seconds) { return std::llround(1e9 * std::max(seconds, 0.0)); }

// A viewer cannot draw slices that overlap on one track. A worker's do only where merging has
// joined those of one task across another's.
std::vector<std::vector<Slice>> rows_of(TrackId id, const std::vector<Slice>& slices) {
  constexpr std::size_t most_rows = 32;
  std::vector<std::vector<Slice>> rows(1);
  for (const Slice& slice : slices) {
    const auto free = std::ranges::find_if(rows, [&](const std::vector<Slice>& row) {
      return row.empty() || ticks(row.back().end) <= ticks(slice.begin) + 1;
    });
    if (free != rows.end()) {
      if (!free->empty()) free->back().end = std::min(free->back().end, slice.begin);
      free->push_back(slice);
    } else if (is_of_worker(id) || rows.size() == most_rows) {
      rows.back().back().absorb(slice);
    } else {
      rows.push_back({slice});
    }
  }
  return rows;
}

class TraceText {
 public:
  void add_rank(int rank) { describe(rank, 0, "process", fmt::format("rank {}", rank), rank); }

  /// Returns its number, which differs from all others' and, as viewers expect, from every rank's.
  int add_track(int rank, int ranks, const std::string& title) {
    const int number = ranks + ++tracks_;
    describe(rank, number, "thread", title, number);
    return number;
  }

  void add_slice(int rank, int track, const Slice& slice, std::string_view name) {
    constexpr std::array kinds{"piece", "wait", "transfer", "run", "region"};
    const std::string_view kind = kinds.at(static_cast<std::size_t>(slice.kind));
    begin_slice(rank, track, kind, name, ticks(slice.begin), ticks(slice.end));
    put(FMT_COMPILE(R"("count":{},"busy_us":)"), slice.count);
    put_microseconds(ticks(slice.busy_seconds));
    if (slice.kind == Slice::Kind::piece) put(FMT_COMPILE(R"(,"items":{})"), slice.amount);
    if (slice.kind == Slice::Kind::transfer) put(FMT_COMPILE(R"(,"bytes":{})"), slice.amount);
    text_ += "}}";
  }

  /// An arrow's end holds on to a slice, so one that has no worker's gets a mark of its own.
  void add_end(bool is_head, int rank, int track, bool needs_mark, double seconds) {
    const std::int64_t at = ticks(seconds);
    if (needs_mark) {
      begin_slice(rank, track, "loan", is_head ? R"("borrow")" : R"("lend")", at, at + 1);
      text_ += R"("count":1,"busy_us":0}})";
    }
    arrows_ += is_head ? 0 : 1;
    put(FMT_COMPILE(",\n{{\"ph\":\"{}\",\"cat\":\"steal\",\"name\":\"steal\",{}\"id\":{},\"pid\":{}"
                    ",\"tid\":{},\"ts\":"),
        is_head ? 'f' : 's', is_head && needs_mark ? R"("bp":"e",)" : "", arrows_, rank, track);
    put_microseconds(at);
    text_ += '}';
  }

  std::string take() {
    // The first event has no comma before it.
    text_.erase(text_.find(",\n"), 1);
    return std::move(text_ += "\n]}");
  }

 private:
  template <class Format, class... Values>
  void put(const Format& format, const Values&... values) {
    fmt::format_to(std::back_inserter(text_), format, values...);
  }
  void put_microseconds(std::int64_t nanoseconds) {
    put(FMT_COMPILE("{}.{:03}"), nanoseconds / 1000, nanoseconds % 1000);
  }

  void describe(int rank, int track, const char* what, const std::string& name, int place) {
    const std::string start =
        fmt::format(",\n{{\"ph\":\"M\",\"pid\":{},\"tid\":{},\"name\":\"{}", rank, track, what);
    text_ += fmt::format(
        R"({0}_name","args":{{"name":"{1}"}}}}{0}_sort_index","args":{{"sort_index":{2}}}}})",
        start, name, place);
  }

  void begin_slice(int rank, int track, std::string_view kind, std::string_view name,
                   std::int64_t begin, std::int64_t end) {
    put(FMT_COMPILE(",\n{{\"ph\":\"X\",\"cat\":\"{}\",\"name\":{},\"pid\":{},\"tid\":{},\"ts\":"),
        kind, name, rank, track);
    put_microseconds(begin);
    text_ += R"(,"dur":)";
    put_microseconds(end - begin);
    text_ += R"(,"args":{)";
  }

  std::string text_ =
      R"({"displayTimeUnit":"ms","otherData":{"format":"rivno-trace","version":1},"traceEvents":[)";
  int tracks_ = 0;
  int arrows_ = 0;
};

}  // namespace

Trace::Trace(int ranks, const TraceLimits& limits)
    : limits_(limits), ranks_(ranks, {{}, Arrows(limits.rank_arrows)}) {}

void Trace::learn_name(const std::string& name) {
  const auto [entry, is_new] = names_.try_emplace(hash_of_name(name));
  if (is_new) entry->second = dump(Json(name), -1);
}

void Trace::add(int rank, const RankProfile& profile) {
  for (const auto& [name, total] : profile.regions) learn_name(name);
  for (const auto& [id, slices] : profile.tracks) {
    const std::size_t most = is_of_worker(id) ? limits_.worker_slices : limits_.rank_slices;
    Track& track = ranks_[rank].tracks.try_emplace(id, most).first->second;
    for (const Slice& slice : slices) track.add(slice);
  }
  for (const Arrow& arrow : profile.arrows) ranks_[rank].arrows.add(arrow);
}

std::string Trace::take_text() {
  const auto name_of_slice = [&](const Slice& slice) -> std::string_view {
    if (slice.kind == Slice::Kind::wait) return R"("waiting for data")";
    if (slice.kind == Slice::Kind::transfer) return R"("transfer")";
    const auto known = names_.find(slice.name);
    return known != names_.end() ? std::string_view(known->second) : R"("mixed")";
  };
  const int ranks = static_cast<int>(ranks_.size());
  TraceText text;
  std::vector<std::map<TrackId, int>> numbers(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    text.add_rank(rank);
    ranks_[rank].tracks.try_emplace({TrackId::Kind::loans});
    for (auto& [id, track] : ranks_[rank].tracks) {
      const auto rows = rows_of(id, track.take());
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const int number = numbers[rank][id] = text.add_track(rank, ranks, title_of(id, row));
        for (const Slice& slice : rows[row])
          text.add_slice(rank, number, slice, name_of_slice(slice));
      }
    }
  }
  const auto add_end = [&](bool is_head, int rank, int worker, double seconds) {
    const auto own = numbers[rank].find({TrackId::Kind::thread, worker});
    const bool needs_mark = own == numbers[rank].end();
    text.add_end(is_head, rank, needs_mark ? numbers[rank][{TrackId::Kind::loans}] : own->second,
                 needs_mark, seconds);
  };
  for (Rank& rank : ranks_) {
    for (const Arrow& arrow : rank.arrows.take()) {
      add_end(false, arrow.from_rank, arrow.from_worker, arrow.lent_at);
      // Clocks drift, and a viewer drops an arrow that points backwards.
      add_end(true, arrow.to_rank, arrow.to_worker, std::max(arrow.taken_at, arrow.lent_at + 2e-9));
    }
  }
  return text.take();
}

}  // namespace rivno::detail
