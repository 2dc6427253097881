#include "rank_profile.hpp"

#include <algorithm>
#include <rivno/detail/archive.hpp>

namespace rivno::detail {

template <class Archive>
void serialize(Archive& archive, RankProfile& profile) {
  archive(profile.costs, profile.longest, profile.loans, profile.regions, profile.tracks,
          profile.arrows);
}

void keep_if_long(std::vector<LongPiece>& longest, const LongPiece& piece) {
  constexpr std::size_t most_long_pieces = 16;
  if (longest.size() == most_long_pieces) {
    if (piece.seconds <= longest.back().seconds) return;
    longest.pop_back();
  }
  longest.insert(
      std::ranges::upper_bound(longest, piece.seconds, std::greater{}, &LongPiece::seconds), piece);
}

Bytes RankProfile::packed() const {
  Bytes bytes;
  Writer{bytes}(*this);
  return bytes;
}

RankProfile RankProfile::unpacked(const Bytes& bytes) {
  RankProfile profile;
  Reader{bytes}(profile);
  return profile;
}

}  // namespace rivno::detail
