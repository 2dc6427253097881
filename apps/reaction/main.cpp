// rivno-reaction: an ordinary MPI and OpenMP simulation. One line of it hands a loop to Rivno.
#include <mpi.h>

#include <bit>
#include <rivno/rivno.hpp>
#include <vector>

#include "chemistry.hpp"
#include "program.hpp"

namespace {

// This rank's rows of a plate whose first row is alight.
class Plate {
 public:
  Plate(std::int64_t rows, std::int64_t width, int rank, int ranks)
      : width_(width),
        first_cell_(rows * rank / ranks * width),
        above_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        below_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        progress_(rows * (rank + 1) / ranks * width - first_cell_),
        rates_(progress_.size()),
        old_(progress_.size() + 2 * width) {
    for (std::int64_t i = 0; i < std::ssize(progress_); ++i) {
      const double across = static_cast<double>(i % width) / static_cast<double>(width);
      progress_[i] = rank == 0 && i < width ? 1 : 0;
      rates_[i] = 8 + 8 * across;
    }
  }

  auto cells() { return rivno::fields(rivno::inout(progress_), rivno::in(rates_)); }

  void diffuse(int threads) {
    const std::int64_t count = std::ssize(progress_);
    double* const u = old_.data() + width_;
    std::ranges::copy(progress_, u);
    // At the plate's ends no neighbour overwrites these, so nothing flows out.
    std::copy_n(u, width_, u - width_);
    std::copy_n(u + count - width_, width_, u + count);
    swap_row(u, above_, u + count, below_);
    swap_row(u + count - width_, below_, u - width_, above_);
#pragma omp parallel for num_threads(threads)
    for (std::int64_t i = 0; i < count; ++i) {
      const double left = u[i % width_ == 0 ? i : i - 1];
      const double right = u[(i + 1) % width_ == 0 ? i : i + 1];
      progress_[i] = u[i] + 0.2 * (left + right + u[i - width_] + u[i + width_] - 4 * u[i]);
    }
  }

  [[nodiscard]] std::uint64_t burnt() const {
    return sum_of_ranks(std::ranges::count_if(progress_, [](double u) { return u > 0.5; }));
  }

  /// It depends on every bit of every cell, and on the cell's place in the plate.
  [[nodiscard]] std::uint64_t checksum() const {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < progress_.size(); ++i) {
      sum += (2 * (first_cell_ + i) + 1) * std::bit_cast<std::uint64_t>(progress_[i]);
    }
    return sum_of_ranks(sum) % 1'000'000'007;
  }

 private:
  static std::uint64_t sum_of_ranks(std::uint64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
  }

  void swap_row(const double* out, int to, double* in, int from) const {
    const auto count = static_cast<int>(width_);
    MPI_Sendrecv(out, count, MPI_DOUBLE, to, 0, in, count, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }

  std::int64_t width_;
  std::int64_t first_cell_;
  int above_;
  int below_;
  std::vector<double> progress_;
  std::vector<double> rates_;
  std::vector<double> old_;
};

int simulate(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"rivno-reaction",
                         "Burns a plate that is shared out by rows. Nearly all the work is at the "
                         "flame, which\ncrosses the ranks one after another.",
                         "--rows=128 --width=512 --steps=150"});
  std::int64_t rows = 128;
  std::int64_t width = 256;
  std::int64_t steps = 100;
  double accuracy = 1e-4;
  program.flag("rows", rows, {1, 1 << 15}, "at least one a rank");
  program.flag("width", width, {1, 1 << 13}, "cells a row");
  program.flag("steps", steps, {1, 1'000'000'000}, "time steps");
  program.flag("accuracy", accuracy, {1e-9, 0.1},
               "the relative tolerance of the chemistry's solver");

  return program.run([&](rivno::Runtime& runtime) {
    if (rows < runtime.ranks()) throw apps::UsageError("--rows must be at least the ranks");
    Plate plate(rows, width, runtime.rank(), runtime.ranks());
    const rivno::RunOptions options{.name = "chemistry", .fingerprint = program.settings()};
    for (std::int64_t step = 0; step < steps; ++step) {
      plate.diffuse(runtime.threads());
      runtime.for_each(plate.cells(), reaction::React{accuracy}, options);
      program.count_last_run();
    }
    program.result("burnt", plate.burnt());
    program.result("checksum", plate.checksum());
  });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = simulate(argc, argv);
  MPI_Finalize();
  return status;
}
