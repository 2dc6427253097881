// Large arrays, which the ranks of a host use in place. Their other ranks still get messages.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <numeric>
#include <thread>

#include "support.hpp"

namespace {

using rivno::Interval;
using support::world_rank;
using support::world_ranks;
using Plate = rivno::Array<std::int64_t, 2>;

constexpr std::int64_t side = 400;
constexpr rivno::Box<2> whole_plate{Interval{0, side}, Interval{0, side}};

template <class Visit>
void visit_own_cells(const Plate& plate, const Visit& visit) {
  for (const auto block : plate.blocks()) {
    for (std::int64_t row = block.rows().begin; row < block.rows().end; ++row) {
      for (std::int64_t column = block.columns().begin; column < block.columns().end; ++column)
        visit(block(row, column), row * side + column);
    }
  }
}

/// Adds the transpose of one matrix to another.
struct AddTranspose {
  Plate from;
  Plate to;

  void needs(const rivno::Box<2>& tile, rivno::Needs& needs) const {
    needs.reads(from, rivno::Box<2>{tile[1], tile[0]});
    needs.updates(to, tile);
  }
  std::uint64_t compute(const rivno::Box<2>& tile, rivno::Context& context) const {
    const auto in = context.reads(from);
    const auto out = context.updates(to);
    for (std::int64_t i = tile[0].begin; i < tile[0].end; ++i) {
      for (std::int64_t j = tile[1].begin; j < tile[1].end; ++j) out(i, j) += in(j, i);
    }
    return tile.size();
  }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

/// Between the runs each rank in turn is late in filling its blocks.
void check_transposes(rivno::Runtime& runtime, const rivno::Blocks& of_input,
                      const rivno::Blocks& of_output, rivno::RunOptions options = {}) {
  const AddTranspose task{runtime.matrix<std::int64_t>(side, side, of_input),
                          runtime.matrix<std::int64_t>(side, side, of_output)};
  options.min_size = 256;
  constexpr int steps = 4;
  for (int step = 0; step < steps; ++step) {
    if (world_rank() == step % world_ranks())
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    visit_own_cells(task.from,
                    [&](std::int64_t& cell, std::int64_t place) { cell = place << step; });
    EXPECT_EQ(step == 2 ? runtime.submit(task, whole_plate, options).get()
                        : runtime.run(task, whole_plate, options),
              side * side);
  }
  std::int64_t right = 0;
  visit_own_cells(task.to, [&](std::int64_t cell, std::int64_t place) {
    right += cell == (place % side * side + place / side) * ((1 << steps) - 1) ? 1 : 0;
  });
  EXPECT_EQ(support::world_sum(right), side * side);
}

struct SumOfMirroredRows {
  Plate plate;

  void needs(Interval rows, rivno::Needs& needs) const {
    needs.reads(plate, Interval{side - rows.end, side - rows.begin});
  }
  std::int64_t compute(Interval /*rows*/, rivno::Context& context) const {
    const auto cells = context.reads(plate);
    return std::reduce(cells.data(), cells.data() + cells.rows().size() * side);
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

/// Gives the bytes that moved.
std::int64_t check_reading_others_rows() {
  rivno::Runtime runtime(
      MPI_COMM_WORLD,
      {.balance = rivno::Balance::none, .distribute = rivno::Distribute::cyclic, .threads = 2});
  const Plate plate = runtime.matrix<std::int64_t>(side, side);
  visit_own_cells(plate, [](std::int64_t& cell, std::int64_t place) { cell = place; });
  EXPECT_EQ(runtime.run(SumOfMirroredRows{plate}, Interval{0, side}),
            side * side * (side * side - 1) / 2);
  std::int64_t moved = 0;
  for (const auto& rank : runtime.last_run().per_rank) moved += std::int64_t(rank.bytes_moved);
  return support::world_sum(moved);
}

bool has_one_host() {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int size = 0;
  MPI_Comm_size(host, &size);
  MPI_Comm_free(&host);
  return size == world_ranks();
}

TEST(SharedArrays, NothingMovesWithinAHost) {
  EXPECT_EQ(check_reading_others_rows() == 0, has_one_host());
}

TEST(SharedArrays, EveryLayoutGivesTheSameCells) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const int ranks = world_ranks();
  const rivno::Blocks grid{.grid_columns = ranks % 2 == 0 ? 2 : ranks};
  rivno::Blocks backwards;
  rivno::Blocks with_empty_blocks;
  for (int rank = 0; rank < ranks; ++rank) {
    backwards.ranks.push_back(ranks - 1 - rank);
    if (rank > 0) with_empty_blocks.cuts.push_back(rank / 2 * 37L);
  }
  check_transposes(runtime, {}, {});
  check_transposes(runtime, grid, backwards);
  check_transposes(runtime, with_empty_blocks, grid);
  check_transposes(runtime, {.cyclic = 16}, {.ranks = {ranks - 1}});
  if (ranks > 1) check_transposes(runtime, {.ranks = {0}}, {.ranks = {0}}, {.idle_ranks = {0}});
}

TEST(SharedArrays, MessagesServeWhereTheSystemRefusesSharedMemory) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1 << 20, before.rlim_max};
  if (world_rank() == 0) setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_EQ(check_reading_others_rows() > 0, world_ranks() > 1);
  setrlimit(RLIMIT_FSIZE, &before);
}

TEST(SharedArrays, AForkedChildHasItsOwnCopy) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const Plate plate = runtime.matrix<std::int64_t>(side, side);
  const auto replace_all = [&](std::int64_t before, std::int64_t after) {
    bool were_all_right = true;
    visit_own_cells(plate, [&](std::int64_t& cell, std::int64_t place) {
      were_all_right &= std::exchange(cell, after * place) == before * place;
    });
    return were_all_right;
  };
  EXPECT_TRUE(replace_all(0, 2));
  const pid_t child = fork();
  if (child == 0) _exit(raise(SIGSTOP) == 0 && replace_all(2, 4) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, WUNTRACED);
  EXPECT_TRUE(replace_all(2, 3));
  kill(child, SIGCONT);
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(replace_all(3, 1));
  EXPECT_EQ(runtime.run(SumOfMirroredRows{plate}, Interval{0, side}),
            side * side * (side * side - 1) / 2);
}

TEST(SharedArrays, AreRefusedByAnotherRuntime) {
  rivno::Runtime maker(MPI_COMM_WORLD, {.threads = 1});
  rivno::Runtime other(MPI_COMM_WORLD, {.threads = 1});
  const auto plate = maker.matrix<std::int64_t>(side, side);
  support::expect_error([&] { other.replicate(plate); }, {"another Runtime"});
}

TEST(SharedArrays, TheMemoryGoesWithTheLastHandle) {
  const auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);)
      count += line.find("memfd:rivno") != std::string::npos ? 1 : 0;
    return count;
  };
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  {
    const auto plate = runtime.matrix<std::int64_t>(side, side);
    EXPECT_EQ(mappings(), world_ranks() > 1 ? 1 : 0);
    const auto copy = runtime.replicate(plate);
  }
  EXPECT_EQ(mappings(), 0);
}

}  // namespace
