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

struct BufferSet;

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
  std::shared_ptr<const BufferSet> buffer_set{};
  /// A score, where the problem is `prioritised`.
  double priority = no_score;
  /// Only before a resumed job is dealt: a leaf whose value is its result.
  bool done = false;
};

/// The order of a cut made at `depth` in the split tree. Lower orders are left to the cuts that
/// lie outside the tree.
constexpr std::uint64_t tree_order(std::uint64_t depth) { return 128 + depth; }

/// What follows from a problem's types, and never changes.
struct ProblemTraits {
  const bool sized = false;
  const bool commutative = false;
  /// Its pieces have priorities, which is for commutative problems only.
  const bool has_priorities = false;
  /// Whether a thread that is not a worker may split in order to answer a thief.
  const bool splits_on_any_thread = true;
  /// Its pieces need data from arrays or files.
  const bool has_needs = false;
  /// Other ranks may take this rank's pieces.
  const bool lends = true;
  /// What travels with each item that is lent, there and back.
  const std::uint64_t item_bytes = 0;
  /// A merge may take time in proportion to all that its two sides hold.
  const bool result_varies_in_size = false;
};

class Problem : public ProblemTraits {
 public:
  explicit Problem(const ProblemTraits& traits) : ProblemTraits(traits) {}
  virtual ~Problem() = default;

  /// Replaces `parts` with the piece's parts from left to right, or marks the piece as a leaf and
  /// returns false. More than two parts count as a chain of splits that leans to the right.
  bool split(Piece& piece, std::vector<Piece>& parts) const;
  /// The same, but it marks nothing.
  bool try_split(const Piece& piece, std::vector<Piece>& parts) const;

  /// Either side may be empty, which stands for no result at all.
  [[nodiscard]] Opaque merge(Opaque left, Opaque right) const;

  /// Where there are `item_bytes`: how many of the piece's items, counted from the right, travel in
  /// `bytes`. It takes theirs off that.
  virtual std::uint64_t items_within(const Piece& piece, std::uint64_t& bytes) const;

  // These are settled for each run, before its job starts.
  /// Parts are ordered by their priority.
  bool prioritised = has_priorities;
  MergeMode mode = commutative ? MergeMode::commutative : MergeMode::ordered;
  /// Where positive, `compute` gets exactly the first pieces of the tree that are no larger.
  std::uint64_t leaf_size = 0;
  /// A tree may keep many nodes in one piece, which only its own CPU code can read.
  bool groups_nodes = false;

 private:
  /// Appends the parts with their values and sizes, or nothing.
  virtual void divide(const Piece& piece, std::vector<Piece>& parts) const = 0;
  [[nodiscard]] virtual Opaque combine(Opaque left, Opaque right) const = 0;
};

}  // namespace rivno::detail
