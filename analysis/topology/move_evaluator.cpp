#include "move_evaluator.hpp"

#include <bit>

namespace topology {
namespace {

class SparseEvaluator : public MoveEvaluator {
 public:
  explicit SparseEvaluator(const Demand& demand)
      : demand_(demand), open_(demand.pairs().size() + 1) {}

  [[nodiscard]] int radius_for(int hop_limit) const override { return (hop_limit + 1) / 2; }

  void reset(const std::vector<int>& hops, int max_radius) override {
    beyond_ = 2 * max_radius + 1;
    hops_.clear();
    for (const int own : hops) hops_.push_back(std::uint8_t(std::min(own, beyond_)));
  }

  CostDelta evaluate(const Neighbourhoods& neighbourhoods, int radius,
                     const Stage& stage) override {
    if (radius == 1) {
      opened_nodes_ = open_count_ = 0;
      settled_.clear();
      settled_change_ = 0;
    }
    const double work = open_pairs(neighbourhoods, radius);
    stage.spend(work + open_count_ * (7 + neighbourhoods.blocks()));
    CostDelta delta;
    const int count = std::exchange(open_count_, 0);
    for (int i = 0; i < count; ++i) {
      const int index = open_[i];
      const auto& [low, high, weight] = demand_.pairs()[index];
      const BitBlock* const own = neighbourhoods.within(radius, low);
      if (intersect(own, neighbourhoods.within(radius, high), neighbourhoods.blocks())) {
        const int hops = 2 * radius - int{intersect(own, neighbourhoods.within(radius - 1, high),
                                                    neighbourhoods.blocks())};
        settled_.emplace_back(index, hops);
        settled_change_ += weight * (hops - hops_[index]);
      } else {
        open_[open_count_++] = index;
        const int longer = std::max(0, 2 * radius + 1 - hops_[index]);
        delta.change += weight * longer;
        delta.may_rise += weight * std::min(longer, 1);
        delta.may_fall += weight * (1 - std::min(longer, 1));
      }
    }
    delta.change += settled_change_;
    return delta;
  }

  void commit() override {
    for (const auto& [index, hops] : settled_) hops_[index] = std::uint8_t(hops);
    for (int i = 0; i < open_count_; ++i) hops_[open_[i]] = std::uint8_t(beyond_);
  }

 private:
  static bool intersect(const BitBlock* a, const BitBlock* b, int blocks) {
    BitBlock both;
    for (int k = 0; k < blocks; ++k) both = both | (a[k] & b[k]);
    return both.any();
  }

  // Adds to `open_` the pairs of the nodes that were first touched at this radius. Their smaller
  // neighbourhoods have not changed, so a pair whose path was found within those is left out.
  double open_pairs(const Neighbourhoods& neighbourhoods, int radius) {
    double work = 0;
    int count = open_count_;
    for (; opened_nodes_ < std::ssize(neighbourhoods.touched()); ++opened_nodes_) {
      const auto partners = demand_.partners(neighbourhoods.touched()[opened_nodes_]);
      for (const Partner& partner : partners) {
        open_[count] = partner.pair;
        count += int{hops_[partner.pair] > 2 * radius - 2} &
                 int{neighbourhoods.touched_index(partner.node) > opened_nodes_};
      }
      work += 6 + double(partners.size());
    }
    open_count_ = count;
    return work;
  }

  const Demand& demand_;
  std::vector<std::uint8_t> hops_;
  int beyond_ = 0;
  int opened_nodes_ = 0;
  /// Pairs whose distance the move may have changed, and whose neighbourhoods do not intersect yet.
  std::vector<int> open_;
  int open_count_ = 0;
  /// The pairs whose neighbourhoods do intersect, with their hops.
  std::vector<std::pair<int, int>> settled_;
  double settled_change_ = 0;
};

// A pair costs its weight once for each radius that is too small to hold it.
class DenseEvaluator : public MoveEvaluator {
 public:
  explicit DenseEvaluator(const Demand& demand)
      : blocks_((demand.nodes() + BitBlock::bits - 1) / BitBlock::bits),
        partners_(std::size_t(demand.nodes()) * blocks_),
        weights_(partners_.size() * BitBlock::bits),
        changes_(4 * partners_.size() + 1) {
    for (const auto& [low, high, weight] : demand.pairs()) {
      partners_[low * blocks_ + high / BitBlock::bits].set(high % BitBlock::bits);
      weights_[low * blocks_ * BitBlock::bits + high] = static_cast<float>(weight);
    }
  }

  [[nodiscard]] int radius_for(int hop_limit) const override { return hop_limit; }
  void reset(const std::vector<int>& /*hops*/, int /*most_radius*/) override {}
  void commit() override {}

  CostDelta evaluate(const Neighbourhoods& neighbourhoods, int radius,
                     const Stage& stage) override {
    if (radius == 1) change_ = 0;
    // First list the words that differ. Most do not, and a branch on that would be mispredicted.
    std::size_t count = 0;
    for (const int node : neighbourhoods.touched()) {
      const BitBlock* const now = neighbourhoods.within(radius, node);
      const BitBlock* const before = neighbourhoods.previously_within(radius, node);
      for (int k = node / BitBlock::bits; k < blocks_; ++k) {
        const BitBlock moved = (now[k] ^ before[k]) & partners_[node * blocks_ + k];
        const auto note = [&](int word) {
          changes_[count] = {moved.word(word), now[k].word(word), (node * blocks_ + k) * 4 + word};
          count += moved.word(word) != 0 ? 1 : 0;
        };
        note(0), note(1), note(2), note(3);
      }
    }
    double work = double(neighbourhoods.touched().size()) * (3 + 2 * blocks_);
    double moved_weight = 0;
    double entered = 0;
    // Then take one bit of each word in a pass, which also avoids such a branch.
    while (count > 0) {
      work += 3.0 * double(count);
      for (const Change& next : std::span(changes_).first(std::exchange(count, 0))) {
        const auto [moved, now, word] = next;
        const int bit = std::countr_zero(moved);
        const double weight = weights_[word * 64 + bit];
        moved_weight += weight;
        entered += weight * int(now >> bit & 1);
        changes_[count] = {moved & (moved - 1), now, word};
        count += changes_[count].moved != 0 ? 1 : 0;
      }
    }
    stage.spend(work);
    change_ += moved_weight - 2 * entered;
    return {change_, moved_weight - entered, entered};
  }

 private:
  struct Change {
    std::uint64_t moved;
    std::uint64_t now;
    int word;
  };

  int blocks_;
  // Both have a row for each node, with only the partners above it.
  std::vector<BitBlock> partners_;
  std::vector<float> weights_;
  std::vector<Change> changes_;
  double change_ = 0;
};

}  // namespace

std::unique_ptr<MoveEvaluator> sparse_evaluator(const Demand& demand) {
  return std::make_unique<SparseEvaluator>(demand);
}

std::unique_ptr<MoveEvaluator> dense_evaluator(const Demand& demand) {
  return std::make_unique<DenseEvaluator>(demand);
}

}  // namespace topology
