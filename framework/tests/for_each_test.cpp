// `for_each` over the cells that ranks already hold.
#include "support.hpp"

namespace {

using support::world_rank;
using support::world_ranks;

std::atomic<int> cells_sent = 0;

struct Cell {
  std::int64_t id = 0;
  std::string log;
  /// It does not travel, and must still be there afterwards.
  int owner = -1;

  template <class Archive>
  void save(Archive& archive) const {
    ++cells_sent;
    archive(id, log);
  }
  template <class Archive>
  void load(Archive& archive) {
    archive(id, log);
  }
  bool operator==(const Cell&) const = default;
};

std::vector<Cell> make_cells(int count, bool marked = false) {
  std::vector<Cell> cells(count);
  for (int i = 0; i < count; ++i) {
    cells[i].id = 1'000'000L * world_rank() + i;
    cells[i].owner = world_rank();
    if (marked) cells[i].log = std::to_string(cells[i].id);
  }
  return cells;
}

// Rank 0's cells are slow.
void mark(Cell& cell) {
  if (cell.id < 1'000'000) support::nap(5e-5);
  cell.log += std::to_string(cell.id);
}

TEST(ForEach, AppliesOnceInPlaceWhateverTheLengths) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 2});
    for (int step = 0; step < 5; ++step) {
      const int count = step == 0 ? 0 : std::array{150, 0, 1, 37}[(world_rank() + step) % 4];
      std::vector<Cell> cells = make_cells(count);
      runtime.for_each(std::span(cells), mark);
      EXPECT_EQ(cells, make_cells(count, true));
    }
  }
}

// Under --plain-init, steps that were brief last time run on the calling thread.
TEST(ForEach, StaysRightWhenQuickStepsTurnSlowAndBack) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  std::vector<int> counts(500);
  for (int step = 0; step < 40; ++step) {
    if (world_rank() == 0) counts[7] += 1000;
    runtime.for_each(std::span(counts),
                     [step](int& count) {
                       if (count >= 1000 && step % 10 == 5) support::nap(0.01);
                       count = count % 1000 + 1;
                     },
                     {.cells_are_values = true});
  }
  EXPECT_THAT(counts, testing::Each(40));
}

TEST(ForEach, SendsNoCellUnlessItIsStolen) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none});
  std::vector<Cell> cells = make_cells(100);
  cells_sent = 0;
  runtime.for_each(std::span(cells), mark);
  EXPECT_EQ(cells_sent, 0);
}

TEST(ForEach, BringsStolenOutputHome) {
  if (world_ranks() == 1) GTEST_SKIP() << "there is no thief";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const support::SharedCounter done;
  const std::vector<Cell> input = make_cells(world_rank() == 0 ? 300 : 0);
  std::vector<std::pair<std::int64_t, int>> output(input.size());
  // The first cell waits for all the others, so thieves must do them.
  runtime.for_each(std::span(input), std::span(output), [&](const Cell& cell) {
    done.add(1);
    EXPECT_TRUE(cell.id > 0 || done.reaches(300));
    return std::pair{cell.id, runtime.rank()};
  });
  for (std::size_t i = 0; i < output.size(); ++i) {
    EXPECT_EQ(output[i].first, i);
    EXPECT_EQ(output[i].second == 0, i == 0);
  }
}

TEST(ForEach, NamesTheCellThatThrewAndRefusesUnequalLengths) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::vector<Cell> cells = make_cells(50);
  const auto fussy = [](Cell& cell) {
    if (cell.id == 17) throw std::domain_error("too stiff");
  };
  support::expect_error([&] { runtime.for_each(std::span(cells), fussy); },
                        {"at cell 17 of rank 0: too stiff"});
  std::vector<int> output(world_rank() == world_ranks() - 1 ? 49 : 50);
  support::expect_error(
      [&] { runtime.for_each(std::span(cells), std::span(output), [](const Cell&) { return 1; }); },
      {"50 inputs and 49 outputs"});
}

TEST(ForEach, WorksOnASubCommunicatorBesideTheProgramsMessagesAndOpenMp) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
  {
    rivno::Runtime runtime(half);
    // A receive that would take any message is pending all through the run.
    int token = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
    std::vector<Cell> cells = make_cells(100);
    for (int step = 0; step <= world_rank() % 2; ++step) {
#pragma omp parallel for num_threads(2)
      for (Cell& cell : cells) cell.log.clear();
      runtime.for_each(std::span(cells), mark);
    }
    EXPECT_EQ(cells, make_cells(100, true));
    const int next = (runtime.rank() + 1) % runtime.ranks();
    MPI_Send(&next, 1, MPI_INT, next, 0, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(token, runtime.rank());
  }
  MPI_Comm_free(&half);
}

}  // namespace
