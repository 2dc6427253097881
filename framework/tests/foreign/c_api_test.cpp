#include <rivno/rivno.h>

#include <cfenv>
#include <cmath>
#include <filesystem>

#include "support.hpp"

namespace {

using support::world_rank;
using support::world_ranks;
using testing::HasSubstr;

int add_indices(std::int64_t begin, std::int64_t end, void* total, void* /*data*/) {
  for (std::int64_t i = begin; i < end; ++i) *static_cast<std::int64_t*>(total) += i;
  return 0;
}

constexpr rivno_reduction index_sum() {
  rivno_reduction loop{};
  loop.name = "indices";
  loop.end = 1000;
  loop.body = add_indices;
  loop.type = RIVNO_INT64;
  loop.op = RIVNO_SUM;
  return loop;
}

class CApi : public testing::Test {
 protected:
  CApi() { EXPECT_EQ(create({}), RIVNO_SUCCESS) << rivno_message(); }
  ~CApi() override { EXPECT_EQ(rivno_destroy(runtime_), RIVNO_SUCCESS); }

  /// Replaces the runtime, and leaves in `left_` the words that were not Rivno's.
  int create(std::vector<std::string> words, MPI_Comm comm = MPI_COMM_WORLD) {
    rivno_destroy(runtime_);
    std::vector<char*> argv{nullptr};
    for (std::string& word : words) argv.push_back(word.data());
    int argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);
    const int status = rivno_create(comm, &argc, argv.data(), &runtime_);
    left_.assign(argv.begin() + 1, argv.begin() + argc);
    return status;
  }

  void expect_refusal(const rivno_reduction& loop, const std::string& text) {
    std::int64_t total = -1;
    EXPECT_EQ(rivno_reduce(runtime_, &loop, &total, 1), RIVNO_ERROR);
    EXPECT_THAT(rivno_message(), HasSubstr(text));
    EXPECT_EQ(total, -1);
  }

  void expect_sum(const rivno_reduction& loop, std::int64_t sum) {
    std::int64_t total = -1;
    EXPECT_EQ(rivno_reduce(runtime_, &loop, &total, 1), RIVNO_SUCCESS) << rivno_message();
    EXPECT_EQ(total, sum);
  }

  rivno_runtime* runtime_ = nullptr;
  std::vector<std::string> left_;
};

TEST_F(CApi, SumsUnderEveryKindOfFlag) {
  for (const char* flag : {"--balance=none", "--balance=single", "--reproducible",
                           "--backend=serial", "--check=laws", "--threads=3"}) {
    EXPECT_EQ(create({"input.dat", flag}), RIVNO_SUCCESS) << rivno_message();
    EXPECT_THAT(left_, testing::ElementsAre("input.dat"));
    rivno_reduction loop = index_sum();
    loop.thread_safe = 1;
    for (loop.tally = 0; loop.tally < 2; ++loop.tally) expect_sum(loop, 499'500);
    loop.end = 0;
    expect_sum(loop, 0);
  }
}

TEST_F(CApi, AWrongFlagLeavesNoRuntime) {
  EXPECT_EQ(create({"--balance=best"}), RIVNO_ERROR);
  EXPECT_THAT(rivno_message(), HasSubstr("best"));
  expect_refusal(index_sum(), "there is no runtime");
}

TEST_F(CApi, AMaximumStartsBelowEveryNumberAndKeepsANaN) {
  rivno_reduction loop = index_sum();
  loop.type = RIVNO_DOUBLE;
  loop.op = RIVNO_MAX;
  loop.body = [](std::int64_t begin, std::int64_t end, void* total, void*) {
    auto* const most = static_cast<double*>(total);
    most[0] = std::max(most[0], double(end) - 5000);
    if (begin <= 500 && 500 < end) most[1] = NAN;
    return 0;
  };
  std::array<double, 2> most{};
  EXPECT_EQ(rivno_reduce(runtime_, &loop, most.data(), 2), RIVNO_SUCCESS);
  EXPECT_THAT(most, testing::ElementsAre(-4000, testing::IsNan()));
}

TEST_F(CApi, AFailureReachesEveryRankAndLeavesTheRuntimeUsable) {
  rivno_reduction loop = index_sum();
  loop.body = [](std::int64_t, std::int64_t end, void*, void*) { return end == 1000 ? 5 : 0; };
  expect_refusal(loop, "999: it returned 5");
  loop.body = [](std::int64_t, std::int64_t, void*, void*) { return rivno_fail("no %s"); };
  expect_refusal(loop, ": no %s");
  loop.data = runtime_;
  loop.body = [](std::int64_t, std::int64_t, void*, void* runtime) {
    rivno_destroy(static_cast<rivno_runtime*>(runtime));
    return rivno_fail(rivno_message());
  };
  expect_refusal(loop, "a callback may call rivno_fail, and nothing else");
  expect_sum(index_sum(), 499'500);
}

TEST_F(CApi, OneRanksBadArgumentFailsAllRanks) {
  const auto on_last_rank = [](auto spoil) {
    rivno_reduction loop = index_sum();
    if (world_rank() == world_ranks() - 1) spoil(loop);
    return loop;
  };
  expect_refusal(on_last_rank([](auto& loop) { loop.body = nullptr; }), "its body is NULL");
  expect_refusal(on_last_rank([](auto& loop) { loop.type = RIVNO_SUM; }), "its type must be");
  expect_refusal(on_last_rank([](auto& loop) { loop.name = nullptr; }), "it needs a name");
  if (world_ranks() == 1) return;
  expect_refusal(on_last_rank([](auto& loop) { loop.name = "another"; }), "differ");
  expect_refusal(on_last_rank([](auto& loop) { loop.end = 999; }), "differ");
}

TEST_F(CApi, CallbacksHaveTheProgramsRounding) {
  rivno_reduction loop = index_sum();
  loop.body = [](std::int64_t, std::int64_t, void*, void*) {
    return std::fegetround() == FE_UPWARD ? 0 : 1;
  };
  std::fesetround(FE_UPWARD);
  expect_sum(loop, 0);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_F(CApi, ALoopResumesByItsNameAndFingerprint) {
  const auto path = [](int launch) {
    return "c-api-" + std::to_string(world_ranks()) + "-" + std::to_string(launch) + ".checkpoint";
  };
  // A process gives each name once.
  const auto launch = [&](int number) {
    create({});
    if (world_rank() == 0) {
      std::filesystem::remove(path(number));
      if (number > 0) std::filesystem::rename(path(number - 1), path(number));
    }
    create({"--checkpoint=" + path(number), "--resume"});
  };
  rivno_reduction loop = index_sum();
  loop.fingerprint = "mesh 1";
  launch(0);
  expect_sum(loop, 499'500);
  loop.body = [](std::int64_t, std::int64_t, void*, void*) { return rivno_fail("not saved"); };
  launch(1);
  expect_sum(loop, 499'500);
  loop.fingerprint = "mesh 2";
  launch(2);
  expect_refusal(loop, "its parameters differ");
  EXPECT_EQ(create({"--checkpoint=" + path(2), "--resume"}), RIVNO_ERROR);
  EXPECT_THAT(rivno_message(), HasSubstr("an earlier Runtime"));
}

TEST_F(CApi, GroupsThatHaveTheSameFlagsKeepTheirOwnCheckpoints) {
  const std::string stem = "c-groups-" + std::to_string(world_ranks());
  const std::string own =
      stem + (world_rank() > 0 ? "." + std::to_string(world_rank()) : "") + ".ckpt";
  std::filesystem::remove(own);
  create({"--checkpoint=" + stem + ".ckpt", "--resume"}, MPI_COMM_SELF);
  expect_sum(index_sum(), 499'500);
  create({});
  EXPECT_TRUE(std::filesystem::remove(own));
}

TEST_F(CApi, CellsThatOthersTakeComeBack) {
  struct Shared {
    int rank = world_rank();
    bool has_thieves = world_ranks() > 1;
    support::SharedCounter stolen;
  } shared;
  rivno_cell_loop loop{};
  loop.name = "doubling";
  loop.cell_bytes = sizeof(std::int64_t);
  loop.data = &shared;
  loop.cells_are_values = 1;
  loop.body = [](void* cell, void* data) {
    const auto& [rank, has_thieves, stolen] = *static_cast<Shared*>(data);
    if (rank != 0) stolen.add(1);
    if (has_thieves && stolen.get() == 0) support::nap(0.02);
    *static_cast<std::int64_t*>(cell) *= 2;
    return 0;
  };
  std::vector<std::int64_t> cells = support::numbers({0, shared.rank == 0 ? 3000 : 0});
  EXPECT_EQ(rivno_for_each(runtime_, &loop, cells.data(), std::ssize(cells)), RIVNO_SUCCESS);
  for (std::size_t i = 0; i < cells.size(); ++i) EXPECT_EQ(cells[i], 2 * std::int64_t(i));
  EXPECT_EQ(shared.stolen.get() > 0, shared.has_thieves);
}

TEST_F(CApi, CellsThatAreIndicesStayOnTheirRank) {
  std::vector<int> steps(100);
  rivno_cell_loop loop{};
  loop.name = "stepping";
  loop.cell_bytes = sizeof(std::int64_t);
  loop.data = steps.data();
  loop.body = [](void* cell, void* data) {
    support::nap(1e-3);
    ++static_cast<int*>(data)[*static_cast<std::int64_t*>(cell)];
    return 0;
  };
  std::vector<std::int64_t> cells = support::numbers({0, world_rank() == 0 ? 100 : 0});
  EXPECT_EQ(rivno_for_each(runtime_, &loop, cells.data(), std::ssize(cells)), RIVNO_SUCCESS);
  EXPECT_EQ(steps, std::vector<int>(100, world_rank() == 0 ? 1 : 0));
}

TEST_F(CApi, AFirstValueThatIsNoIdentityCountsOnceOrIsRefused) {
  rivno_reduction loop = index_sum();
  loop.op = 0;
  loop.merge = [](void* left, const void* right, void*) {
    *static_cast<std::int64_t*>(left) += *static_cast<const std::int64_t*>(right);
    return 0;
  };
  std::int64_t total = 100;
  EXPECT_EQ(rivno_reduce(runtime_, &loop, &total, 1), RIVNO_ERROR);
  EXPECT_THAT(rivno_message(), HasSubstr("must start as the identity"));
  EXPECT_EQ(total, 100);
  loop.begin = 999;
  EXPECT_EQ(rivno_reduce(runtime_, &loop, &total, 1), RIVNO_SUCCESS);
  EXPECT_EQ(total, 1099);
}

}  // namespace
