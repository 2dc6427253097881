// What a run is waiting for: slow items and silent ranks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rivno::detail {

struct Delay {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(rank, item, seconds);
  }

  int rank = 0;
  /// Such as "item 70". Empty where the rank is silent.
  std::string item;
  double seconds = 0;
};

/// The few longest, and a count of the rest, so that its size does not follow the job's.
class Delays {
 public:
  template <class Archive>
  void serialize(Archive& archive) {
    archive(longest_, others_);
  }

  void add(Delay delay);
  void add(const Delays& more);

  [[nodiscard]] bool empty() const { return longest_.empty(); }
  /// 0 where there is none.
  [[nodiscard]] double longest_seconds() const;
  [[nodiscard]] Delays silences() const;

  /// Such as "item 70 has run for 31 s on rank 1 (node7)". It names at most `most` of them.
  [[nodiscard]] std::string text(const std::vector<std::string>& host_of_rank,
                                 std::size_t most = most_kept) const;

 private:
  static constexpr std::size_t most_kept = 4;

  /// Silent ranks first, since they are the likelier fault, and then from the longest down.
  std::vector<Delay> longest_;
  std::uint64_t others_ = 0;
};

}  // namespace rivno::detail
