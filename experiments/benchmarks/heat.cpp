// bench-heat: rivno-heat's sweeps in hand-written MPI, around the same row kernel.
#include <fmt/format.h>
#include <sys/mman.h>

#include <array>
#include <iostream>
#include <memory>
#include <new>

#include "command_line.hpp"
#include "heat/plate.hpp"
#include "timing.hpp"

namespace {

/// One rank's block of the plate's rows, with a halo row on either side.
class PlateStrip {
 public:
  PlateStrip(std::int64_t size, int rank, int ranks)
      : size_(size),
        begin_(size * rank / ranks),
        end_(size * (rank + 1) / ranks),
        above_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        below_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        old_(started_cells(0)),
        next_(started_cells(4096)) {}

  /// Collective. Returns the largest change on the whole plate.
  double sweep() {
    const auto count = static_cast<int>(size_);
    std::array<MPI_Request, 4> requests{};
    MPI_Irecv(at(old_, begin_ - 1), count, MPI_DOUBLE, above_, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(at(old_, end_), count, MPI_DOUBLE, below_, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(at(old_, begin_), count, MPI_DOUBLE, above_, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(at(old_, end_ - 1), count, MPI_DOUBLE, below_, 0, MPI_COMM_WORLD, &requests[3]);

    std::array<MPI_Status, 4> statuses{};
    double change = 0;
    int arrived = 0;
    for (std::int64_t row = begin_ + 1; row < end_ - 1; ++row) {
      change = std::max(change, relax(row));
      // Long messages move only inside MPI's calls.
      if (arrived == 0) MPI_Testall(requests.size(), requests.data(), &arrived, statuses.data());
    }
    MPI_Waitall(requests.size(), requests.data(), statuses.data());
    change = std::max({change, relax(begin_), relax(end_ - 1)});
    std::swap(old_, next_);
    return bench::most_of_any_rank(change);
  }

  /// Collective.
  [[nodiscard]] std::uint64_t checksum() const {
    std::uint64_t sum = 0;
    for (std::int64_t row = begin_; row < end_; ++row) {
      sum += heat::row_sum(size_, row, at(old_, row));
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return heat::checksum(sum);
  }

 private:
  using Cells = std::shared_ptr<double>;

  // On huge pages and staggered against the cache, as Rivno's arrays are. Every page is touched
  // here, before the timing.
  [[nodiscard]] Cells started_cells(std::size_t skipped_bytes) const {
    const std::size_t bytes = (end_ - begin_ + 2) * size_ * sizeof(double) + skipped_bytes;
    void* const memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    Cells cells(static_cast<double*>(memory) + skipped_bytes / sizeof(double),
                [=](double*) { munmap(memory, bytes); });
    for (std::int64_t row = begin_ - 1; row <= end_; ++row) {
      heat::start_row(size_, std::clamp<std::int64_t>(row, 0, size_ - 1), at(cells, row));
    }
    return cells;
  }

  [[nodiscard]] double* at(const Cells& cells, std::int64_t row) const {
    return cells.get() + (row - begin_ + 1) * size_;
  }

  double relax(std::int64_t row) {
    if (row == 0 || row == size_ - 1) return 0;
    return heat::relax_row(size_, at(old_, row - 1), at(old_, row), at(old_, row + 1),
                           at(next_, row));
  }

  std::int64_t size_;
  std::int64_t begin_;
  std::int64_t end_;
  int above_;
  int below_;
  Cells old_;
  Cells next_;
};

void time_sweeps(const std::vector<std::string>& arguments, int rank, int ranks) {
  std::int64_t size = 512;
  std::int64_t most_sweeps = 100;
  cli::CommandLine line;
  line.flag("size", size, {3, 10'000'000}, "cells a side, with the edges");
  line.flag("sweeps", most_sweeps, {1, INT64_MAX}, "the most to make");
  line.parse(arguments);
  if (line.given("help")) {
    if (rank == 0) std::cout << "Makes rivno-heat's sweeps without Rivno.\n\n" << line.help();
    return;
  }
  if (size < ranks) throw cli::UsageError("--size must be at least the ranks");

  PlateStrip strip(size, rank, ranks);
  std::int64_t sweeps = 0;
  double change = 0;
  const double seconds = bench::timed([&] {
    do {
      change = strip.sweep();
    } while (++sweeps < most_sweeps && change > 0);
  });
  const std::uint64_t checksum = strip.checksum();
  if (rank != 0) return;
  std::cout
      << fmt::format(
             R"({{"result":{{"sweeps":{},"change":{},"checksum":{}}},"run":{{"seconds":{}}}}})",
             sweeps, change, checksum, seconds)
      << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int status = 0;
  try {
    time_sweeps({argv + 1, argv + argc}, rank, ranks);
  } catch (const cli::UsageError& error) {
    if (rank == 0) std::cerr << "bench-heat: " << error.what() << '\n';
    status = 2;
  }
  MPI_Finalize();
  return status;
}
