// Messages past what MPI can count in an `int`. Each rank needs over 4 GiB, so these run on
// request.
#include "mpi/communicator.hpp"
#include "support.hpp"

namespace {

constexpr std::size_t over_2_gib = (std::size_t{1} << 31) + 12'345;

// Its period is prime, so a part that lands in the wrong place shows.
template <class Text>
Text long_pattern() {
  Text text(over_2_gib, {});
  for (std::size_t i = 0; i < text.size(); ++i) text[i] = typename Text::value_type(i % 251);
  return text;
}

template <class Text>
bool is_long_pattern(const Text& text) {
  std::size_t right = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    right += text[i] == typename Text::value_type(i % 251);
  }
  return text.size() == over_2_gib && right == over_2_gib;
}

// Rank 1 makes it, so it travels up to rank 0 and down again.
TEST(Large, AResultArrivesWhole) {
  struct OnRank1 {
    static std::string compute(rivno::Interval /*piece*/, rivno::Context& context) {
      return context.rank() == 1 ? long_pattern<std::string>() : "";
    }
    static std::string merge(const std::string& /*left*/, std::string right) { return right; }
  };
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none, .threads = 1});
  EXPECT_TRUE(is_long_pattern(runtime.run(OnRank1{}, rivno::Interval{0, 2})));
}

TEST(Large, ABroadcastArrivesWhole) {
  using rivno::detail::Bytes;
  const auto comm = rivno::detail::Communicator::duplicate(MPI_COMM_WORLD);
  Bytes bytes = comm.rank() == 0 ? long_pattern<Bytes>() : Bytes{};
  comm.broadcast(bytes);
  EXPECT_TRUE(is_long_pattern(bytes));
}

TEST(Large, APiecesDataArrivesWhole) {
  struct Reading {
    rivno::Array<char> from;

    void needs(rivno::Interval /*piece*/, rivno::Needs& needs) const {
      needs.reads(from, rivno::Interval{0, from.size()});
    }
    bool compute(rivno::Interval /*piece*/, rivno::Context& context) const {
      const auto view = context.reads(from);
      return context.rank() == 0 && is_long_pattern(std::span(view.data(), view.size()));
    }
    static bool merge(bool left, bool right) { return left && right; }
  };
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1, .transfer_memory = 2 * over_2_gib});
  const Reading task{runtime.array<char>(over_2_gib, {.ranks = {1}})};
  for (const auto block : task.from.blocks()) {
    std::ranges::copy(long_pattern<std::string>(), block.begin());
  }
  EXPECT_TRUE(runtime.run(task, rivno::Interval{0, 1}, {.idle_ranks = {1}}));
}

}  // namespace
