// A rank's finished partial results: which of them can merge, and where the others must go.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cut.hpp"

namespace rivno::detail {

/// Two neighbours that wait for a worker. Merges are users' code, so the merge table runs none.
struct PendingMerge {
  PartialResult left;
  PartialResult right;

  PartialResult run(const Problem& problem) &&;
};

class MergeTable {
 public:
  MergeTable(MergeMode mode, int rank) : mode_(mode), rank_(rank) {}

  void settle(PartialResult partial);

  [[nodiscard]] bool has_merge() const { return !merges_.empty(); }
  std::optional<PendingMerge> take_merge();

  /// Removes the partial results that must meet their neighbour on another rank, and sorts them by
  /// that rank.
  std::map<int, std::vector<PartialResult>> take_outgoing();

  /// The job's result, once, on rank 0.
  std::optional<Opaque> take_whole();

  void list(const std::function<void(const PartialResult&)>& visit) const;

  /// How many partial results wait here.
  [[nodiscard]] std::size_t waiting() const { return by_left_.size() + 2 * merges_.size(); }

 private:
  struct Hash {
    std::size_t operator()(CutId id) const;
  };

  [[nodiscard]] bool may_merge(const PartialResult& left, const PartialResult& right) const;
  std::optional<PendingMerge> pair_up(PartialResult& partial);
  PartialResult remove(CutId left);

  MergeMode mode_;
  int rank_;
  std::unordered_map<CutId, PartialResult, Hash> by_left_;
  std::unordered_map<CutId, CutId, Hash> left_of_right_;
  std::vector<CutId> leaving_;
  std::vector<PendingMerge> merges_;
  std::optional<Opaque> whole_;
};

}  // namespace rivno::detail
