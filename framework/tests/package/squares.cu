// A user's GPU task, built against the installed package.
#include <iostream>
#include <rivno/gpu.hpp>

int main(int argc, char** argv) {
  rivno::Runtime runtime(argc, argv);
  const auto square = [] __host__ __device__(std::int64_t i) -> std::int64_t { return i * i; };
  const auto sum =
      runtime.run(rivno::gpu::Reduction{std::int64_t{0}, square}, rivno::Interval{0, 1000});
  if (runtime.is_root()) std::cout << sum << '\n';
}
