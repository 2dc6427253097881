// A piece of a job, and what the balancer may know of the problem that it comes from.
#pragma once

#include <cstdint>
#include <memory>
#include <rivno/detail/opaque.hpp>
#include <rivno/detail/shared_state.hpp>
#include <rivno/split_path.hpp>
#include <vector>

namespace rivno::detail {

enum class MergeMode : std::uint8_t { ordered, commutative, reproducible };

struct Piece {
  Opaque value;
  SplitPath path;
  /// Items; 1 where the problem has no size.
  std::uint64_t size = 1;
  /// The place in the split tree of the cut on this piece's right: see `tree_order`.
  std::uint64_t right_order = 0;
  /// The problem has refused to split it, and need not be asked again.
  bool leaf = false;
  /// The runtime's hold on this piece's data, which its parts share. It stays on its rank.
  std::shared_ptr<const void> buffer_set{};
  /// A score, where the problem is `prioritised`.
  double priority = no_score;
  /// Only before a resumed job is dealt: a leaf whose value is its result.
  bool done = false;
};

/// The order of a cut made at `depth` in the split tree. Lower orders are left to the cuts that
/// lie outside the tree.
constexpr std::uint64_t tree_order(std::uint64_t depth) { return 128 + depth; }

class Problem {
 public:
  virtual ~Problem() = default;

  /// Replaces `parts` with the piece's parts from left to right, or marks the piece as a leaf and
  /// returns false. More than two parts count as a chain of splits that leans to the right.
  bool split(Piece& piece, std::vector<Piece>& parts) const;
  /// The same, but it marks nothing.
  bool try_split(const Piece& piece, std::vector<Piece>& parts) const;

  /// Either side may be empty, which stands for no result at all.
  [[nodiscard]] Opaque merge(Opaque left, Opaque right) const;

  bool sized = false;
  /// Parts are ordered by their priority, which is for commutative problems only.
  bool prioritised = false;
  MergeMode mode = MergeMode::ordered;
  /// Where positive, `compute` gets exactly the first pieces of the tree that are no larger.
  std::uint64_t leaf_size = 0;
  /// Whether a thread that is not a worker may split in order to answer a thief.
  bool splits_on_any_thread = true;

 private:
  /// Appends the parts with their values and sizes, or nothing.
  virtual void divide(const Piece& piece, std::vector<Piece>& parts) const = 0;
  [[nodiscard]] virtual Opaque combine(Opaque left, Opaque right) const = 0;
};

}  // namespace rivno::detail
