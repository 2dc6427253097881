#include "cut.hpp"

#include "random.hpp"

namespace rivno::detail {

CutMaker::CutMaker(MergeMode mode, int rank, int ranks, int index)
    : mode_(mode), rank_(rank), ranks_(ranks) {
  // Makers 0 and 1 belong to the initial partition.
  last_.maker = (static_cast<std::uint64_t>(rank + 1) << 32) | static_cast<std::uint64_t>(index);
}

void CutMaker::begin_loan(Reach reach) {
  if (reach == Reach::gathered) {
    // These close last, below the initial partition's cuts, whose orders are over 32. A group's
    // share an order, so a result comes to the group's home only once.
    constexpr int group_ranks = 16;
    loan_home_ = rank_ - rank_ % group_ranks;
    loan_order_ = loan_home_ == 0 ? 1 : 2 + scramble(loan_home_) % 30;
    return;
  }
  loan_home_ = rank_;
  // Random orders contract a chain of n loans in about log n steps. Local cuts close first, so
  // that a rank's workers merge among themselves before anything is sent.
  const std::uint64_t tier = reach == Reach::local ? 2 : 1;
  loan_order_ = (tier << 62) | (scramble(scramble(last_.maker) + last_.serial) >> 2);
}

Cut CutMaker::make(std::uint64_t tree_place) {
  ++last_.serial;
  if (mode_ != MergeMode::reproducible) return {last_, loan_order_, loan_home_};

  // Here merges must climb the split tree level by level. Deep cuts share a home by bands of depth,
  // so that the climb changes rank once a band and not once a loan.
  constexpr std::uint64_t band_depth = 512;
  const std::uint64_t band = tree_place / band_depth;
  const auto home = static_cast<std::int64_t>(scramble(band) % static_cast<std::uint64_t>(ranks_));
  return {last_, tree_place, band == 0 ? rank_ : home};
}

}  // namespace rivno::detail
