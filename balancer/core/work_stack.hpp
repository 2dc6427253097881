// Unfinished pieces in their left-to-right order. The owner works from the left; thieves take a
// share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "snapshot.hpp"

namespace rivno::detail {

class WorkStack {
 public:
  WorkStack(const Problem& problem, CutMaker cuts) : problem_(problem), cuts_(cuts) {}

  /// Queues a loan behind the work that is here.
  void add(Loan loan);

  /// The next piece of the leftmost range, which is open from now on. Nothing when that range
  /// is used up or there is none.
  std::optional<Piece> pop();

  /// The piece that `pop` would give, or null.
  [[nodiscard]] const Piece* peek() const;

  /// Returns the unfinished parts, given from left to right, of the piece that was popped last.
  /// `held_right_order` is the `right_order` of the part that the owner keeps, or has finished.
  void push(std::span<Piece> parts, std::uint64_t held_right_order);

  /// Drops the open range, which must be used up, and gives its two cuts.
  Cuts close();

  /// When the owner holds no piece: cuts off the finished part of the open range, and gives its
  /// two cuts. Nothing if the range is used up, since `close` then follows anyway.
  std::optional<Cuts> close_finished();

  enum class Step : std::uint8_t { next, split, stop };
  /// Shows the pieces from left to right. One that is to be split is shown again as its left part,
  /// or as a leaf.
  void scan(const std::function<Step(Piece&)>& visit);

  /// Moves the leftmost piece behind all others. The finished part of an open range must have
  /// been closed.
  void postpone();

  /// About `share` of the work. Unless the owner is `busy` elsewhere or has a range open, it
  /// keeps a piece: otherwise idle ranks could pass one piece round for ever. Items that go to
  /// another rank take at most `most_bytes` along, unless they are one piece that does not split.
  Loan take_share(double share, Reach reach, bool busy = false,
                  std::uint64_t most_bytes = UINT64_MAX);

  /// With no range open: the leftmost pieces up to `items`, and at least one.
  Loan take_front(double items, bool may_split, Reach reach = Reach::remote);
  /// The finished part of an open range must have been closed.
  Loan take_all();

  /// For a stack that no one pops: splits every piece once. False when none would split.
  bool refine();

  /// Appends a segment for each range. `owners_part` adds what the owner has of the open one.
  void record(const Serializer& serializer, std::vector<Segment>& segments,
              const std::function<void(Segment&)>& owners_part = {}) const;

  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] std::size_t pieces() const { return pieces_; }
  /// Those of the open range.
  [[nodiscard]] std::size_t open_pieces() const { return open_ ? ranges_.back().pieces.size() : 0; }
  /// Modulo 2^64, which is exact wherever parts are no larger than their whole.
  [[nodiscard]] std::uint64_t items() const { return items_; }
  /// How many pieces `take_share` may choose from.
  [[nodiscard]] std::size_t spare() const { return open_ || pieces_ == 0 ? pieces_ : pieces_ - 1; }
  /// The order of the open range's left cut.
  [[nodiscard]] std::uint64_t left_order() const { return ranges_.back().left.order; }

 private:
  bool split_in_place(WorkRange& range, std::size_t index);
  std::size_t rightmost(double share, bool may_split);
  std::size_t within_bytes(std::size_t count, std::uint64_t bytes);
  Loan extract(const std::vector<bool>& lent);
  void count_in(const Piece& piece);
  void count_out(const Piece& piece);

  const Problem& problem_;
  CutMaker cuts_;
  Loan ranges_;
  bool open_ = false;
  std::uint64_t held_right_order_ = 0;
  std::size_t pieces_ = 0;
  std::uint64_t items_ = 0;
};

}  // namespace rivno::detail
