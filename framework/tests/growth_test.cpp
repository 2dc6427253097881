// What a job holds at once does not grow with the job, and its merges copy little. bench-growth
// measures the same in bytes and seconds.
#include <functional>

#include "support.hpp"

namespace growth_test {

using support::nap;
using support::world_rank;
using support::world_ranks;
using Index = std::int64_t;

constexpr Index mebibyte = 1 << 20;

/// Counts the objects of a kind that this rank holds.
template <class Tag>
struct Counted {
  static inline std::atomic<Index> live = 0;
  static inline std::atomic<Index> most = 0;

  Counted() {
    const Index now = ++live;
    for (Index seen = most; seen < now && !most.compare_exchange_weak(seen, now);) {
    }
  }
  Counted(const Counted& /*other*/) : Counted() {}
  Counted& operator=(const Counted&) = default;
  ~Counted() { --live; }

  static void reset() { most = live.load(); }
};

struct Cell : Counted<struct CellTag> {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(bytes);
  }

  std::vector<char> bytes;
};

// Rank 0's first cell waits for all the others, so thieves must do them.
void expect_small_loans(Index bytes_before, Index bytes_after, Index most_borrowed) {
  constexpr Index count = 120;
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const support::SharedCounter done;
  std::vector<Cell> cells(runtime.is_root() ? count : 0);
  for (Cell& cell : cells) cell.bytes.resize(bytes_before);
  Cell::reset();
  runtime.for_each(std::span(cells), [&](Cell& cell) {
    cell.bytes.assign(bytes_after, 'x');
    done.add(1);
    EXPECT_TRUE(&cell != cells.data() || done.reaches(count));
  });
  EXPECT_LE(Cell::most - std::ssize(cells), most_borrowed);
  for (const Cell& cell : cells) EXPECT_EQ(cell.bytes, std::vector<char>(bytes_after, 'x'));
}

TEST(Growth, ALoanOfCellsIsLimitedInBytes) {
  if (world_ranks() == 1) GTEST_SKIP() << "there is no thief";
  // A loan has 8 MiB, or 16 cells while no output has been seen. A thief may hold its last loan
  // until the results are sent, and one that it asked for meanwhile.
  expect_small_loans(mebibyte, 1, Index{3} * 8);
  expect_small_loans(0, mebibyte, Index{3} * 16);
}

// Returns how many large rows were ever computed and not yet passed to the sink.
Index most_large_rows_ahead(int threads, Index rows, const std::function<bool(Index)>& is_large) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = threads});
  const support::SharedCounter made;
  const support::SharedCounter calls;
  Index sunk = 0;
  Index next = 0;
  Index most = 0;
  const auto row = [&](Index i) {
    calls.add(1);
    made.add(is_large(i) ? 1 : 0);
    return std::to_string(i) + std::string(is_large(i) ? mebibyte : 0, ' ');
  };
  runtime.map({0, rows}, row, [&](Index i, const std::string& text) {
    EXPECT_TRUE(i == next++ && std::stol(text) == i);
    if (!is_large(i)) return;
    nap(sunk == 0 ? 0.1 : 1e-3);
    most = std::max(most, made.get() - sunk++);
  });
  EXPECT_EQ(next, runtime.is_root() ? rows : 0);
  EXPECT_EQ(calls.get(), rows);
  return most;
}

TEST(Growth, RowsThatSuddenlyGrowStayWithinTwiceTheBuffer) {
  for (const int threads : {1, 3}) {
    const int workers = threads * world_ranks();
    const Index limit = std::max(32, 4 * workers) + 32 + workers;
    EXPECT_LE(most_large_rows_ahead(threads, 100'400, [](Index i) { return i >= 100'000; }), limit);
    EXPECT_LE(most_large_rows_ahead(threads, 130'000,
                                    [](Index i) { return i >= 100'000 && i % 100 == 0; }),
              limit);
  }
}

std::atomic<Index> elements_copied = 0;

template <bool Commutes>
struct CopiesLists {
  static constexpr bool commutative = Commutes;

  static std::vector<Index> merge(const std::vector<Index>& left, const std::vector<Index>& right) {
    elements_copied += std::ssize(left) + std::ssize(right);
    return support::Joins::merge(left, right);
  }
};

constexpr Index leaves = 1 << 15;

template <bool Commutes>
struct LeafTree : CopiesLists<Commutes> {
  static void children(Index node, rivno::Children<Index>& out) {
    for (Index child = 0; node < leaves && child < 2; ++child) out.push(2 * node + child);
  }
  static std::vector<Index> value(Index node) {
    return node < leaves ? std::vector<Index>() : std::vector{node};
  }
};

/// The same tree as a task whose pieces have no size.
struct LeafTask : CopiesLists<false> {
  static std::optional<std::pair<Index, Index>> split(Index node) {
    if (node >= leaves) return std::nullopt;
    return std::pair(2 * node, 2 * node + 1);
  }
  static std::vector<Index> compute(Index node) { return {node}; }
};

TEST(Growth, AMergeThatCopiesDoesNotMakeASearchQuadratic) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const std::vector<Index> all = support::numbers({leaves, 2 * leaves});
  const auto copies_a_leaf = [] {
    return support::world_sum(elements_copied.exchange(0)) / leaves;
  };
  // Recursion copies each leaf 23 times, and a running total 16,384 times or more.
  EXPECT_EQ(runtime.search(LeafTree<false>{}, Index{1}), all);
  EXPECT_LT(copies_a_leaf(), 200);
  EXPECT_EQ(runtime.run(LeafTask{}, Index{1}), all);
  EXPECT_LT(copies_a_leaf(), 200);
  // Here there is a running total for each 40 microseconds.
  std::vector<Index> any_order = runtime.search(LeafTree<true>{}, Index{1});
  std::ranges::sort(any_order);
  EXPECT_EQ(any_order, all);
  EXPECT_LT(copies_a_leaf(), 1000);
}

// The nodes are numbered in preorder. A chain leads to node `depth`, which has all the rest.
struct Broom : support::Joins {
  void children(Index node, rivno::Children<Index>& out) const {
    const Index end = node < depth ? node + 2 : node == depth ? nodes : 0;
    for (Index child = node + 1; child < end; ++child) out.push(child);
  }
  static std::vector<Index> value(Index node) { return {node}; }

  Index depth;
  Index nodes;
};

TEST(Growth, TheChildrenOfAWideNodeKeepTheirOrder) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 2});
    for (const Index depth : {0, 1000})
      EXPECT_EQ(runtime.search(Broom{{}, depth, 20'000}, Index{0}), support::numbers({0, 20'000}));
  }
}

/// Allows one step.
class OneStep final : public rivno::detail::StepCounter {
 public:
  OneStep() : StepCounter(demand) {}

 private:
  static inline const std::atomic<std::uint32_t> demand = 0;
  bool renew() override { return false; }
};

TEST(Growth, AMillionChildrenAreAFewPieces) {
  const Broom tree{{}, 0, 1'000'001};
  const Index root = 0;
  rivno::detail::TreeWork<Broom, Index> work(tree, root);
  work.groups_nodes = true;
  const rivno::detail::Piece whole = work.root();
  std::vector<rivno::detail::Piece> parts;
  EXPECT_TRUE(work.try_split(whole, parts));
  EXPECT_LT(parts.size(), 100);

  const auto executor = work.open_cpu();
  executor->attach(0, 0, work.shared);
  OneStep counter;
  rivno::detail::Opaque total;
  parts.clear();
  executor->walk({&whole, 1}, counter, total, parts);
  EXPECT_THAT(parts.size(), testing::AllOf(testing::Gt(1), testing::Lt(100)));
}

// The root's children are the numbers from 1, with their remainders as priorities.
struct Ranked : support::Joins, support::Commutes {
  static void children(int node, rivno::Children<int>& out) {
    for (int child = 1; node == 0 && child < 10'000; ++child) out.push(child);
  }
  static double priority(int node) { return node % 1000; }
  static rivno::Bound bound() { return {}; }
  static std::vector<int> value(int node) { return {node % 1000}; }
};

TEST(Growth, TheChildrenOfAWideNodeFollowTheirPriorities) {
  rivno::Runtime runtime(MPI_COMM_SELF, {.threads = 1});
  const std::vector<int> visited = runtime.search(Ranked{}, 0);
  EXPECT_EQ(visited.size(), 10'000);
  EXPECT_TRUE(std::is_sorted(visited.begin() + 1, visited.end(), std::greater{}));
}

struct Tiny : Counted<struct TinyTag> {
  static std::uint64_t compute(rivno::Interval piece) { return piece.size(); }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

TEST(Growth, SubmitWaitsWhenItIsFarAhead) {
  if (world_ranks() > 3) GTEST_SKIP() << "so many tasks are slow on a crowded machine";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  Tiny::reset();
  // Only a pause of 0.25 s, and then one of twice that and so on, doubles the limit.
  Index limit = 4096;
  std::chrono::milliseconds patience(250);
  for (int task = 0; task < 20'000; ++task) {
    const auto before = std::chrono::steady_clock::now();
    runtime.submit(Tiny{}, rivno::Interval{0, 1});
    if (std::chrono::steady_clock::now() - before < patience) continue;
    limit *= 2;
    patience *= 2;
  }
  runtime.wait();
  // A task that is open, or is being submitted, has copies.
  EXPECT_LE(Tiny::most, limit + 100);
}

TEST(Growth, SubmitGoesOnWhereOtherRanksWaitForItToFinish) {
  if (world_ranks() == 1 || world_ranks() > 3) GTEST_SKIP() << "it needs a few ranks";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const support::SharedCounter submitted;
  EXPECT_TRUE(world_rank() == 0 || submitted.reaches(1));
  rivno::Future<std::uint64_t> last;
  for (int task = 0; task < 4200; ++task) last = runtime.submit(Tiny{}, rivno::Interval{0, 3});
  submitted.add(1);
  EXPECT_EQ(last.get(), 3);
}

}  // namespace growth_test
