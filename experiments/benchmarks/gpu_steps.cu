// Short sums that a program repeats, as in the steps of a simulation, each against one launch of
// CUB with the same function and a copy back.
#include <thrust/iterator/counting_iterator.h>

#include <cmath>
#include <cub/device/device_reduce.cuh>
#include <rivno/gpu.hpp>

#include "program.hpp"
#include "timing.hpp"

namespace gpu_steps {

struct Square {
  RIVNO_HOST_DEVICE double operator()(std::int64_t i) const { return values[i] * values[i]; }

  rivno::gpu::Table<double> values;
};

struct Wave {
  RIVNO_HOST_DEVICE double operator()(std::int64_t i) const {
    const auto x = static_cast<double>(i);
    return sin(x * 1e-7) * exp(-x * 1e-10);
  }
};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// What a program without Rivno would do at each step, with its memory allocated beforehand.
template <class Item>
class CubSum {
 public:
  CubSum(const Item& item, std::int64_t items)
      : item_(rivno::detail::bound_to(stream_, item)), items_(items) {
    launch();
    scratch_ = stream_.scratch<std::byte>(scratch_bytes_);
  }

  double operator()() {
    launch();
    double sum = 0;
    check(cudaMemcpy(&sum, on_device_, sizeof sum, cudaMemcpyDeviceToHost));
    return sum;
  }

 private:
  /// Without scratch memory, it only finds how much it needs.
  void launch() {
    check(cub::DeviceReduce::TransformReduce(scratch_, scratch_bytes_,
                                             thrust::counting_iterator<std::int64_t>(0), on_device_,
                                             items_, cuda::std::plus<>{}, item_, 0.0));
  }

  rivno::gpu::Stream stream_{0};
  Item item_;
  std::int64_t items_;
  double* on_device_ = stream_.scratch<double>(1);
  std::byte* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;
};

/// The median of `steps` calls in a row, after one that is not timed. Each must give `expected`.
template <class Sum>
double step_seconds(Sum& sum, double expected, std::int64_t steps) {
  std::vector<double> seconds;
  for (std::int64_t step = 0; step <= steps; ++step) {
    const double began = bench::machine_seconds();
    const double answer = sum();
    if (step > 0) seconds.push_back(bench::machine_seconds() - began);
    if (!(std::abs(answer / expected - 1) < 1e-9)) throw std::logic_error("the sums differ");
  }
  return bench::median(seconds);
}

template <class Item>
void compare(apps::Program& program, const std::string& name, const Item& item, std::int64_t items,
             std::int64_t steps) {
  CubSum<Item> with_cub(item, items);
  const auto with_rivno = [&] {
    return program.runtime().run(rivno::gpu::Reduction{0.0, item}, rivno::Interval{0, items});
  };
  const double expected = with_cub();
  const double cub_seconds = step_seconds(with_cub, expected, steps);
  const double seconds = step_seconds(with_rivno, expected, steps);
  program.result(name + "_cub_seconds", cub_seconds);
  program.result(name + "_seconds", seconds);
  program.result(name + "_speed_of_cub", cub_seconds / seconds);
}

Square squares(std::int64_t items) {
  std::vector<double> values(items);
  for (std::int64_t i = 0; i < items; ++i) values[i] = static_cast<double>(i % 1009);
  return {rivno::gpu::Table(std::move(values))};
}

}  // namespace gpu_steps

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-gpu-steps",
                         "Times short sums that are repeated, over tables and of sines, beside "
                         "CUB. It takes one rank.",
                         "--steps=100"});
  std::int64_t steps = 51;
  program.flag("steps", steps, {1, 100'000}, "how often each sum is timed");

  return program.run([&](rivno::Runtime& runtime) {
    using namespace gpu_steps;
    if (runtime.ranks() > 1) throw apps::UsageError("this benchmark takes one rank");
    compare(program, "table_80_mb", squares(10'000'000), 10'000'000, steps);
    compare(program, "table_3200_mb", squares(400'000'000), 400'000'000, steps);
    compare(program, "sines_1e8", Wave{}, 100'000'000, steps);
    compare(program, "sines_1e9", Wave{}, 1'000'000'000, steps);
  });
}
