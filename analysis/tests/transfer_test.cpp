// The balancer's rules for data, under rivno simulate.
#include "tool.hpp"

namespace {

class Transfers : public Tool {
 protected:
  /// Rank 0 holds the data and rank 1 computes, for 10 ms an item. The link is 0.8 busy.
  nlohmann::json feed(const std::string& flags, int items = 400) {
    return simulate("--ranks=2 --data-on=0 --item-bytes=2M --bandwidth=262144000 --items=" +
                    std::to_string(items) + " --seconds=" + std::to_string(items / 100) + " " +
                    flags)["run"];
  }

  static constexpr double mebibyte = 1 << 20;
};

TEST_F(Transfers, DeferredWaitsLittleAndHoldsLittle) {
  for (const std::string job : {"--seed=1", "--seed=2", "--seed=3 --shape=lognormal --sigma=0.5"}) {
    const double lazy_wait = feed(job + " --transfer=lazy")["io_wait_seconds"];
    const double next_wait = feed(job + " --transfer=next")["io_wait_seconds"];
    const double eager_peak = feed(job + " --transfer=eager")["peak_buffer_bytes"];
    for (const char* estimate : {"linear", "ewma", "mean", "last"}) {
      const std::string flags = job + " --transfer-estimate=" + estimate;
      const nlohmann::json run = feed(flags);
      EXPECT_GE(double(run["per_rank"][1]["busy_seconds"]) / double(run["seconds"]), 0.95) << flags;
      EXPECT_LE(run["io_wait_seconds"], 0.15 * lazy_wait) << flags;
      EXPECT_LE(run["io_wait_seconds"], 0.5 * next_wait) << flags;
      EXPECT_LE(run["peak_buffer_bytes"], 0.1 * eager_peak) << flags;
    }
  }
}

TEST_F(Transfers, OnlyTheLinearEstimateTellsLatencyFromBandwidth) {
  const auto error = [&](const std::string& estimate) -> double {
    return feed("--transfer=lazy --latency=2e-3 --transfer-estimate=" + estimate)["transfer_error"];
  };
  EXPECT_GT(error("linear"), 0);
  EXPECT_LT(error("linear"), error("mean") / 2);
  EXPECT_LT(error("mean"), error("last"));
  EXPECT_EQ(simulate("--ranks=2")["run"]["transfer_error"], 0);
}

TEST_F(Transfers, LazyWaitsForEveryByteAndTheHolderComputesNothing) {
  const nlohmann::json run = feed("--transfer=lazy");
  EXPECT_NEAR(run["io_wait_seconds"], 0.8 * 4, 0.25);
  EXPECT_EQ(run["bytes_moved"], 800 * mebibyte);
  EXPECT_EQ(run["per_rank"][0]["threads"], 0);
  EXPECT_EQ(run["per_rank"][0]["pieces"], 0);
  EXPECT_EQ(run["per_rank"][1]["devices"][0]["items"], 400);
}

TEST_F(Transfers, TheCapIsNeverPassed) {
  for (const std::string timing : {"deferred", "eager", "lazy", "next"}) {
    const std::string flags = "--transfer-memory=16M --transfer=" + timing;
    EXPECT_LE(feed(flags)["peak_buffer_bytes"], 15 * mebibyte) << timing;
    EXPECT_LE(figure("peak_buffer_bytes",
                     flags + " --items=4000 --seconds=0.25 --shape=cubic --item-bytes=1M"),
              15 * mebibyte)
        << timing;
  }
  EXPECT_GT(feed("--transfer-memory=16M --transfer=eager")["peak_buffer_bytes"], 14 * mebibyte);
}

// Not quite flat, since ten times the items include larger ones.
TEST_F(Transfers, TenTimesTheDataLeavesThePeakFlat) {
  for (const std::string seed : {"--seed=1", "--seed=2", "--seed=3"}) {
    EXPECT_LT(feed(seed, 4000)["peak_buffer_bytes"], 1.2 * double(feed(seed)["peak_buffer_bytes"]));
  }
}

TEST_F(Transfers, SmallItemsTravelTogetherOnALinkWithMuchLatency) {
  const std::string job =
      "--ranks=2 --data-on=0 --items=1e5 --item-bytes=1K --latency=2e-3 --bandwidth=1e9 --grain=";
  EXPECT_GT(figure("efficiency", job + "auto"), 0.95);
  EXPECT_LT(figure("efficiency", job + "compute"), 0.8);
}

// 64 MiB at 64 MiB a second, in items too short for a message of their size to contend.
TEST_F(Transfers, DataContendsForItsHoldersLink) {
  const std::string job =
      "--data-on=0 --items=8192 --item-bytes=8K --grain=1 --seconds=0.01 --bandwidth=67108864 "
      "--balance=none --ranks=";
  EXPECT_NEAR(figure("seconds", job + "2"), 1, 0.05);
  EXPECT_NEAR(figure("seconds", job + "5"), 1, 0.05);
}

TEST_F(Transfers, AConnectionPaysItsLatencyOnceForTransfersThatFollowEachOther) {
  const double near = feed("--transfer=eager")["seconds"];
  EXPECT_NEAR(feed("--transfer=eager --link-latency=2e-3")["seconds"], near + 0.02, 0.01);
}

TEST_F(Transfers, PiecesStartWhereTheirDataIs) {
  const nlohmann::json run =
      simulate("--ranks=7 --items=7000 --item-bytes=1M --balance=none")["run"];
  EXPECT_EQ(run["bytes_moved"], 0);
  for (const nlohmann::json& rank : run["per_rank"]) EXPECT_EQ(rank["devices"][0]["items"], 1000);
}

TEST_F(Transfers, AThiefTakesOnlyWorkThatIsWorthItsBytes) {
  const std::string job = "--items=16000 --shape=cubic --bandwidth=1.25e9 --item-bytes=";
  EXPECT_GT(figure("efficiency", job + "256K"), 0.93);
  EXPECT_EQ(figure("steals", job + "16M"), 0);
}

// The workload itself fails a run in which two merged results are not neighbours.
TEST_F(Transfers, EveryItemIsComputedOnceUnderEveryStrategy) {
  for (const std::string balance : {"all-topo", "all", "single-split", "single", "none"}) {
    for (const char* flags :
         {"--ranks=1", "--ranks=3 --data-on=0 --transfer=next --grain=7",
          "--ranks=5 --data-on=2 --transfer=eager --transfer-memory=64K",
          "--ranks=9 --distribute=weighted --presplit=mixed --transfer=lazy", "--ranks=21"}) {
      const std::string job =
          "--items=1003 --item-bytes=4K --seconds=0.02 --shape=cubic --balance=" + balance + " ";
      EXPECT_EQ(simulate(job + flags)["result"]["items"], 1003) << job << flags;
    }
  }
}

TEST_F(Transfers, TheirFlagsChangeNothingWithoutData) {
  const std::string job = "--shape=cubic --seconds=0.05";
  const nlohmann::json plain = simulate(job);
  EXPECT_EQ(plain, simulate(job + " --transfer=eager --transfer-estimate=last --transfer-memory=4K "
                                  "--grain=compute"));
  for (const char* field : {"io_wait_seconds", "peak_buffer_bytes", "bytes_moved"}) {
    EXPECT_EQ(plain["run"].at(field), 0) << field;
  }
}

TEST_F(Transfers, APieceThatCannotFitFailsTheRun) {
  write_platform();
  for (const std::string network : {"", "--platform=platform.xml"}) {
    const Printed printed =
        rivno("simulate --ranks=8 --items=8 --data-on=0 --item-bytes=2M --transfer-memory=64K " +
              network);
    EXPECT_EQ(printed.status, 1);
    EXPECT_THAT(printed.err, testing::StartsWith("rivno: the piece of items "));
    EXPECT_THAT(printed.err, testing::HasSubstr("--transfer-memory=65536 leaves 61440"));
  }
}

TEST_F(Transfers, ThievesOfLargeItemsDoNotCrowdAFewHolders) {
  const nlohmann::json run = simulate(
      "--ranks=256 --items=256000 --item-bytes=256K --shape=cubic --bandwidth=1.25e9")["run"];
  EXPECT_GT(run["efficiency"], 0.93);
}

TEST_F(Transfers, BadUsageIsRefusedWithTheCause) {
  expect_refusal("simulate --item-bytes=2X", "a size such as 2M");
  expect_refusal("simulate --item-bytes=1000G", "limit of 2^50 bytes");
  expect_refusal("simulate --transfer=soon", "allowed: deferred, eager, lazy, next");
  expect_refusal("simulate --transfer-memory=1K", "from 4K");
  expect_refusal("simulate --data-on=0", "--data-on needs --item-bytes");
  expect_refusal("simulate --item-bytes=1K --data-on=16", "the last rank is 15");
  expect_refusal("simulate --item-bytes=1K --data-on=0 --ranks=1", "no rank to compute");
  expect_refusal("simulate --item-bytes=1M --data-on=0 --bandwidth=1e4", "at this --bandwidth");
  expect_refusal("simulate --tree=T1 --item-bytes=1K", "no meaning with --tree");
}

}  // namespace
