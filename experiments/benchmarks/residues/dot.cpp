// bench-dot [COUNT [BITS]]: a dot product of long integers by GMP and in residues, on all the cores
// and on the GPU. The numbers are in memory before the clock starts.
#include <fmt/format.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <bit>
#include <rivno/rns.hpp>
#include <string>

#include "common/random_integer.hpp"
#include "stopwatch.hpp"

#ifdef RIVNO_HAS_CUDA
#include <cuda_runtime_api.h>

#include <rivno/rns/device_batch.hpp>
#endif

namespace {

namespace rns = rivno::rns;
using Numbers = std::span<const mpz_class>;

/// Both vectors, in chunks that the threads share out.
struct Chunks {
  [[nodiscard]] std::size_t count() const { return (x.size() + length - 1) / length; }
  [[nodiscard]] Numbers of(Numbers all, std::size_t chunk) const {
    return all.subspan(chunk * length, std::min(length, all.size() - chunk * length));
  }
  template <class Dot>
  [[nodiscard]] mpz_class sum(const Dot& dot) const {
    return tbb::parallel_reduce(
        tbb::blocked_range<std::size_t>(0, count()), mpz_class(),
        [&](const auto& some, mpz_class total) {
          for (std::size_t i = some.begin(); i < some.end(); ++i)
            total += dot(of(x, i), of(y, i), i);
          return total;
        },
        std::plus<mpz_class>());
  }

  Numbers x;
  Numbers y;
  std::size_t length;
};

mpz_class gmp_dot(Numbers x, Numbers y, std::size_t /*chunk*/) {
  mpz_class sum;
  for (std::size_t i = 0; i < x.size(); ++i) {
    mpz_addmul(sum.get_mpz_t(), x[i].get_mpz_t(), y[i].get_mpz_t());
  }
  return sum;
}

/// The first method is the baseline, for the time and for the answer.
class ResultTable {
 public:
  template <class Method>
  void add_row(const char* name, const Method& method) {
    mpz_class found;
    const double seconds = bench::median_seconds([&] { found = method(); });
    if (baseline_seconds_ == 0) baseline_seconds_ = seconds, answer_ = found;
    all_right_ = all_right_ && found == answer_;
    fmt::print("{:<32} {:9.2f} ms {:8.2f} x GMP's speed{}\n", name, seconds * 1e3,
               baseline_seconds_ / seconds, found == answer_ ? "" : "  WRONG");
  }
  [[nodiscard]] bool all_right() const { return all_right_; }

 private:
  double baseline_seconds_ = 0;
  mpz_class answer_;
  bool all_right_ = true;
};

void residues_on_cores(ResultTable& table, const rns::Basis& basis, Numbers x, Numbers y) {
  const Chunks cached{x, y, 256};
  table.add_row("cores, with conversion", [&] {
    return cached.sum([&](Numbers a, Numbers b, std::size_t) {
      return dot(rns::Batch(basis, a), rns::Batch(basis, b));
    });
  });
  const Chunks chunks{x, y, 8192};
  std::vector<rns::Batch> xs(chunks.count(), rns::Batch(basis, 0));
  std::vector<rns::Batch> ys = xs;
  tbb::parallel_for(std::size_t{0}, chunks.count(), [&](std::size_t i) {
    xs[i] = rns::Batch(basis, chunks.of(x, i));
    ys[i] = rns::Batch(basis, chunks.of(y, i));
  });
  table.add_row("cores, already in residues", [&] {
    return chunks.sum([&](Numbers, Numbers, std::size_t i) { return dot(xs[i], ys[i]); });
  });
}

#ifdef RIVNO_HAS_CUDA
void residues_on_gpu(ResultTable& table, const rns::Basis& basis, Numbers x, Numbers y) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return;
  rivno::gpu::Stream stream(0);
  table.add_row("GPU, with conversion", [&] {
    return dot(rns::DeviceBatch(basis, x, stream), rns::DeviceBatch(basis, y, stream));
  });
  const rns::DeviceBatch xs(basis, x, stream);
  const rns::DeviceBatch ys(basis, y, stream);
  table.add_row("GPU, already in residues", [&] { return dot(xs, ys); });
}
#endif

}  // namespace

int main(int argc, char** argv) {
  const std::size_t count = argc > 1 ? std::stoull(argv[1]) : 1'000'000;
  const std::uint64_t bits = argc > 2 ? std::stoull(argv[2]) : 2048;
  std::vector<mpz_class> x(count);
  std::vector<mpz_class> y(count);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
    rivno::RandomStream random(1, static_cast<std::int64_t>(i));
    apps::randomise(x[i], bits, random);
    apps::randomise(y[i], bits, random);
  });
  const auto basis = rns::Basis::for_bits(2 * bits + std::bit_width(count));
  fmt::print("{} numbers of {} bits, {} moduli, {} threads\n", count, bits, basis.size(),
             tbb::this_task_arena::max_concurrency());

  ResultTable table;
  table.add_row("GMP", [&] { return Chunks{x, y, 1024}.sum(gmp_dot); });
  residues_on_cores(table, basis, x, y);
#ifdef RIVNO_HAS_CUDA
  residues_on_gpu(table, basis, x, y);
#endif
  return table.all_right() ? 0 : 1;
}
