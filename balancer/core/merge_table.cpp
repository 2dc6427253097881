#include "merge_table.hpp"

#include <tuple>

#include "random.hpp"

namespace rivno::detail {
namespace {

bool closes_first(const Cut& a, const Cut& b) {
  return std::tie(a.order, a.id.maker, a.id.serial) > std::tie(b.order, b.id.maker, b.id.serial);
}

// Every partial result waits at the home of the cut that it closes first. So the open cut of the
// highest order always gets both of its sides, and merging cannot stall.
int meeting_place(const PartialResult& partial) {
  return static_cast<int>(closes_first(partial.left, partial.right) ? partial.left.home
                                                                    : partial.right.home);
}

}  // namespace

PartialResult PendingMerge::run(const Problem& problem) && {
  return {left.left, right.right, problem.merge(std::move(left.result), std::move(right.result))};
}

std::size_t MergeTable::Hash::operator()(CutId id) const { return scramble(id.maker) + id.serial; }

void MergeTable::settle(PartialResult partial) {
  while (auto pair = pair_up(partial)) {
    if (pair->left.result && pair->right.result) {
      merges_.push_back(std::move(*pair));
      return;
    }
    Opaque& only = pair->left.result ? pair->left.result : pair->right.result;
    partial = {pair->left.left, pair->right.right, std::move(only)};
  }
  if (rank_ == 0 && partial.left.is_edge() && partial.right.is_edge()) {
    whole_ = std::move(partial.result);
    return;
  }
  const CutId left = partial.left.id;
  if (meeting_place(partial) != rank_) leaving_.push_back(left);
  left_of_right_.emplace(partial.right.id, left);
  by_left_.emplace(left, std::move(partial));
}

std::optional<PendingMerge> MergeTable::take_merge() {
  if (merges_.empty()) return std::nullopt;
  PendingMerge merge = std::move(merges_.back());
  merges_.pop_back();
  return merge;
}

std::map<int, std::vector<PartialResult>> MergeTable::take_outgoing() {
  std::map<int, std::vector<PartialResult>> outgoing;
  for (const CutId left : leaving_) {
    // It may have merged with a neighbour since.
    const auto found = by_left_.find(left);
    if (found == by_left_.end()) continue;
    const int place = meeting_place(found->second);
    if (place != rank_) outgoing[place].push_back(remove(left));
  }
  leaving_.clear();
  return outgoing;
}

std::optional<Opaque> MergeTable::take_whole() { return std::exchange(whole_, std::nullopt); }

void MergeTable::list(const std::function<void(const PartialResult&)>& visit) const {
  for (const auto& [left, partial] : by_left_) visit(partial);
  for (const PendingMerge& merge : merges_) {
    visit(merge.left);
    visit(merge.right);
  }
}

bool MergeTable::may_merge(const PartialResult& left, const PartialResult& right) const {
  return mode_ != MergeMode::reproducible ||
         (closes_first(left.right, left.left) && closes_first(right.left, right.right));
}

std::optional<PendingMerge> MergeTable::pair_up(PartialResult& partial) {
  if (const auto before = left_of_right_.find(partial.left.id);
      before != left_of_right_.end() && may_merge(by_left_.at(before->second), partial)) {
    return PendingMerge{remove(before->second), std::move(partial)};
  }
  if (const auto after = by_left_.find(partial.right.id);
      after != by_left_.end() && may_merge(partial, after->second)) {
    return PendingMerge{std::move(partial), remove(after->first)};
  }
  return std::nullopt;
}

PartialResult MergeTable::remove(CutId left) {
  PartialResult partial = std::move(by_left_.extract(left).mapped());
  left_of_right_.erase(partial.right.id);
  return partial;
}

}  // namespace rivno::detail
