// CPU threads and GPUs in one job, with made-up GPUs that sleep at set speeds.

#include <map>
#include <mutex>
#include <set>

#include "scratch_json.hpp"
#include "support.hpp"

namespace hybrid_test {

using rivno::Backend;
using rivno::Interval;

/// Lists its items, at the cost of `cpu_item_seconds` or, on a GPU, of a launch and its items.
struct Paced : support::Joins {
  /// The identities of the GPUs that this rank sees. One named "broken" throws.
  std::vector<std::string> gpus;
  double cpu_item_seconds = 0;
  double gpu_item_seconds = 0;
  double launch_seconds = 0;
  /// Called in each launch.
  std::function<void(Interval)> watch = [](Interval) {};

  static int fingerprint() { return 0; }
  [[nodiscard]] std::vector<std::int64_t> compute(Interval piece) const {
    support::nap(cpu_item_seconds * double(piece.size()));
    return support::numbers(piece);
  }
};

class PacedExecutor final : public rivno::detail::Executor {
 public:
  PacedExecutor(const Paced& task, int number) : task_(task), number_(number) {}

  void compute(std::span<const rivno::detail::Piece> batch,
               std::vector<rivno::detail::Opaque>& results) override {
    if (task_.gpus[number_] == "broken") throw std::runtime_error("out of memory");
    support::nap(task_.launch_seconds);
    for (const rivno::detail::Piece& piece : batch) {
      task_.watch(piece.value.as<Interval>());
      support::nap(task_.gpu_item_seconds * double(piece.size));
      results.push_back(rivno::detail::Opaque::of(support::numbers(piece.value.as<Interval>())));
    }
  }

 private:
  const Paced& task_;
  int number_;
};

}  // namespace hybrid_test

template <>
struct rivno::detail::GpuForm<hybrid_test::Paced, rivno::Interval> {
  static constexpr bool exists = true;

  static GpuList list(const hybrid_test::Paced& task) {
    return {task.gpus, task.gpus.empty() ? "none was made up" : ""};
  }
  static GpuOffer open(const hybrid_test::Paced& task, const Work& /*work*/, int number,
                       Opaque& /*cache*/) {
    GpuOffer offer;
    for (int executor = 0; executor < 2; ++executor) {
      offer.executors.push_back(std::make_unique<hybrid_test::PacedExecutor>(task, number));
    }
    offer.name = task.gpus[number];
    offer.width = 4;
    offer.batch_pieces = 16;
    offer.weight = 20;
    return offer;
  }
};

namespace hybrid_test {

using testing::ElementsAre;

std::map<std::string, int> drivers_by_gpu(const rivno::RunRecord& run) {
  std::map<std::string, int> drivers;
  for (const rivno::RunRecord::Rank& rank : run.per_rank) {
    for (const rivno::RunRecord::Device& device : rank.devices) {
      if (device.name != "cpu") ++drivers[device.model];
    }
  }
  return drivers;
}

TEST(Hybrid, KeepsEveryItemInOrderWhereOnlySomeRanksHaveGpus) {
  Paced task{{}, {}, 20e-6, 2e-6, 100e-6};
  if (support::world_rank() == support::world_ranks() / 2) task.gpus = {"a", "b"};
  for (const rivno::Balance balance : support::strategies) {
    for (const bool reproducible : {false, true}) {
      rivno::Runtime runtime(MPI_COMM_WORLD,
                             {.balance = balance, .threads = 2, .reproducible = reproducible});
      for (const std::int64_t items : {0, 1, 3, 500}) {
        EXPECT_EQ(runtime.run(task, Interval{0, items}), support::numbers({0, items}));
      }
      EXPECT_EQ(runtime.last_run().backend, reproducible ? "cuda" : "hybrid");
      EXPECT_TRUE(!reproducible || !runtime.is_root() || runtime.last_run().gpu_share() == 1);
    }
  }
}

TEST(Hybrid, ARepeatedRunIsRightOnWhicheverDevicesItChooses) {
  for (const auto& [cpu_seconds, launch_seconds] : {std::pair{1e-3, 0.0}, {0.0, 5e-3}}) {
    Paced task{{}, {}, cpu_seconds, 0, launch_seconds};
    if (support::world_rank() == support::world_ranks() / 2) task.gpus = {"a"};
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
    // A run that is held up misleads the next few.
    const std::string quicker = cpu_seconds > 0 ? "cuda" : "tbb";
    for (int run = 0; run < 200 && (run < 6 || runtime.last_run().backend != quicker); ++run)
      EXPECT_EQ(runtime.run(task, Interval{0, 400}), support::numbers({0, 400}));
    EXPECT_EQ(runtime.last_run().backend, quicker);
  }
}

TEST(Hybrid, SubmittedTasksUseTheGpusOneAtATimeAmongOthers) {
  for (const bool has_gpu : {true, false}) {
    Paced task{{}, {}, 20e-6, 2e-6, 100e-6};
    if (has_gpu && support::world_rank() == support::world_ranks() / 2) task.gpus = {"a"};
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2, .reproducible = true});
    std::vector<rivno::Future<std::vector<std::int64_t>>> lists;
    for (int round = 0; round < 3; ++round) {
      lists.push_back(runtime.submit(task, Interval{0, 100}));
      lists.push_back(runtime.submit(support::Listing{{}, 90}, Interval{0, 100}));
      lists.push_back(runtime.submit_after({lists.back()}, task, Interval{0, 100}));
      EXPECT_EQ(runtime.from_root([&] { return round; }), round);
    }
    for (const auto& list : lists) EXPECT_EQ(list.get(), support::numbers({0, 100}));
    runtime.wait();
    EXPECT_DOUBLE_EQ(runtime.last_run().gpu_share(), has_gpu && runtime.is_root() ? 2.0 / 3 : 0);
  }
}

TEST(Hybrid, EachGpuHasOneDriverAndOtherRanksStandBy) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = Backend::cuda});
  Paced task{{}, {"a", "b"}};
  if (runtime.rank() % 2 == 1) task.gpus = {"b", "a"};
  if (runtime.rank() > 0 && runtime.rank() + 1 < runtime.ranks()) task.gpus = {"a"};
  EXPECT_EQ(runtime.run(task, Interval{0, 1000}), support::numbers({0, 1000}));
  if (!runtime.is_root()) return;
  EXPECT_THAT(drivers_by_gpu(runtime.last_run()),
              ElementsAre(std::pair("a", 1), std::pair("b", 1)));
  EXPECT_EQ(runtime.last_run().gpu_share(), 1);
  EXPECT_THAT(runtime.last_run().json(), testing::HasSubstr(R"("name":"gpu0")"));
}

TEST(Hybrid, TheNextLaunchStartsBeforeTheLastEnds) {
  const support::SharedCounter launches;
  Paced task{{}, {"a"}};
  task.watch = [&](Interval) {
    launches.add(1);
    EXPECT_TRUE(launches.reaches(2));
  };
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = Backend::cuda});
  EXPECT_EQ(runtime.run(task, Interval{0, 1000}), support::numbers({0, 1000}));
}

TEST(Hybrid, ATraceHasATrackForEachStream) {
  const auto path = support::scratch_file();
  rivno::Runtime(MPI_COMM_WORLD, {.backend = Backend::cuda, .trace = path})
      .run(Paced{{}, {"a"}, 0, 1e-6}, Interval{0, 1000});
  if (support::world_rank() > 0) return;
  const auto trace = support::take_json(path);
  std::map<int, std::string> titles;
  std::map<std::string, int> items;
  for (const auto& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") items[titles[event["tid"]] = event["args"]["name"]] += 0;
    if (event.value("cat", "") != "piece") continue;
    items[titles.at(event["tid"])] += event["args"]["items"].get<int>();
  }
  EXPECT_EQ(items.count("worker 0"), 0);
  EXPECT_EQ(items.at("gpu0 stream 0") + items.at("gpu0 stream 1"), 1000);
}

// Both GPUs are guessed to be worth 20 threads, so these shares can only come from measuring.
TEST(Hybrid, SharesFollowTheMeasuredSpeeds) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = Backend::hybrid, .threads = 1});
  runtime.run(Paced{{}, {"a"}, 20e-3, 1e-6}, Interval{0, 20'000});
  EXPECT_TRUE(!runtime.is_root() || runtime.last_run().gpu_share() > 0.98);
  runtime.run(Paced{{}, {"a"}, 1e-6, 20e-3}, Interval{1, 20'000});
  EXPECT_TRUE(!runtime.is_root() || runtime.last_run().gpu_share() < 0.2);
}

TEST(Hybrid, AGpuErrorReachesEveryRankAndCudaNeedsAGpuOnEach) {
  const bool last = support::world_rank() + 1 == support::world_ranks();
  rivno::Runtime broken(MPI_COMM_WORLD, {.backend = Backend::cuda});
  support::expect_error([&] { broken.run(Paced{{}, {"broken"}}, Interval{0, 100}); },
                        {"out of memory"});
  Paced task;
  if (!last) task.gpus = {"a"};
  rivno::Runtime lacking(MPI_COMM_WORLD, {.backend = Backend::cuda});
  support::expect_error([&] { lacking.run(task, Interval{0, 100}); },
                        {"--backend=cuda", "none was made up"});
}

}  // namespace hybrid_test
