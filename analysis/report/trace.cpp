#include "trace.hpp"

#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "field.hpp"
#include "files.hpp"

namespace report {
namespace {

using files::Field;

constexpr std::size_t most_trace_mebibytes = 256;

class TraceReader {
 public:
  explicit TraceReader(const Report& report)
      : report_(report), ranks_(report.runs.empty() ? INT_MAX : report.runs.front().ranks.size()) {}

  void add(const Field& event) {
    const std::string phase = event["ph"].text();
    if (phase == "X") {
      add_slice(event);
    } else if (phase == "s" || phase == "f") {
      Steal& steal = steals_[event["id"].number()];
      const TrackId track_id = track_id_of(event);
      tracks_[track_id];
      auto& end = phase == "s" ? steal.start : steal.finish;
      end.emplace(track_id, microseconds(event["ts"]));
    } else if (phase == "M" && event["name"].text() == "thread_name") {
      tracks_[track_id_of(event)].name = event["args"]["name"].text();
    }
  }

  [[nodiscard]] std::size_t ranks_seen() const {
    return tracks_.empty() ? 0 : tracks_.rbegin()->first.first + 1;
  }

  nlohmann::json packed() {
    nlohmann::json all{{"tracks", nlohmann::json::array()}, {"names", std::move(names_)}};
    for (auto& [track_id, track] : tracks_) {
      track.index = all["tracks"].size();
      all["tracks"].push_back(
          {{"rank", track_id.first}, {"name", track.name}, {"slices", track.slices}});
    }
    std::vector<double> arrows;
    for (const auto& [id, steal] : steals_) {
      if (!steal.start || !steal.finish) continue;
      for (const auto& [track_id, time] : {*steal.start, *steal.finish}) {
        arrows.insert(arrows.end(), {double(tracks_[track_id].index), time});
      }
    }
    all["steals"] = arrows;
    return all;
  }

 private:
  /// A rank, and a thread's number in it.
  using TrackId = std::pair<int, double>;
  struct Track {
    std::string name;
    std::vector<double> slices;
    std::size_t index = 0;
  };
  struct Steal {
    std::optional<std::pair<TrackId, double>> start;
    std::optional<std::pair<TrackId, double>> finish;
  };

  // More digits would only make the page longer.
  static double microseconds(const Field& field) { return std::round(10 * field.number()) / 10; }

  [[nodiscard]] TrackId track_id_of(const Field& event) const {
    const Field rank = event["pid"];
    if (rank.number() >= double(ranks_)) {
      throw rank.error(fmt::format("is past the last rank of '{}'; give the trace of that launch",
                                   report_.file));
    }
    return {rank.index(ranks_), event["tid"].number()};
  }

  double index_of_name(const std::string& name) {
    const auto [entry, is_new] = name_indices_.emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return double(entry->second);
  }

  void add_slice(const Field& event) {
    const Field args = event["args"];
    const char* amount = args.has("bytes") ? "bytes" : "items";
    std::vector<double>& slices = tracks_[track_id_of(event)].slices;
    slices.insert(slices.end(), {microseconds(event["ts"]), microseconds(event["dur"]),
                                 microseconds(args["busy_us"]), index_of_name(event["cat"].text()),
                                 index_of_name(event["name"].text()), args["count"].number(),
                                 args.has(amount) ? args[amount].number() : 0});
  }

  const Report& report_;
  std::size_t ranks_;
  std::map<TrackId, Track> tracks_;
  std::map<double, Steal> steals_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> name_indices_;
};

}  // namespace

nlohmann::json read_trace(const std::string& path, const Report& report) {
  const nlohmann::json json = files::read_json(path, most_trace_mebibytes);
  files::check_format(json.contains("otherData") ? json["otherData"] : json, path, "rivno-trace",
                      1);
  TraceReader reader(report);
  for (const Field& event : Field(json, path)["traceEvents"].list()) reader.add(event);
  // Only a run's figures say how many ranks there were.
  if (report.runs.empty()) return reader.packed();
  if (const std::size_t ranks = report.runs.front().ranks.size(); reader.ranks_seen() != ranks) {
    throw cli::UsageError(
        fmt::format("cannot use '{}': it has {} of the {} ranks of '{}'; give the "
                    "trace of that launch",
                    path, reader.ranks_seen(), ranks, report.file));
  }
  return reader.packed();
}

}  // namespace report
