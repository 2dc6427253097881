// What a report says of one name's runs beyond their record.
#pragma once

#include <map>
#include <vector>

#include "rank_profile.hpp"
#include "record_json.hpp"

namespace rivno::detail {

class RunDetail {
 public:
  /// A rank lists only those from which it borrowed most often.
  static constexpr std::size_t most_lenders = 64;

  void add(int rank, const RankProfile& profile);
  /// `run` is the record's JSON.
  void add_to(Json& run) const;

  bool sized = true;

 private:
  /// Empty until there is a cost.
  std::vector<double> costs_;
  std::vector<LongPiece> longest_;
  /// By thief and lender.
  std::map<std::pair<int, int>, std::uint64_t> loans_;
};

}  // namespace rivno::detail
