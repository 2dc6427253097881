// Arrays and files: every element arrives, goes home, and does so within the cap.
#include <filesystem>
#include <fstream>
#include <numeric>

#include "support.hpp"

namespace {

using rivno::Array;
using rivno::Blocks;
using rivno::Box;
using rivno::Context;
using rivno::Interval;
using rivno::Needs;
using rivno::Transfer;
using support::expect_error;
using support::world_rank;
using support::world_ranks;
using Numbers = Array<std::int64_t>;
using Grid = Array<std::int64_t, 2>;

constexpr std::array timings{Transfer::deferred, Transfer::eager, Transfer::lazy, Transfer::next};

Numbers counting(rivno::Runtime& runtime, std::int64_t length, const Blocks& blocks = {}) {
  Numbers array = runtime.array<std::int64_t>(length, blocks);
  for (const auto block : array.blocks())
    std::iota(block.begin(), block.end(), block.range().begin);
  return array;
}

template <class F>
void expect_elements(const Numbers& array, const F& expected) {
  std::int64_t right = 0;
  for (const auto block : array.blocks()) {
    for (const std::int64_t i : support::numbers(block.range())) right += block[i] == expected(i);
  }
  EXPECT_EQ(support::world_sum(right), array.size());
}

std::uint64_t summed(const rivno::Runtime& runtime, std::uint64_t rivno::RunRecord::Rank::* field) {
  std::uint64_t sum = 0;
  for (const auto& rank : runtime.last_run().per_rank) sum += rank.*field;
  return support::world_sum(static_cast<std::int64_t>(sum));
}

/// Writes each element's sum with its neighbours, counts its visits, and lists its items.
struct Smoothing : support::Joins {
  Numbers in;
  Numbers out;
  Numbers visits;
  std::int64_t slow_from = INT64_MAX;

  void needs(Interval piece, Needs& needs) const {
    needs.reads(in, piece, 1);
    needs.writes(out, piece);
    needs.updates(visits, piece);
  }
  std::vector<std::int64_t> compute(Interval piece, Context& context) const {
    const auto from = context.reads(in);
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      context.writes(out)[i] =
          (i > 0 ? from[i - 1] : 0) + from[i] + (i + 1 < in.size() ? from[i + 1] : 0);
      ++context.updates(visits)[i];
    }
    return support::Listing{{}, slow_from}.compute(piece);
  }
};

void check_smoothing(rivno::Runtime& runtime, std::int64_t n, const std::array<Blocks, 3>& blocks) {
  const Smoothing task{{},
                       counting(runtime, n, blocks[0]),
                       runtime.array<std::int64_t>(n, blocks[1]),
                       counting(runtime, n, blocks[2]),
                       n - 60};
  EXPECT_EQ(runtime.run(task, Interval{0, n}), support::numbers({0, n}));
  expect_elements(task.out, [&](std::int64_t i) {
    return std::max<std::int64_t>(i - 1, 0) + i + (i + 1 < n ? i + 1 : 0);
  });
  expect_elements(task.visits, [](std::int64_t i) { return i + 1; });
  for (const auto& rank : runtime.last_run().per_rank) {
    EXPECT_LE(rank.peak_buffer_bytes, runtime.options().transfer_memory);
  }
}

Blocks on_last_rank() { return {.ranks = {world_ranks() - 1}}; }

TEST(Data, ArrivesAndGoesHomeUnderEveryStrategyAndTiming) {
  for (std::size_t i = 0; i < 10; ++i) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = support::strategies[i % 5],
                                            .threads = 1 + int(i % 3),
                                            .transfer = timings[i % 4],
                                            .transfer_estimate = rivno::TransferEstimate(i / 2 % 4),
                                            .transfer_memory = i < 5 ? 4096U : 1U << 20,
                                            .reproducible = i % 4 == 3 || i == 4});
    check_smoothing(runtime, 1500, {Blocks{.cyclic = 7}, {}, on_last_rank()});
    check_smoothing(runtime, 1001, {Blocks{}, {.cyclic = 100}, {}});
    for (const std::int64_t n : {0, 1, 3}) check_smoothing(runtime, n, {});
  }
}

TEST(Data, WorksWithEveryGrainAndOnTheCallingThreadAlone) {
  using Rule = rivno::Grain::Rule;
  for (const rivno::Grain grain : {rivno::Grain(10), {Rule::compute}, {Rule::guided}}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = rivno::Backend::serial, .grain = grain});
    check_smoothing(runtime, 700, {on_last_rank(), {}, {.cyclic = 3}});
  }
}

/// Counts the elements that it sees in the array's own memory.
struct InPlace {
  Numbers array;

  void needs(Interval piece, Needs& needs) const { needs.reads(array, piece); }
  std::uint64_t compute(Interval piece, Context& context) const {
    for (const auto block : array.blocks()) {
      const bool inside = block.range().begin <= piece.begin && piece.begin < block.range().end;
      if (inside && &block[piece.begin] == context.reads(array).data()) return piece.size();
    }
    return 0;
  }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

TEST(Data, PiecesStartWhereTheirDataIsAndItIsNotCopied) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none});
  Blocks uneven;
  for (int rank = 1; rank < world_ranks(); ++rank) uneven.cuts.push_back(rank / 2 * 1237L);
  for (const Blocks& blocks : {Blocks{}, {.cyclic = 4999}, uneven, on_last_rank()}) {
    EXPECT_EQ(runtime.run(InPlace{counting(runtime, 100'003, blocks)}, Interval{0, 100'003}),
              100'003);
    EXPECT_EQ(summed(runtime, &rivno::RunRecord::Rank::bytes_moved), 0);
    EXPECT_EQ(summed(runtime, &rivno::RunRecord::Rank::peak_buffer_bytes), 0);
  }
}

TEST(Data, AnIdleRankOnlyServesAndEachByteMovesOnce) {
  if (world_ranks() == 1) GTEST_SKIP();
  rivno::Runtime runtime(
      MPI_COMM_WORLD,
      {.balance = rivno::Balance::none, .transfer_memory = 1 << 20, .private_arrays = true});
  constexpr std::int64_t n = 1 << 20;
  const InPlace task{counting(runtime, n, {.ranks = {0}})};
  EXPECT_EQ(runtime.run(task, Interval{0, n}, {.idle_ranks = {0}}), 0);
  EXPECT_EQ(summed(runtime, &rivno::RunRecord::Rank::bytes_moved), 8 * n);
  for (std::size_t rank = 0; const auto& record : runtime.last_run().per_rank) {
    EXPECT_EQ(record.pieces > 0, rank > 0);
    EXPECT_EQ(record.peak_buffer_bytes > 0, rank++ > 0);
    EXPECT_LE(record.peak_buffer_bytes, 1 << 20);
  }
}

/// Transposes a matrix, and adds the element above and to the left of each.
struct Transposition {
  Grid in;
  Grid out;

  void needs(const Box<2>& box, Needs& needs) const {
    needs.reads(in, Box<2>{box[1], box[0]});
    needs.reads(in, Box<2>{box[1], box[0]}, 1);
    needs.writes(out, box);
  }
  int compute(const Box<2>& box, Context& context) const {
    for (const std::int64_t i : support::numbers(box[0])) {
      for (const std::int64_t j : support::numbers(box[1])) {
        context.writes(out)(i, j) =
            context.reads(in)(j, i) + (i > 0 && j > 0 ? context.reads(in, 1)(j - 1, i - 1) : 0);
      }
    }
    return 0;
  }
  static int merge(int /*left*/, int /*right*/) { return 0; }
};

TEST(Data, MatricesMoveBetweenAnyTwoLayoutsAndCanBeReplicated) {
  const int across = world_ranks() % 2 == 0 ? 2 : world_ranks();
  const std::array layouts{Blocks{}, Blocks{.grid_columns = across},
                           Blocks{.cyclic = 5, .grid_columns = across, .cyclic_columns = 3}};
  for (std::size_t i = 0; i < 6; ++i) {
    rivno::Runtime runtime(MPI_COMM_WORLD,
                           {.threads = 2, .transfer_memory = i < 3 ? 8192U : 1U << 24});
    const Transposition task{runtime.matrix<std::int64_t>(61, 47, layouts[i % 3]),
                             runtime.matrix<std::int64_t>(47, 61, layouts[i / 2])};
    for (const auto block : task.in.blocks()) {
      for (const std::int64_t row : support::numbers(block.rows())) {
        for (const std::int64_t column : support::numbers(block.columns())) {
          block(row, column) = 1000 * row + column;
        }
      }
    }
    runtime.run(task, Box<2>{Interval{0, 47}, Interval{0, 61}});
    const auto copy = runtime.replicate(task.out);
    int wrong = 0;
    for (std::int64_t row = 0; row < 47; ++row) {
      for (std::int64_t column = 0; column < 61; ++column) {
        const std::int64_t own = 1000 * column + row;
        wrong += copy.whole()(row, column) != (row > 0 && column > 0 ? 2 * own - 1001 : own);
      }
    }
    EXPECT_EQ(wrong, 0);
  }
}

/// A task over an Interval from two functions.
template <class Wants, class Compute>
struct Improvised {
  Wants wants;
  Compute body;

  void needs(Interval piece, Needs& needs) const { wants(piece, needs); }
  auto compute(Interval piece, Context& context) const { return body(piece, context); }
  template <class R>
  R merge(const R& left, const R& right) const {
    return left + right;
  }
};
template <class Wants, class Compute>
Improvised(Wants, Compute) -> Improvised<Wants, Compute>;

TEST(Data, APartMayNeedWhatItsWholeDidNot) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2, .grain = 1});
  const Numbers array = counting(runtime, 211);
  const auto weights = runtime.replicate(std::vector<int>(runtime.is_root() ? 211 : 0, 3));
  const auto place = [](Interval piece) { return piece.begin * 89 % 211; };
  const Improvised task{[&](Interval piece, Needs& needs) {
                          needs.reads(array, {place(piece), place(piece) + 1});
                          needs.reads(weights, piece);
                        },
                        [&](Interval piece, Context& context) {
                          return context.reads(array)[place(piece)] *
                                 context.reads(weights)[piece.begin];
                        }};
  EXPECT_EQ(runtime.run(task, Interval{0, 211}), 3 * 211 * 210 / 2);
}

TEST(Data, AnOwnerThatIsLateIsWaitedFor) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const Numbers array = counting(runtime, 64, on_last_rank());
  const Improvised sum{[&](Interval piece, Needs& needs) { needs.reads(array, piece); },
                       [&](Interval /*piece*/, Context& context) {
                         const auto view = context.reads(array);
                         return std::reduce(view.begin(), view.end());
                       }};
  const std::vector<int> idle(world_ranks() > 1 ? 1 : 0, world_ranks() - 1);
  for (std::int64_t round = 0; round < 30; ++round) {
    for (const auto block : array.blocks()) {
      support::nap(1e-4 * double(round % 5));
      std::ranges::fill(block, round);
    }
    EXPECT_EQ(runtime.run(sum, Interval{0, 64}, {.idle_ranks = idle}), 64 * round);
  }
}

TEST(Data, AFailedRunLeavesTheArraysAloneAfterwards) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2,
                                          .transfer = Transfer::eager,
                                          .transfer_memory = 1 << 20,
                                          .private_arrays = true});
  constexpr std::int64_t n = 200'000;
  const Numbers in = counting(runtime, n, on_last_rank());
  const Numbers out = counting(runtime, n, {.cyclic = 5000});
  for (std::int64_t round = 0; round < 4; ++round) {
    const Improvised failing{[&](Interval piece, Needs& needs) {
                               needs.reads(in, piece);
                               needs.writes(out, piece);
                             },
                             [&](Interval piece, Context& context) {
                               if (piece.end > n - round * 9000 - 1) throw std::runtime_error("no");
                               std::ranges::fill(context.writes(out), -1);
                               return 0;
                             }};
    expect_error([&] { runtime.run(failing, Interval{0, n}); }, {"compute threw"});
    for (const auto block : out.blocks()) std::ranges::fill(block, round);
    check_smoothing(runtime, 500, {on_last_rank(), {}, {.cyclic = 3}});
    expect_elements(out, [&](std::int64_t) { return round; });
  }
}

class DataFile : public testing::Test {
 protected:
  void SetUp() override {
    for (int i = 0; text_.size() < 300'000; ++i) text_ += std::to_string(i) + ' ';
    path_ = runtime_.from_root([&] {
      const std::string path = testing::TempDir() + "rivno-data-" + std::to_string(getpid());
      std::ofstream(path) << text_;
      return path;
    });
  }
  void TearDown() override {
    runtime_.from_root([&] { std::filesystem::remove(path_); });
  }
  std::string read_all(const rivno::File& file) {
    const Improvised task{[&](Interval piece, Needs& needs) { needs.reads(file, piece, 2); },
                          [&](Interval piece, Context& context) {
                            return std::string(&context.reads(file)[piece.begin], piece.size());
                          }};
    return runtime_.run(task, Interval{0, file.size()});
  }

  rivno::Runtime runtime_{MPI_COMM_WORLD, {.threads = 2, .transfer_memory = 64 << 10}};
  std::string text_;
  std::string path_;
};

TEST_F(DataFile, IsReadInRanges) { EXPECT_TRUE(read_all(runtime_.file(path_)) == text_); }

TEST_F(DataFile, ThatCannotBeReadIsNamed) {
  expect_error([&] { runtime_.file(path_ + "x"); }, {"cannot read", path_, "No such file"});
  expect_error([&] { runtime_.file(testing::TempDir()); }, {"not a regular file"});
  const rivno::File file = runtime_.file(path_);
  runtime_.from_root([&] { std::filesystem::resize_file(path_, 1000); });
  expect_error([&] { read_all(file); }, {path_, "has become shorter"});
}

TEST(Data, AReplicaOfWideRowsFitsSmallBuffersUnderAnyGrain) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.grain = 1000, .transfer_memory = 4096});
  constexpr std::int64_t columns = 1500;
  const auto matrix = runtime.matrix<std::int64_t>(5, columns);
  for (const auto block : matrix.blocks()) {
    for (const std::int64_t i : support::numbers(block.rows())) {
      for (std::int64_t j = 0; j < columns; ++j) block(i, j) = i * columns + j;
    }
  }
  const auto copy = runtime.replicate(matrix);
  const std::int64_t* const first = copy.blocks().front().data();
  EXPECT_EQ(std::vector(first, first + 5 * columns), support::numbers({0, 5 * columns}));
}

TEST(Data, MisuseIsNamed) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.transfer_memory = 4096});
  const Numbers array = counting(runtime, 10'000);
  const auto expect_refusal = [&](const std::function<void(Interval, Needs&)>& wants,
                                  const std::vector<std::string>& parts) {
    const Improvised task{wants,
                          [&](Interval, Context& context) { return context.reads(array).size(); }};
    expect_error([&] { runtime.run(task, Interval{0, 10'000}); }, parts);
  };
  expect_refusal([](Interval, Needs&) {}, {"context.reads has no needs.reads"});
  expect_refusal([&](Interval piece, Needs& needs) { needs.reads(array, {0, piece.end + 1}); },
                 {"needs threw", "reads [0, 10001), but the array is [0, 10000)"});
  expect_refusal(
      [&](Interval piece, Needs& needs) {
        needs.reads(array, piece, 1);
        needs.writes(array, piece);
      },
      {"write to a second array"});
  expect_error([&] { runtime.array<char>(-1); }, {"cannot have -1"});
  expect_error([&] { runtime.array<char>(std::int64_t{1} << 59); }, {"bytes for an array"});
  expect_error([&] { runtime.array<char>(5, {.ranks = {world_ranks()}}); }, {"Blocks::ranks"});
  expect_error([&] { runtime.matrix<char>(5, 5, {.grid_columns = 5}); }, {"grid_columns"});
  expect_error([&] { runtime.run(InPlace{array}, Interval{0, 1}, {.idle_ranks = {-1}}); },
               {"rank -1"});
  if (world_ranks() == 1) return;
  expect_refusal([&](Interval, Needs& needs) { needs.reads(array, {0, 10'000}); },
                 {"cannot be split", "80000 bytes", "--transfer-memory=4096"});
  std::optional lost = counting(runtime, 8, {.ranks = {0}});
  if (runtime.is_root()) lost.reset();
  const Improvised orphan{[&](Interval piece, Needs& needs) {
                            if (lost && piece.size() == 1) needs.reads(*lost, {0, 8});
                          },
                          [](Interval, Context&) { return 0; }};
  expect_error([&] { runtime.run(orphan, Interval{0, 2}, {.idle_ranks = {0}}); },
               {"has destroyed"});
  const std::array both{counting(runtime, 8, {.ranks = {0}}), counting(runtime, 8, {.ranks = {1}})};
  const Improvised reader{
      [&](Interval piece, Needs& needs) { needs.reads(both.at(runtime.is_root() ? 1 : 0), piece); },
      [](Interval, Context&) { return 0; }};
  expect_error([&] { runtime.run(reader, Interval{0, 8}); }, {"different runs"});
  rivno::Runtime alone(MPI_COMM_SELF);
  expect_error([&] { alone.run(reader, Interval{0, 8}); }, {"another Runtime"});
  expect_error([&] { runtime.array<char>(world_rank()); }, {"different runs"});
  check_smoothing(runtime, 100, {});
}

struct AddsTo {
  rivno::Array<std::int64_t> array;
  bool shares_first = false;
  void needs(Interval piece, rivno::Needs& needs) const {
    needs.updates(array, shares_first ? Interval{0, 1} : piece);
  }
  std::int64_t compute(Interval /*piece*/, rivno::Context& context) const {
    support::nap(2e-4);
    std::int64_t sum = 0;
    for (std::int64_t& element : context.updates(array)) sum += ++element;
    return sum;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

TEST(Data, PiecesThatWriteTheSameElementAreRefused) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  support::expect_error(
      [&] { runtime.run(AddsTo{runtime.array<std::int64_t>(9), true}, Interval{0, 9}); },
      {"one piece updates [0, 1) and the next updates [0, 1)"});
}

TEST(Data, SubmittedTasksThatShareAnArrayKeepTheirOrder) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const AddsTo task{runtime.array<std::int64_t>(60)};
  const Interval all{0, 60};
  std::vector<rivno::Future<std::int64_t>> sums;
  sums.reserve(9);
  for (int i = 0; i < 9; ++i) {
    sums.push_back(i % 3 == 1 ? runtime.submit_after({}, [=] { return std::pair(task, all); })
                              : runtime.submit(task, all));
  }
  for (int i = 0; i < 9; ++i) EXPECT_EQ(sums[i].get(), 60 * (i + 1));
}

}  // namespace
