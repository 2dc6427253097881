// What a rank has seen, for a report or a trace. It travels with the record of each run, so nothing
// is left to gather when a Runtime ends, which ranks need not do together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "balancer/partition/layout.hpp"
#include "track.hpp"

namespace rivno::detail {

inline constexpr std::size_t cost_ranges = 1024;

struct LongPiece {
  double seconds = 0;
  std::uint64_t items = 0;
  SplitPath path;
  int rank = 0;
  bool divisible = false;
};

/// Keeps the few longest, from the longest down.
inline void keep_if_long(std::vector<LongPiece>& longest, const LongPiece& piece) {
  constexpr std::size_t most_long_pieces = 16;
  if (longest.size() == most_long_pieces) {
    if (piece.seconds <= longest.back().seconds) return;
    longest.pop_back();
  }
  longest.insert(
      std::ranges::upper_bound(longest, piece.seconds, std::greater{}, &LongPiece::seconds), piece);
}

struct RegionTotal {
  std::uint64_t count = 0;
  double seconds = 0;
  /// A run ended while it was open.
  bool holds_runs = false;
};

struct TrackId {
  /// In the order in which a trace shows them.
  enum class Kind : std::uint8_t { runs, regions, thread, stream, transfers, loans };

  friend auto operator<=>(const TrackId&, const TrackId&) = default;

  Kind kind = Kind::runs;
  int index = 0;
  int gpu = 0;
};

inline std::uint64_t hash_of_name(const std::string& name) {
  return std::hash<std::string>{}(name);
}

struct RankProfile {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(costs, longest, loans, regions, tracks, arrows);
  }

  // Of the job whose record this is.
  std::vector<Cost> costs;
  std::vector<LongPiece> longest;
  /// By the lender's rank.
  std::map<int, std::uint64_t> loans;

  // Since the rank's last profile.
  std::map<std::string, RegionTotal> regions;
  std::vector<std::pair<TrackId, std::vector<Slice>>> tracks;
  std::vector<Arrow> arrows;
};

}  // namespace rivno::detail
