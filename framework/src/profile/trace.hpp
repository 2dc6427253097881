// The ranks' timelines on rank 0, and their text as Chrome trace JSON.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "rank_profile.hpp"

namespace rivno::detail {

class Trace {
 public:
  Trace(int ranks, const TraceLimits& limits);

  void learn_name(const std::string& name);
  void add(int rank, const RankProfile& profile);
  /// Once.
  std::string take_text();

 private:
  struct Rank {
    std::map<TrackId, Track> tracks;
    Arrows arrows;
  };

  TraceLimits limits_;
  std::vector<Rank> ranks_;
  /// As JSON strings.
  std::unordered_map<std::uint64_t, std::string> names_;
};

}  // namespace rivno::detail
