// bench-bandwidth: arithmetic in residues on the GPU, with operands of 1 GiB, beside a plain copy.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <rivno/rns.hpp>
#include <rivno/rns/device_batch.hpp>

#include "common/random_integer.hpp"
#include "stopwatch.hpp"

int main() try {
  namespace rns = rivno::rns;
  constexpr std::size_t operand_bytes = 1 << 30;
  constexpr int rounds = 20;
  const auto basis = rns::Basis::for_bits(4096);
  std::vector<mpz_class> numbers(operand_bytes / sizeof(std::uint32_t) / basis.size() + 1);
  rivno::RandomStream random(1, 0);
  for (mpz_class& number : numbers) apps::randomise(number, 64, random);

  rivno::gpu::Stream stream(0);
  const rns::DeviceBatch a(basis, numbers, stream);
  const rns::DeviceBatch b(basis, numbers, stream);
  rns::DeviceBatch out(basis, numbers.size(), stream);
  auto* const copies = stream.scratch<std::byte>(2 * operand_bytes);

  const auto bytes_a_second = [&](int operands, const auto& operation) {
    return double{operand_bytes} * operands * rounds / bench::median_seconds([&] {
             for (int round = 0; round < rounds; ++round) operation();
             stream.wait();
           });
  };
  const double copying = bytes_a_second(2, [&] {
    cudaMemcpyAsync(copies, copies + operand_bytes, operand_bytes, cudaMemcpyDeviceToDevice,
                    stream.handle());
  });
  const auto show = [&](const char* name, double rate) {
    fmt::print("{:<9} {:6.0f} GB/s {:5.2f} of a copy's\n", name, rate / 1e9, rate / copying);
  };
  show("copy", copying);
  show("add", bytes_a_second(3, [&] { add(a, b, out); }));
  show("multiply", bytes_a_second(3, [&] { multiply(a, b, out); }));

  // The products' dot product with a is the sum of the cubes.
  mpz_class cubes;
  for (const mpz_class& number : numbers) cubes += number * number * number;
  if (dot(out, a) == cubes) return 0;
  fmt::print("WRONG\n");
  return 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-bandwidth: {}\n", error.what());
  return 1;
}
