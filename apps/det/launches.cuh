// Determinants modulo many primes, on a GPU.
#pragma once

#include <algorithm>
#include <span>

#include "kernels.cuh"

namespace det {

/// How many primes' matrices fit in a stream's share of the memory.
inline std::size_t primes_at_once(std::size_t side) {
  constexpr std::size_t most_bytes = 512 << 20;
  return std::clamp<std::size_t>(most_bytes / sizeof(float) / (side * side), 1, 4096);
}

inline std::vector<std::uint32_t> determinants_on_gpu(const Entries& on_host,
                                                      std::span<const std::uint32_t> primes,
                                                      rivno::gpu::Stream& stream) {
  using namespace kernels;
  const auto parts = [](std::size_t whole, int each) {
    return unsigned((whole + each - 1) / each);
  };
  const Entries entries{on_host.side, on_host.words.on(stream), on_host.long_entries.on(stream),
                        on_host.digits.on(stream)};
  const int side = std::max(int(parts(entries.side, panel)), 1) * panel;
  const std::size_t at_once = std::min(primes_at_once(side), primes.size());
  auto* const all_primes = stream.scratch<std::uint32_t>(primes.size());
  auto* const all_determinants = stream.scratch<double>(primes.size());
  auto* const matrices = stream.scratch<float>(at_once * side * side);
  stream.put<std::uint32_t>(all_primes, primes);

  CUstream_st* const queue = stream.handle();
  for (std::size_t done = 0; done < primes.size(); done += at_once) {
    const auto count = static_cast<unsigned>(std::min(at_once, primes.size() - done));
    const Stack stack{all_primes + done, all_determinants + done, matrices, side};
    load_words<<<dim3(side, 1, count), threads, 0, queue>>>(stack, entries);
    if (const unsigned blocks = parts(entries.long_entries.size(), threads); blocks > 0) {
      load_long_entries<<<dim3(blocks, 1, count), threads, 0, queue>>>(stack, entries);
    }
    for (int first = 0; first < side; first += panel) {
      reduce_panel<<<dim3(1, 1, count), threads, 0, queue>>>(stack, first);
      if (const int rest = side - first - panel; rest > 0) {
        const dim3 tiles(parts(rest, tile_rows), parts(rest, tile_columns), count);
        eliminate<<<tiles, threads, 0, queue>>>(stack, first);
      }
    }
  }

  std::vector<double> determinants(primes.size());
  stream.fetch<double>(determinants, all_determinants);
  std::vector<std::uint32_t> remainders(primes.size());
  for (std::size_t i = 0; i < primes.size(); ++i) {
    remainders[i] = Field(primes[i]).remainder(determinants[i]);
  }
  return remainders;
}

}  // namespace det
