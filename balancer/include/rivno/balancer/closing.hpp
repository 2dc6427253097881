// How a job ends: rank 0's verdict goes down the family tree, and the ranks' records come up.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <rivno/balancer/message.hpp>
#include <rivno/balancer/topology.hpp>
#include <vector>

namespace rivno::detail {

/// The same on every rank: a packed result, or a failure.
struct Verdict {
  std::shared_ptr<const Bytes> result;
  std::optional<Failure> failure;
};

class Closing {
 public:
  explicit Closing(const Family& family) : family_(family) {}

  /// The first verdict stands.
  void announce(Verdict verdict, Outbox& outbox);

  /// A verdict that each rank reaches alone, because a rank has left and the tree is broken.
  void abandon(Failure failure);

  /// Takes the records of a child's subtree, or this rank's own once its workers have stopped.
  void collect(std::vector<RankRecord> records, Outbox& outbox);

  [[nodiscard]] bool decided() const { return decided_; }
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  [[nodiscard]] bool over() const { return abandoned_ || reports_ > family_.children.size(); }
  /// Those of this rank's subtree, in rank order once the job is over.
  [[nodiscard]] const std::vector<RankRecord>& records() const { return records_; }

 private:
  const Family& family_;
  Verdict verdict_;
  bool decided_ = false;
  bool abandoned_ = false;
  std::size_t reports_ = 0;
  std::vector<RankRecord> records_;
};

}  // namespace rivno::detail
