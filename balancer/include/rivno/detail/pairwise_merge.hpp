// Merges a sequence of results in order, as a balanced tree. To add each to a running total would
// take quadratic time with a merge that copies its left side, as a list's or a string's often does.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace rivno::detail {

template <class R>
class PairwiseMerge {
 public:
  /// Appends a result. As with the carries of a binary counter, parts of one length then merge.
  template <class Merge>
  void add(R result, const Merge& merge) {
    for (std::uint64_t count = count_++; count % 2 == 1; count /= 2) join_last(result, merge);
    parts_.push_back(std::move(result));
  }

  /// All that was added, and then `last`. It is empty afterwards.
  template <class Merge>
  [[nodiscard]] R finish(R last, const Merge& merge) {
    while (!parts_.empty()) join_last(last, merge);
    count_ = 0;
    return last;
  }

  /// From left to right.
  [[nodiscard]] std::span<const R> parts() const { return parts_; }

 private:
  template <class Merge>
  void join_last(R& right, const Merge& merge) {
    right = merge(std::move(parts_.back()), std::move(right));
    parts_.pop_back();
  }

  std::vector<R> parts_;
  std::uint64_t count_ = 0;
};

}  // namespace rivno::detail
