// Cuts: the named boundaries by which results find their neighbours. See docs/architecture.md.
#pragma once

#include <cstdint>
#include <rivno/detail/piece.hpp>
#include <utility>
#include <vector>

namespace rivno::detail {

struct CutId {
  std::uint64_t maker = 0;
  std::uint64_t serial = 0;
  friend bool operator==(CutId, CutId) = default;
};

struct Cut {
  CutId id;
  /// Of a result's two cuts, the one with the higher order is closed first. The job's edges have 0.
  std::uint64_t order = 0;
  /// The rank where the results on its two sides meet.
  std::int64_t home = 0;

  [[nodiscard]] bool is_edge() const { return order == 0; }
};

/// Unfinished work between two cuts. The pieces are kept from right to left.
struct WorkRange {
  Cut left;
  Cut right;
  std::vector<Piece> pieces;
};

/// Finished work between two cuts.
struct PartialResult {
  Cut left;
  Cut right;
  Opaque result;
};

/// The left and the right cut of a range.
using Cuts = std::pair<Cut, Cut>;

/// Work that passes to a thief, from right to left.
using Loan = std::vector<WorkRange>;

/// Whether a loan stays inside its rank. A `gathered` one does not, and the cuts that several ranks
/// make for such loans share a home, so that results cross a slow link fewer times.
enum class Reach : std::uint8_t { local, remote, gathered };

/// Makes cuts that no other maker of the job makes.
class CutMaker {
 public:
  /// `index` tells the makers of one rank apart.
  CutMaker(MergeMode mode, int rank, int ranks, int index);

  /// The cuts of one loan share an order, so that their results travel together.
  void begin_loan(Reach reach);

  /// A cut whose place in the split tree is `tree_place`, a piece's `right_order`.
  Cut make(std::uint64_t tree_place);

 private:
  MergeMode mode_;
  int rank_;
  int ranks_;
  CutId last_;
  std::uint64_t loan_order_ = 0;
  int loan_home_ = rank_;
};

}  // namespace rivno::detail
