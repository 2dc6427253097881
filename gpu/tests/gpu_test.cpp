// The GPU forms over an Interval.
#include <rivno/random.hpp>

#include "backends.hpp"

namespace gpu_test {

using rivno::Backend;
using rivno::Interval;

/// The map x -> scale x + shift. Composing two is associative, and does not commute.
struct Affine {
  std::uint64_t scale = 1;
  std::uint64_t shift = 0;
  bool operator==(const Affine&) const = default;
};
struct RandomAffine {
  RIVNO_HOST_DEVICE Affine operator()(std::int64_t i) const {
    rivno::RandomStream random(3, i);
    const std::uint64_t scale = random() | 1;
    return {scale, random()};
  }
};
struct Compose {
  RIVNO_HOST_DEVICE Affine operator()(Affine first, Affine then) const {
    return {first.scale * then.scale, first.shift * then.scale + then.shift};
  }
};

struct Index {
  RIVNO_HOST_DEVICE std::uint64_t operator()(std::int64_t i) const { return std::uint64_t(i); }
};

struct Wild {
  RIVNO_HOST_DEVICE double operator()(std::int64_t i) const {
    return (i % 2 == 0 ? 1e12 : -1e-3) / double(1 + i % 1009) * (i % 3 == 0 ? -2 : 1);
  }
};

struct Scatter {
  std::size_t beyond = 0;
  RIVNO_HOST_DEVICE void operator()(std::int64_t i, rivno::gpu::Bins<std::int64_t> bins) const {
    bins.add(rivno::RandomStream(1, i)() % bins.size() + beyond, i % 5 - 1);
  }
};

struct Particle {
  std::int16_t charge;
  std::int32_t mass;
  std::int64_t speed;
};

template <rivno::gpu::Layout Layout>
struct Momentum {
  rivno::gpu::Table<Particle, Layout> particles;
  RIVNO_HOST_DEVICE std::int64_t operator()(std::int64_t i) const {
    const Particle particle = particles[i % particles.size()];
    return particle.mass * particle.speed + particle.charge * i;
  }
};

#ifdef __CUDACC__
__global__ void write_indices(std::int64_t first, std::int64_t* out) {
  out[blockIdx.x] = first + blockIdx.x;
}
#endif

struct OwnKernel : support::Listing {
  /// More than a block can have makes the launch fail.
  unsigned threads = 1;
  std::size_t spare_bytes = 0;

#ifdef __CUDACC__
  std::vector<std::int64_t> launch(Interval piece, rivno::gpu::Stream& stream) const {
    std::vector<std::int64_t> list(piece.size());
    if (list.empty()) return list;
    stream.scratch<std::byte>(spare_bytes);
    auto* const out = stream.scratch<std::int64_t>(list.size());
    write_indices<<<unsigned(list.size()), threads, 0, stream.handle()>>>(piece.begin, out);
    stream.fetch<std::int64_t>(list, out);
    return list;
  }
#endif
};

const std::string& obstacle() {
  static const std::string text = []() -> std::string {
    try {
      rivno::Runtime(MPI_COMM_WORLD, {.backend = Backend::cuda}).run(OwnKernel{}, Interval{0, 0});
      return "";
    } catch (const rivno::Error& error) {
      return error.what();
    }
  }();
  return text;
}

TEST_P(Forms, AReductionKeepsItsItemsInOrder) {
  const rivno::gpu::Reduction task{Affine{}, RandomAffine{}, Compose{}};
  for (const bool reproducible : {false, true}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam(), .reproducible = reproducible});
    for (const std::int64_t items : {0, 1, 3, 257, on_gpu() ? 30'000'001 : 9001}) {
      EXPECT_EQ(runtime.run(task, Interval{-5, items - 5}), task.compute({-5, items - 5}));
    }
    EXPECT_EQ(runtime.last_run().backend == "tbb", !on_gpu());
  }
}

TEST_P(Forms, AReductionCountsWith64Bits) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam()});
  const rivno::gpu::Reduction sum{std::uint64_t{0}, Index{}};
  const Interval top{INT64_MAX - 1000, INT64_MAX};
  EXPECT_EQ(runtime.run(sum, top), sum.compute(top));
  const std::int64_t items = on_gpu() ? 10'000'000'000 : 100'000;
  EXPECT_EQ(runtime.run(sum, Interval{0, items}), std::uint64_t(items / 2) * (items - 1));
}

TEST_P(Forms, SumsOfEverySizeMayFollowEachOther) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam()});
  const rivno::gpu::Reduction sum{std::uint64_t{0}, Index{}};
  for (std::int64_t items = on_gpu() ? 300'000'007 : 30'007; items > 0; items /= 3) {
    for (const Interval range : {Interval{-9, items - 9}, Interval{4, 4}}) {
      EXPECT_EQ(runtime.run(sum, range), sum.compute(range));
    }
  }
}

TEST_P(Forms, AReproducibleSumHasTheSameBitsOnOneRankAsOnAll) {
  const rivno::gpu::Reduction sum{0.0, Wild{}};
  const Interval range{0, on_gpu() ? 3'000'000'001 : 300'001};
  rivno::Runtime alone(MPI_COMM_SELF, {.backend = GetParam(), .reproducible = true});
  const double expected = alone.run(sum, range);
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD,
                           {.balance = balance, .backend = GetParam(), .reproducible = true});
    EXPECT_EQ(runtime.run(sum, range), expected);
  }
}

TEST_P(Forms, ATallyLosesNoScoreAndRefusesOneOutsideItsBins) {
  const auto task = rivno::gpu::tally<std::int64_t>(100, Scatter{});
  std::vector<std::int64_t> expected = task.identity();
  task.accumulate({0, 600'000}, expected);
  for (const bool reproducible : {false, true}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam(), .reproducible = reproducible});
    const auto stray = rivno::gpu::tally<std::int64_t>(100, Scatter{1});
    support::expect_error([&] { runtime.run(stray, Interval{0, 5000}); }, {"outside the 100 bins"});
    EXPECT_EQ(runtime.run(task, Interval{0, 600'000}), expected);
    EXPECT_EQ(runtime.run(task, Interval{0, 0}), task.identity());
  }
}

TEST_P(Forms, AnImageHasEveryPixelInItsPlace) {
  const rivno::gpu::Image image{Index{}};
  for (const rivno::Grain grain : {rivno::Grain{}, rivno::Grain{1000}}) {
    for (const bool reproducible : {false, true}) {
      rivno::Runtime runtime(MPI_COMM_WORLD,
                             {.backend = GetParam(), .grain = grain, .reproducible = reproducible});
      // The longest fills more than two tiles.
      for (const std::int64_t pixels : {0, 1, 257, on_gpu() ? 9'000'001 : 9001}) {
        EXPECT_TRUE(runtime.run(image, Interval{7, 7 + pixels}) == image.compute({7, 7 + pixels}));
      }
    }
  }
}

TEST_P(Forms, ATableReadsAlikeInEitherLayoutAndFromRunToRun) {
  using rivno::gpu::Layout;
  using rivno::gpu::Table;
  std::vector<Particle> particles(on_gpu() ? 400'003 : 1003);
  for (std::size_t i = 0; i < particles.size(); ++i) {
    particles[i] = {std::int16_t(i % 7), std::int32_t(i % 1000), std::int64_t(i) << 12};
  }
  const rivno::gpu::Reduction plain{std::int64_t{0}, Momentum<Layout::elements>{Table(particles)}};
  const rivno::gpu::Reduction by_fields{
      std::int64_t{0}, Momentum<Layout::fields>{Table<Particle, Layout::fields>(particles)}};
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam()});
  for (const std::int64_t passes : {1, 3}) {
    const Interval range{0, passes * std::ssize(particles)};
    EXPECT_EQ(runtime.run(plain, range), plain.compute(range));
    EXPECT_EQ(runtime.run(by_fields, range), plain.compute(range));
  }
}

// nvcc allows no such lambda in a test's body, which is a private member.
void run_const_lambdas(rivno::Runtime& runtime) {
  const rivno::gpu::Table<std::int64_t> weights({3, 1, 2});
  const auto item = [weights] RIVNO_HOST_DEVICE(std::int64_t i) { return i * weights[i % 3]; };
  const auto most = [] RIVNO_HOST_DEVICE(std::int64_t a, std::int64_t b) { return a > b ? a : b; };
  const auto score = [] RIVNO_HOST_DEVICE(std::int64_t i, rivno::gpu::Bins<int> bins) {
    bins.add(i % 2);
  };
  const Interval range{0, 6};
  EXPECT_EQ(runtime.run(rivno::gpu::Reduction{std::int64_t{0}, item, most}, range), 10);
  EXPECT_THAT(runtime.run(rivno::gpu::Image{item}, range), testing::ElementsAre(0, 1, 4, 9, 4, 10));
  EXPECT_THAT(runtime.run(rivno::gpu::tally<int>(2, score), range), testing::ElementsAre(3, 3));
}

TEST_P(Forms, AFunctionMayBeAConstLambda) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam()});
  run_const_lambdas(runtime);
  EXPECT_EQ(runtime.last_run().backend == "tbb", !on_gpu());
}

#ifdef __CUDACC__
// What the test above needs of a GPU's kernels, checked without one.
TEST(Kernels, AreTheSameForAConstFunction) {
  using namespace rivno::detail;
  EXPECT_EQ((ReductionExecutor<Affine, const RandomAffine, const Compose>::kernel()),
            (ReductionExecutor<Affine, RandomAffine, Compose>::kernel()));
  EXPECT_EQ(ImageExecutor<const Index>::kernel(), ImageExecutor<Index>::kernel());
}
#endif

TEST_P(Forms, ATaskMayLaunchItsOwnKernel) {
  rivno::Runtime runtime(MPI_COMM_WORLD,
                         {.distribute = rivno::Distribute::weighted, .backend = GetParam()});
  if (GetParam() == Backend::cuda) {
    support::expect_error([&] { runtime.run(OwnKernel{{}, 5000}, Interval{0, 10}); },
                          {"launch threw on rank", "a kernel launch: invalid"});
    support::expect_error(
        [&] { runtime.run(OwnKernel{{}, 1, std::size_t{1} << 45}, Interval{0, 10}); },
        {"out of memory"});
  }
  EXPECT_EQ(runtime.run(OwnKernel{}, Interval{0, 1'000'000}), support::numbers({0, 1'000'000}));
}

/// Rounds in its own way on a GPU, where it may also be wrong from one item on.
struct Drifting {
  std::int64_t wrong_from = INT64_MAX;
  RIVNO_HOST_DEVICE double operator()(std::int64_t i) const {
#ifdef __CUDA_ARCH__
    return i >= wrong_from ? -1.0 : double(i) * (1 + 1e-15);
#else
    return double(i);
#endif
  }
};

TEST_P(Forms, TheCheckOfDevicesPassesRightTasks) {
  if (!on_gpu()) return;
  testing::internal::CaptureStderr();
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam(), .check = rivno::Check::devices});
    EXPECT_NEAR(runtime.run(rivno::gpu::Reduction{0.0, Drifting{}}, Interval{0, 1000}), 499500,
                1e-6);
    EXPECT_EQ(runtime.run(OwnKernel{}, Interval{0, 100}), support::numbers({0, 100}));
    EXPECT_EQ(runtime.run(rivno::gpu::Image{Index{}}, Interval{0, 100}).size(), 100);
    runtime.run(rivno::gpu::tally<std::int64_t>(7, Scatter{}), Interval{0, 100});
  }
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_THAT(said, testing::Not(testing::HasSubstr("does not check")));
  if (support::world_rank() > 0) return;
  EXPECT_THAT(said, testing::ContainsRegex("(the CPU and the GPU agree.*){4}"));
}

// The check ends the program, so it runs alone, and CMakeLists.txt has what it must say.
TEST(DeviceCheck, DISABLED_FindsWrongDeviceCode) {
  if (!obstacle().empty()) GTEST_SKIP() << obstacle();
  rivno::Runtime runtime(MPI_COMM_WORLD, {.check = rivno::Check::devices});
  runtime.run(rivno::gpu::Reduction{0.0, Drifting{999}}, Interval{0, 1000});
}

INSTANTIATE_TEST_SUITE_P(On, Forms, testing::Values(Backend::tbb, Backend::cuda, Backend::hybrid),
                         [](const auto& test) {
                           return test.index == 0 ? "Cpu" : test.index == 1 ? "Gpu" : "GpuAndCpu";
                         });

TEST(Auto, UsesAGpuWhereThereIsOneAndCudaOtherwiseSaysWhyNot) {
  for (const bool reproducible : {false, true}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.reproducible = reproducible});
    EXPECT_EQ(runtime.run(rivno::gpu::Reduction{std::uint64_t{0}, Index{}}, Interval{0, 100}),
              4950);
    EXPECT_EQ(runtime.last_run().backend == "tbb", !obstacle().empty());
  }
  EXPECT_THAT(obstacle(),
              testing::AnyOf("", testing::ContainsRegex("no GPU|without CUDA|no code")));
}

}  // namespace gpu_test
