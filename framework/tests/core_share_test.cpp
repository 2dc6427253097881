// Threads follow the affinity masks, the ranks that share them, and the CPU quota.
#include "config/core_share.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

namespace rivno::detail {
namespace {

using testing::ElementsAre;

std::vector<int> threads(const std::vector<CoreMask>& masks, double limit = 1e9) {
  return whole_threads(core_shares(masks, limit));
}

TEST(CoreShare, SplitsEachCoreAmongTheRanksThatMayUseIt) {
  EXPECT_THAT(threads({0xffff}), ElementsAre(16));
  EXPECT_THAT(threads({0xffff, 0xffff, 0xffff}), ElementsAre(5, 5, 6));
  EXPECT_THAT(threads({0x1, 0xf0, 0xff00, 0xff00}), ElementsAre(1, 4, 4, 4));
  EXPECT_THAT(threads({0x3, 0x3, 0x3}), ElementsAre(1, 1, 1));
  EXPECT_THAT(threads({0xffff, 0xffff}, 4), ElementsAre(2, 2));
}

TEST(CoreShare, ReadsTheTightestQuotaOfEitherCgroupVersion) {
  const auto root = std::filesystem::temp_directory_path() / ("rivno-" + std::to_string(getpid()));
  const auto write = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("sys/fs/cgroup/job/cpu.max", "350000 100000\n");
  EXPECT_EQ(cpu_quota(root), 3.5);
  write("proc/self/cgroup", "3:memory:/x\n2:cpu,cpuacct:/docker/abc\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota(root), 2);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace rivno::detail
