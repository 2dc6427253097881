// What a rank remembers of earlier runs of the same work, since a solver's steps resemble one
// another. All of it is a hint: a run that differs is slower at worst.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "balancer/partition/layout.hpp"
#include "balancer/policy/device_choice.hpp"

namespace rivno::detail {

/// What rank 0 makes of a job's findings, and tells every rank with the result.
struct TuningHints {
  Layout layout;
  /// On any CPU of the job; 0 where there is nothing to go by.
  double worst_item_seconds = 0;
  /// The mean time that a CPU worker spent in pieces; 0 where there is nothing to go by.
  double worker_seconds = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(layout, worst_item_seconds, worker_seconds);
  }
};

struct RunHistory {
  TuningHints hints;
  double worst_gpu_item_seconds = 0;
  /// No piece on this rank took long enough to keep a thief waiting.
  bool brief_pieces = false;
  int runs = 0;
  /// Of this rank, for work with a GPU form.
  DeviceRates rates{};
};

/// Every rank asks alike, and so forgets alike.
class RunHistories {
 public:
  RunHistory& of(std::uint64_t fingerprint) {
    constexpr std::size_t most_kinds_of_work = 256;
    if (known_.size() >= most_kinds_of_work && !known_.contains(fingerprint)) known_.clear();
    return known_[fingerprint];
  }

  [[nodiscard]] bool has_brief_pieces(std::uint64_t fingerprint) const {
    const auto known = known_.find(fingerprint);
    return known != known_.end() && known->second.brief_pieces;
  }

 private:
  std::unordered_map<std::uint64_t, RunHistory> known_;
};

}  // namespace rivno::detail
