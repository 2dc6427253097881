// Every kind of call that a checkpoint or a record can hold. The samples beside this file were
// written by released versions of Rivno, so these types and calls must stay as they are.
//
// Usage: released KIND [SECONDS]. It makes the call twice, and an item of the second takes SECONDS.
// It prints both results, and then how many items this launch has computed.
#include <rivno/rivno.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <map>
#include <numeric>
#include <rivno/gpu.hpp>
#include <rivno/rivno.hpp>
#include <thread>

namespace released {

using Index = std::int64_t;
using rivno::Interval;
using rivno::Runtime;

constexpr Interval items{0, 200};
std::atomic<Index> computed = 0;
double item_seconds = 0;

Index cube(Index i) {
  ++computed;
  std::this_thread::sleep_for(std::chrono::duration<double>(item_seconds));
  return i * i * i;
}

struct Cube {
  Index operator()(Index i) const { return cube(i); }
};

struct Sum {
  static Index compute(Interval piece) {
    Index sum = 0;
    for (Index i = piece.begin; i < piece.end; ++i) sum += cube(i);
    return sum;
  }
  static Index merge(Index left, Index right) { return left + right; }
};

struct WithFingerprint : Sum {
  static auto fingerprint() { return std::tuple(3, 0.5, std::string("cubes")); }
};

struct Unsized : Sum {
  struct Range {
    Index begin, end;
  };
  static std::optional<std::pair<Range, Range>> split(Range range) {
    if (range.end - range.begin < 2) return std::nullopt;
    const Index middle = (range.begin + range.end) / 2;
    return std::pair(Range{range.begin, middle}, Range{middle, range.end});
  }
  static Index compute(Range range) { return cube(range.begin); }
};

struct Tree {
  static rivno::Bound bound() { return {0, rivno::Goal::maximum}; }
  static void children(Index node, rivno::Children<Index>& out) {
    for (Index child = 2 * node + 1; child < std::min(2 * node + 3, items.end); ++child)
      out.push(child);
  }
  static Index value(Index node, rivno::Context& context) {
    return context.improve(node), cube(node);
  }
};

struct Tally {
  static constexpr bool commutative = true;
  static std::vector<Index> identity() { return std::vector<Index>(1); }
  static void accumulate(Interval piece, std::vector<Index>& sum) { sum[0] += Sum::compute(piece); }
  static std::vector<Index> merge(const std::vector<Index>& left, const std::vector<Index>& right) {
    return {left[0] + right[0]};
  }
};

struct Score {
  void operator()(Index i, const rivno::gpu::Bins<Index>& bins) const { bins.add(0, cube(i)); }
};

struct ReadsArray {
  void needs(Interval piece, rivno::Needs& needs) const { needs.reads(array, piece); }
  static Index compute(Interval piece) { return Sum::compute(piece); }
  static Index merge(Index left, Index right) { return left + right; }
  rivno::Array<Index> array;
};

/// Item 7 fails in the launch that wrote the sample.
struct Flaky {
  Index operator()(Index i) const {
    if (i == 7 && std::getenv("FAIL_ITEM") != nullptr) throw std::runtime_error("not yet");
    return cube(i);
  }
};

int add_cubes(Index begin, Index end, void* total, void* /*data*/) {
  *static_cast<Index*>(total) += Sum::compute({begin, end});
  return 0;
}

Index total_of(const std::vector<Index>& list) { return std::reduce(list.begin(), list.end()); }

const std::map<std::string, Index (*)(Runtime&)> calls{
    {"run", [](Runtime& runtime) { return runtime.run(Sum{}, items); }},
    {"fingerprint",
     [](Runtime& runtime) { return runtime.run(WithFingerprint{}, items, {.min_size = 2}); }},
    {"unsized",
     [](Runtime& runtime) { return runtime.run(Unsized{}, Unsized::Range{0, items.end}); }},
    {"reduce",
     [](Runtime& runtime) {
       return runtime.reduce(items, Index{0}, Cube{}, {}, {.fingerprint = "cubes"});
     }},
    {"search", [](Runtime& runtime) { return runtime.search(Tree{}, Index{0}); }},
    {"tally", [](Runtime& runtime) { return runtime.run(Tally{}, items)[0]; }},
    {"submit", [](Runtime& runtime) { return runtime.submit(Sum{}, items).get(); }},
    {"array",
     [](Runtime& runtime) {
       return runtime.run(ReadsArray{runtime.array<Index>(items.end)}, items);
     }},
    {"gpu-reduction",
     [](Runtime& runtime) { return runtime.run(rivno::gpu::Reduction{Index{0}, Cube{}}, items); }},
    {"gpu-image",
     [](Runtime& runtime) { return total_of(runtime.run(rivno::gpu::Image{Cube{}}, items)); }},
    {"gpu-tally",
     [](Runtime& runtime) { return runtime.run(rivno::gpu::tally<Index>(1, Score{}), items)[0]; }},
    {"map",
     [](Runtime& runtime) {
       Index sum = 0;
       runtime.map(items, Cube{}, [&](Index, Index row) { sum += row; });
       return sum;
     }},
    {"outcomes", [](Runtime& runtime) {
       Index sum = 0;
       runtime.map(items, Flaky{},
                   [&](Index, const rivno::Outcome<Index>& row) { sum += row.value.value_or(0); });
       return sum;
     }}};

template <class Call>
void call_twice(double seconds, const Call& call) {
  const Index first = call();
  item_seconds = seconds;
  const Index second = call();
  Index all = computed;
  int rank = 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::cout << first << ' ' << second << ' ' << all << '\n';
}

void run(int argc, char** argv) {
  const std::string kind = argv[1];
  const double seconds = argc > 2 ? std::strtod(argv[2], nullptr) : 0;
  if (kind != "c") {
    Runtime runtime(argc, argv);
    return call_twice(seconds, [&] { return calls.at(kind)(runtime); });
  }
  rivno_runtime* runtime = nullptr;
  if (rivno_create(MPI_COMM_WORLD, &argc, argv, &runtime) != 0)
    throw std::runtime_error(rivno_message());
  const std::unique_ptr<rivno_runtime, int (*)(rivno_runtime*)> owner(runtime, rivno_destroy);
  call_twice(seconds, [&] {
    rivno_reduction loop{};
    loop.name = "cubes";
    loop.end = items.end;
    loop.body = add_cubes;
    loop.type = RIVNO_INT64;
    loop.op = RIVNO_SUM;
    Index total = 0;
    if (rivno_reduce(runtime, &loop, &total, 1) != 0) throw std::runtime_error(rivno_message());
    return total;
  });
}

}  // namespace released

int main(int argc, char** argv) try {
  released::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
