// A running job's state, as packed pieces and results between cuts. See docs/architecture.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "cut.hpp"

namespace rivno::detail {

/// A `Piece`, open or done, with its value packed.
struct PackedPiece {
  bool done = false;
  bool leaf = false;
  SplitPath path{};
  std::uint64_t size = 0;
  std::uint64_t right_order = 0;
  double priority = no_score;
  Bytes value{};
};

/// All that lies between two cuts, from left to right.
struct Segment {
  Cut left;
  Cut right;
  std::vector<PackedPiece> pieces;
};

/// A whole job, from left to right.
struct Snapshot {
  std::vector<PackedPiece> pieces;
  /// The best score that a piece which is done has offered. The shared bound may be better, but a
  /// piece that starts again must find its solution again.
  double best_done = no_score;
  /// Any one rank's.
  Bytes witness{};
};

class Serializer {
 public:
  virtual ~Serializer() = default;

  /// An empty result leaves no packed piece.
  void add_result(const Opaque& result, std::uint64_t right_order, Segment& to) const;
  void add_piece(const Piece& piece, Segment& to) const;
  /// `pieces` are kept from right to left.
  void add_stack(std::span<const Piece> pieces, Segment& to) const;

  [[nodiscard]] Segment segment(const WorkRange& range) const;
  [[nodiscard]] Segment segment(const PartialResult& partial) const;

 private:
  [[nodiscard]] virtual Bytes pack(const Opaque& value, bool is_result) const = 0;
};

/// What a rank tells rank 0 for a snapshot: once its own part, and any work that arrives late.
struct RankSnapshot {
  std::vector<Segment> segments;
  /// In a commutative job: packed pieces that belong between no cuts, since their partial results
  /// were sent on empty.
  std::vector<PackedPiece> loose{};
  double best_done = no_score;
  /// How many ranks' own parts it holds.
  int ranks = 0;
  /// A piece with its result, packed by the runtime; may be empty.
  Bytes witness{};
};

/// Joins the parts of a subtree, so that a rank hears from its children alone, and mostly once.
class SnapshotRelay {
 public:
  /// Gives what is due at the parent, which is nothing while there is little and more must come.
  std::optional<RankSnapshot> add(RankSnapshot part, int subtree_ranks);

 private:
  RankSnapshot held_;
  std::size_t held_bytes_ = 0;
  /// Those of the subtree that have yet to give their own part, once the first has.
  int awaited_ranks_ = 0;
};

/// Puts one snapshot together. Its segments do not overlap, so they are all there as soon as they
/// reach from edge to edge, and nobody need count messages.
class SnapshotAssembler {
 public:
  /// Gives the snapshot with its last part, and starts afresh.
  std::optional<Snapshot> add(RankSnapshot part, int ranks);

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  std::map<Key, Segment> by_left_;
  /// From the left edge.
  std::optional<Cut> reached_;
  Snapshot so_far_;
  std::vector<PackedPiece> loose_;
  int own_parts_ = 0;
  bool is_tiled_ = false;
};

}  // namespace rivno::detail
