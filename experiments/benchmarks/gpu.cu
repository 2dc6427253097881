// Reductions on the GPU, alone and beside the CPU, against one launch of CUB with the same
// function.
#include <thrust/iterator/counting_iterator.h>

#include <cmath>
#include <cub/device/device_reduce.cuh>
#include <functional>
#include <rivno/gpu.hpp>

#include "integrate/functions.hpp"
#include "mandelbrot/pixels.hpp"
#include "program.hpp"
#include "timing.hpp"

namespace gpu_bench {

using rivno::Backend;

/// On a GPU, it computes each item `repeats` times.
template <class Item>
struct Throttled {
  RIVNO_HOST_DEVICE auto operator()(std::int64_t i) const {
    auto value = item(i);
    for (int repeat = 1; repeat < repeats; ++repeat) {
      const auto again = item(i + repeat * zero);
      value = again > value ? again : value;
    }
    return value;
  }
  [[nodiscard]] auto compute(rivno::Interval piece) const { return item.compute(piece); }

  Item item;
  int repeats = 1;
  /// Always 0, but the compiler cannot know that, and so cannot drop the repeats.
  std::int64_t zero = 0;
};

template <class R, class Item>
R sum_with_cub(const Item& item, std::int64_t items) {
  static rivno::gpu::Stream stream(0);
  stream.begin();
  R* const on_device = stream.scratch<R>(1);
  std::size_t bytes = 1 << 20;
  const cudaError_t status = cub::DeviceReduce::TransformReduce(
      stream.scratch<std::byte>(bytes), bytes, thrust::counting_iterator<std::int64_t>(0),
      on_device, items, rivno::gpu::Sum{},
      [item] __device__(std::int64_t i) -> R { return item(i); }, R{}, stream.handle());
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  R sum{};
  stream.fetch<R>({&sum, 1}, on_device);
  return sum;
}

/// Times several methods in turns, after one round that is not timed, and checks that they agree.
class Comparison {
 public:
  Comparison(apps::Program& program, std::int64_t rounds) : program_(program), rounds_(rounds) {}

  void add(const std::string& name, const std::function<double()>& run) {
    methods_.push_back({name, run, {}});
  }

  /// The medians, in the order of `add`.
  std::vector<double> time_in_turns() {
    for (std::int64_t round = 0; round <= rounds_; ++round) {
      for (Method& method : methods_) {
        double answer = 0;
        const double seconds = bench::timed([&] { answer = method.run(); });
        if (round > 0) method.seconds.push_back(seconds);
        if (!first_answer_) first_answer_ = answer;
        if (program_.runtime().is_root() && std::abs(answer / *first_answer_ - 1) > 1e-10) {
          throw std::logic_error(method.name + " gave another answer");
        }
      }
    }
    std::vector<double> medians;
    for (const auto& [name, run, seconds] : methods_) {
      medians.push_back(bench::median(seconds));
      program_.result(name + "_seconds", medians.back());
      program_.result(name + "_spread",
                      (std::ranges::max(seconds) - std::ranges::min(seconds)) / medians.back());
    }
    return medians;
  }

 private:
  struct Method {
    std::string name;
    std::function<double()> run;
    std::vector<double> seconds;
  };

  apps::Program& program_;
  std::int64_t rounds_;
  std::vector<Method> methods_;
  std::optional<double> first_answer_;
};

template <class R, class Item>
void compare(apps::Program& program, const Item& item, std::int64_t items, bool throttle,
             std::int64_t rounds, const rivno::RunOptions& options) {
  rivno::Runtime cpu(MPI_COMM_WORLD, {.backend = Backend::tbb});
  rivno::Runtime gpu(MPI_COMM_WORLD, {.backend = Backend::cuda});
  rivno::Runtime both(MPI_COMM_WORLD, {.backend = Backend::hybrid});
  const auto on = [&](rivno::Runtime& runtime, const auto& function) {
    return [&] {
      return double(
          runtime.run(rivno::gpu::Reduction{R{}, function}, rivno::Interval{0, items}, options));
    };
  };
  on(gpu, item)();
  program.result("startup_seconds", gpu.last_run().startup_seconds);

  Comparison comparison(program, rounds);
  if (throttle) {
    Throttled<Item> slow{item};
    const double cpu_seconds = bench::timed(on(cpu, item));
    for (int fit = 0; fit < 3; ++fit) {
      slow.repeats =
          static_cast<int>(std::ceil(slow.repeats * cpu_seconds / bench::timed(on(gpu, slow))));
    }
    comparison.add("cpu", on(cpu, slow));
    comparison.add("gpu", on(gpu, slow));
    comparison.add("hybrid", on(both, slow));
    const std::vector<double> seconds = comparison.time_in_turns();
    program.result("hybrid_of_summed_rates", 1 / seconds[2] / (1 / seconds[0] + 1 / seconds[1]));
  } else {
    comparison.add("cub", [&] { return gpu.is_root() ? double(sum_with_cub<R>(item, items)) : 0; });
    comparison.add("gpu", on(gpu, item));
    comparison.add("hybrid", on(both, item));
    const std::vector<double> seconds = comparison.time_in_turns();
    program.result("gpu_speed_of_cub", seconds[0] / seconds[1]);
    program.result("hybrid_speed_of_cub", seconds[0] / seconds[2]);
    program.result("hybrid_speed_of_gpu", seconds[1] / seconds[2]);
  }
  program.result("hybrid_gpu_share", both.last_run().gpu_share());
}

}  // namespace gpu_bench

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-gpu",
       "Times a sum on the GPU and as a hybrid beside CUB or, with the GPU throttled to the CPU's\n"
       "rate, beside the CPU.",
       "--problem=mandelbrot --against=cub"});
  std::string problem = "integrate";
  std::string against = "cub";
  std::int64_t rounds = 5;
  program.flag("problem", problem, {"integrate", "mandelbrot"}, "what is summed");
  program.flag("against", against, {"cub", "cpu"}, "the baseline");
  program.flag("rounds", rounds, {1, 1000}, "of each variant");

  return program.run([&](rivno::Runtime& /*runtime*/) {
    const kernels::Kernel& kernel = kernels::choose("auto");
    const bool throttle = against == "cpu";
    if (problem == "integrate") {
      const std::int64_t steps = throttle ? 12'000'000'000 : 400'000'000'000;
      const integrate::Midpoint<integrate::Pi> point{1 / static_cast<double>(steps), &kernel};
      gpu_bench::compare<double>(program, point, steps, throttle, rounds, {});
    } else {
      const std::int64_t size = throttle ? 4096 : 16384;
      const mandelbrot::Pixels pixel{{size, 10'000}, &kernel};
      gpu_bench::compare<std::uint64_t>(program, pixel, size * size, throttle, rounds,
                                        {.alignment = kernel.pixels_at_once});
    }
  });
}
