// The lines of --progress in a log, on a made-up clock.
#include "profile/progress.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace {

using rivno::detail::Progress;

template <class Steps>
std::string progress_log(const Steps& steps) {
  testing::internal::CaptureStderr();
  Progress progress;
  steps(progress);
  return testing::internal::GetCapturedStderr();
}

rivno::detail::JobProgress progress_of(std::uint64_t items) {
  rivno::detail::JobProgress progress;
  progress.items = items;
  progress.account.compute_seconds = 7;
  progress.account.idle_seconds = 2;
  progress.account.overhead_seconds = 1;
  return progress;
}

TEST(Progress, ShowsTheShareAndTheTimeLeftWhereTheTotalIsKnown) {
  const std::string log = progress_log([](Progress& progress) {
    progress.begin("sum", 1000, 0);
    progress.update(progress_of(10), 0.1);
    progress.update(progress_of(250), 2);
    progress.end(8);
    progress.begin("a\ntree", 0, 8);
    progress.update(progress_of(600), 10);
  });
  EXPECT_EQ(
      log,
      "rivno: sum: 25.0%, 125 items/s, 6 s left, efficiency 0.70, largest loss: idle 20%\n"
      "rivno: sum: done in 8 s\n"
      "rivno: \"a\\ntree\": 600 steps, 300 steps/s, efficiency 0.70, largest loss: idle 20%\n");
}

TEST(Progress, CountsRestoredItemsInTheShareButNotInTheRate) {
  const std::string log = progress_log([](Progress& progress) {
    progress.begin("sum", 400, 0, 600);
    progress.update(progress_of(100), 2);
  });
  EXPECT_EQ(log,
            "rivno: sum: 70.0%, 50 items/s, 6 s left, efficiency 0.70, largest loss: idle 20%\n");
}

TEST(Progress, BlamesASlowItemAndNotASmallLoss) {
  const std::string log = progress_log([](Progress& progress) {
    progress.begin("sum", 1000, 0);
    progress.update({250, {.compute_seconds = 99, .overhead_seconds = 1}}, 2, "item 40 has run");
  });
  EXPECT_THAT(log, testing::EndsWith("efficiency 0.99; item 40 has run\n"));
}

TEST(Progress, WritesAboutALineAMinuteWhetherRunsAreLongOrShort) {
  constexpr int hour = 3600;
  for (const int run_seconds : {1, 5, hour}) {
    const std::string log = progress_log([&](Progress& progress) {
      for (int began = 0; began < hour; began += run_seconds) {
        progress.begin("step", run_seconds, began);
        for (int done = 1; done < run_seconds; ++done)
          progress.update(progress_of(done), began + done);
        progress.end(began + run_seconds);
      }
    });
    EXPECT_THAT(std::ranges::count(log, '\n'), testing::AllOf(testing::Gt(60), testing::Lt(130)));
    EXPECT_EQ(log.find("(run ") != std::string::npos, run_seconds < hour);
  }
}

}  // namespace
