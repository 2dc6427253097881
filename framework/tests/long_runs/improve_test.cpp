// `RunOptions::on_improve`, and the bound in `--progress`.
#include "support.hpp"

namespace {

// Item `i` has the cost 100 - i. Where there is a counter, the items wait for it after the first.
struct Descending : support::Commutes {
  const support::SharedCounter* heard = nullptr;

  static rivno::Bound bound() { return {1000, rivno::Goal::minimum}; }
  std::int64_t compute(rivno::Interval piece, rivno::Context& context) const {
    context.improve(101 - piece.end);
    if (heard != nullptr) {
      EXPECT_TRUE(heard->reaches(1));
    }
    return 101 - piece.end;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return std::min(left, right); }
};

TEST(OnImprove, TellsRankZeroWhileTheRunGoesOnAndEndsWithTheBest) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const support::SharedCounter heard;
  for (int run = 0; run < 30; ++run) {
    std::vector<double> bounds;
    const auto note = [&](double bound) { bounds.push_back(bound), heard.add(1); };
    EXPECT_EQ(runtime.run(Descending{{}, &heard}, rivno::Interval{0, 100}, {.on_improve = note}),
              1);
    EXPECT_EQ(bounds.empty(), !runtime.is_root());
    if (bounds.empty()) continue;
    EXPECT_LT(bounds.front(), 1000);
    EXPECT_EQ(bounds.back(), 1);
    EXPECT_EQ(std::ranges::adjacent_find(bounds, std::less_equal{}), bounds.end());
  }
}

TEST(OnImprove, FailsTheRunOnEveryRankIfItThrowsOrThereIsNoBound) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  rivno::RunOptions options;
  if (runtime.is_root()) {
    options.on_improve = [](double bound) {
      if (bound == 1) throw std::runtime_error("the disk is full");
    };
  }
  const rivno::Interval all{0, 100};
  support::expect_error([&] { runtime.run(Descending{}, all, options); },
                        {"on_improve threw on rank 0: the disk is full"});
  support::expect_error([&] { runtime.run(support::Listing{}, all, options); },
                        {"on_improve needs"});
}

TEST(Progress, ShowsTheBoundOfASearch) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.progress = true});
  testing::internal::CaptureStderr();
  runtime.run(Descending{}, rivno::Interval{0, 100});
  const std::string shown = testing::internal::GetCapturedStderr();
  if (runtime.is_root()) {
    EXPECT_THAT(shown, testing::EndsWith(", bound 1\n"));
  }
}

}  // namespace
