// A task made of one function that scores an item into bins, on the CPU or atomically on the GPU.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <rivno/host_device.hpp>
#include <rivno/interval.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace rivno::gpu {

template <class Count>
class Bins {
  static_assert((std::integral<Count> || std::floating_point<Count>) &&
                    (sizeof(Count) == 4 || sizeof(Count) == 8),
                "rivno: a bin must be an integer or a floating-point number of 32 or 64 bits.");

 public:
  /// On the GPU, `counts` has one more element than `size`, which notes a score outside the bins.
  RIVNO_HOST_DEVICE Bins(Count* counts, std::size_t size) : counts_(counts), size_(size) {}

  [[nodiscard]] RIVNO_HOST_DEVICE std::size_t size() const { return size_; }

  /// A bin that does not exist fails the run.
  RIVNO_HOST_DEVICE void add(std::size_t bin, Count amount = 1) const {
#ifdef __CUDA_ARCH__
    if (bin >= size_) {
      counts_[size_] = 1;
    } else if constexpr (std::floating_point<Count>) {
      atomicAdd(counts_ + bin, amount);
    } else {
      using Word = std::conditional_t<sizeof(Count) == 4, unsigned, unsigned long long>;
      atomicAdd(reinterpret_cast<Word*>(counts_ + bin), static_cast<Word>(amount));
    }
#else
    if (bin >= size_) throw_outside(size_);
    counts_[bin] += amount;
#endif
  }

  [[noreturn]] static void throw_outside(std::size_t size) {
    throw std::out_of_range("an item scored outside the " + std::to_string(size) + " bins");
  }

 private:
  Count* counts_;
  std::size_t size_;
};

template <class Count, class Score>
struct Tally {
  static_assert(
      std::invocable<const Score&, std::int64_t, const Bins<Count>&>,
      "rivno: a tally needs a function that takes a std::int64_t and `rivno::gpu::Bins`.");
  static constexpr bool commutative = true;
  using Counts = std::vector<Count>;

  [[nodiscard]] Counts identity() const { return Counts(bins); }

  void accumulate(Interval piece, Counts& counts) const {
    const Bins<Count> view(counts.data(), bins);
    for (std::int64_t i = piece.begin; i < piece.end; ++i) score(std::int64_t{i}, view);
  }

  [[nodiscard]] Counts merge(Counts left, const Counts& right) const {
    for (std::size_t bin = 0; bin < bins; ++bin) left[bin] += right[bin];
    return left;
  }

  std::size_t bins;
  Score score;
};

/// A task over an Interval whose result is a `std::vector<Count>`. `score(i, bins)` is
/// `__host__ __device__`, and calls `bins.add`.
template <class Count, class Score>
Tally<Count, Score> tally(std::size_t bins, Score score) {
  return {bins, score};
}

}  // namespace rivno::gpu
