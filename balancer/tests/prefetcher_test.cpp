// How far a worker looks ahead.
#include "balancer/policy/prefetcher.hpp"

#include <gtest/gtest.h>

namespace rivno::detail {
namespace {

/// Has as many pieces as are looked at, and all their data has landed.
class EndlessPrefetchSource final : public PrefetchSource {
 public:
  void scan(const std::function<WorkStack::Step(Piece&)>& visit) override {
    while (visit(pieces_.emplace_back()) == WorkStack::Step::next) {
    }
  }
  bool pack(Piece& piece) override {
    piece.buffer_set = std::make_shared<BufferSet>(BufferSet{{1}});
    return true;
  }
  bool have_arrived(std::span<const BufferId> /*ids*/) override { return true; }
  void expect(std::span<const std::pair<BufferId, double>> times) override {
    expected = times.size();
  }

  std::size_t expected = 0;

 private:
  std::vector<Piece> pieces_;
};

TEST(Prefetcher, BehindOtherJobsDeferredOrdersOnlyTheNextPiece) {
  const auto ordered = [](Transfer timing, bool is_behind) {
    EndlessPrefetchSource source;
    Prefetcher prefetcher(timing, source);
    prefetcher.set_behind(is_behind);
    prefetcher.look(nullptr, nullptr, 1);
    return source.expected;
  };
  EXPECT_EQ(ordered(Transfer::deferred, false), 17);
  EXPECT_EQ(ordered(Transfer::deferred, true), 2);
  EXPECT_EQ(ordered(Transfer::eager, true), ordered(Transfer::eager, false));
}

}  // namespace
}  // namespace rivno::detail
