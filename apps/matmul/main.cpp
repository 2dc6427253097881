// rivno-matmul: the product of two dense matrices that are spread over the ranks.
#include <cmath>
#include <rivno/rivno.hpp>

#include "blas.hpp"
#include "factors.hpp"
#include "program.hpp"

namespace {

/// A piece is a tile of C, which needs its rows of A and its columns of B. It counts its elements.
struct Product {
  rivno::Array<double, 2> a;
  rivno::Array<double, 2> b;
  rivno::Array<double, 2> c;

  void needs(const rivno::Box<2>& tile, rivno::Needs& needs) const {
    needs.reads(a, tile[0]);
    needs.reads(b, rivno::Box<2>{rivno::Interval{0, b.rows()}, tile[1]});
    needs.writes(c, tile);
  }

  std::uint64_t compute(const rivno::Box<2>& tile, rivno::Context& context) const {
    matmul::multiply(context.reads(a), context.reads(b), context.writes(c));
    return tile.size();
  }

#ifdef RIVNO_HAS_CUBLAS
  std::uint64_t launch(const rivno::Box<2>& tile, rivno::gpu::Stream& stream,
                       rivno::Context& context) const {
    cublas.multiply(context.reads(a), context.reads(b), context.writes(c), stream);
    return tile.size();
  }
  mutable matmul::Cublas cublas{};
#endif

  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

// The squarer a rank's block, the less of A and B it needs.
rivno::Blocks squarest_grid(int ranks) {
  int columns = static_cast<int>(std::sqrt(ranks));
  while (ranks % columns != 0) --columns;
  return {.grid_columns = columns};
}

// Each rank looks at its own elements, so the check does not rely on the run's transfers.
std::uint64_t checked_sum(rivno::Runtime& runtime, const rivno::Array<double, 2>& c) {
  struct Sums {
    std::uint64_t found;
    std::uint64_t expected;
  };
  const auto of_ranks = runtime.array<Sums>(runtime.ranks());
  Sums& own = of_ranks.blocks().front()[runtime.rank()];
  for (const auto block : c.blocks()) own.found += matmul::checksum_of(block);
  for (std::int64_t k = runtime.rank(); k < c.rows(); k += runtime.ranks()) {
    own.expected += matmul::expected_term(k, c.rows());
  }
  const auto all = runtime.replicate(of_ranks);
  Sums total{};
  for (const Sums sums : all.whole())
    total = {total.found + sums.found, total.expected + sums.expected};
  if (total.found != total.expected) throw rivno::Error("the product is wrong");
  return total.found;
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"rivno-matmul",
                         "Multiplies two dense matrices of random integers, held as doubles, and "
                         "checks the product.",
                         "--n=4096"});
  std::int64_t n = 2048;
  std::int64_t tiles = 4;
  program.flag("n", n, {1, 1 << 20}, "the matrices' side");
  program.flag("tiles", tiles, {1, 1 << 20},
               "the most for each worker; BLAS is slower on small ones");

  return program.run([&](rivno::Runtime& runtime) {
    openblas_set_num_threads(1);
    const rivno::Blocks grid = squarest_grid(runtime.ranks());
    // A is always needed in whole rows, which then travel as one contiguous range of memory.
    const Product task{runtime.matrix<double>(n, n), runtime.matrix<double>(n, n, grid),
                       runtime.matrix<double>(n, n, grid)};
    for (const auto block : task.a.blocks()) matmul::fill(block, matmul::a_at);
    for (const auto block : task.b.blocks()) matmul::fill(block, matmul::b_at);
    for (const auto block : task.c.blocks()) matmul::fill(block, [](auto, auto) { return NAN; });

    // Rank 0's threads, since ranks must agree on how pieces split.
    const std::int64_t workers =
        runtime.ranks() * runtime.from_root([&] { return runtime.threads(); });
    // A tile's rows of A and columns of B must fit the buffers.
    const double side =
        std::min(double(runtime.options().transfer_memory) / 64 / double(n), 2048.0);
    const auto tile = static_cast<std::uint64_t>(
        std::max(std::min(n * n / (tiles * workers), std::int64_t(side * side)), std::int64_t{1}));
    runtime.run(task, rivno::Box<2>{rivno::Interval{0, n}, rivno::Interval{0, n}},
                {.name = "matmul", .min_size = tile, .fingerprint = program.settings({"tiles"})});
    program.count_last_run();
    program.figure("gflops", 2e-9 * std::pow(n, 3) / runtime.last_run().seconds);
    program.result("checksum", checked_sum(runtime, task.c));
  });
}
