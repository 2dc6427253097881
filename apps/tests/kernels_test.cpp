// Each tuned kernel gives the portable kernel's answers. One that this processor lacks is skipped.
#include <gmock/gmock.h>

#include <cmath>

#include "integrate/functions.hpp"
#include "mandelbrot/pixels.hpp"
#include "uts/vector_tree.hpp"

namespace {

class Tuned : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      kernel = &kernels::choose(GetParam());
    } catch (const std::invalid_argument& error) {
      GTEST_SKIP() << error.what();
    }
  }

  template <class F>
  void expect_the_midpoint_sums(std::int64_t steps) const {
    const integrate::Midpoint<F> item{(F::to - F::from) / static_cast<double>(steps), kernel};
    for (std::int64_t count = 0; count <= 35; ++count) {
      for (const std::int64_t first : {std::int64_t{0}, steps / 3, steps - count}) {
        double sum = 0;
        double magnitude = 0;
        for (std::int64_t i = first; i < first + count; ++i) {
          sum += item(i);
          magnitude += std::abs(item(i));
        }
        ASSERT_NEAR(item.compute({first, first + count}), sum, 1e-14 * magnitude)
            << "integrand " << F::number << ", " << count << " points from " << first;
      }
    }
  }

  const kernels::Kernel* kernel = nullptr;
};

TEST_P(Tuned, EachPixelGetsItsIterationsInPiecesOfAnyLength) {
  constexpr std::uint32_t untouched = 0xdeadbeef;
  for (const mandelbrot::EscapeTime escape :
       {mandelbrot::EscapeTime{1, 9}, {3, 1}, {7, 3}, {61, 202}, {1'000'000, 500}}) {
    const std::int64_t pixels = escape.size * escape.size;
    // In the largest picture, a range on the set's edge whose pixel numbers need over 32 bits.
    std::int64_t first = escape.size < 100 ? 0 : pixels / 2 + 899'000;
    for (std::int64_t length = 0; first < pixels && length < 90; first += length++) {
      const rivno::Interval piece{first, std::min(first + length, pixels)};
      std::vector<std::uint32_t> expected(piece.size() + 40, untouched);
      std::vector<std::uint32_t> found = expected;
      kernels::portable.escape_times(escape, piece, expected.data());
      for (std::int64_t pixel = first; pixel < piece.end; ++pixel) {
        ASSERT_EQ(expected[pixel - first], escape(pixel));
      }
      kernel->escape_times(escape, piece, found.data());
      ASSERT_EQ(found, expected) << "size " << escape.size << ", from pixel " << first;
    }
  }
}

TEST_P(Tuned, MidpointSumsOfAnyLengthDifferOnlyByRounding) {
  for (const std::int64_t steps : {std::int64_t{101}, std::int64_t{1} << 52}) {
    expect_the_midpoint_sums<integrate::Pi>(steps);
    expect_the_midpoint_sums<integrate::Sine>(steps);
    expect_the_midpoint_sums<integrate::Root>(steps);
    expect_the_midpoint_sums<integrate::Chirp>(steps);
  }
}

uts::Counts count_in_batches(const uts::VectorTree& tree, std::size_t most) {
  std::vector<uts::Node> stack{tree.root()};
  rivno::Children<uts::Node> out(stack);
  uts::Counts counts;
  while (!stack.empty()) {
    const auto first = stack.end() - static_cast<std::ptrdiff_t>(std::min(most, stack.size()));
    const std::vector<uts::Node> batch(first, stack.end());
    stack.erase(first, stack.end());
    counts = uts::Tree::merge(counts, tree.visit_batch(batch, out));
  }
  return counts;
}

uts::Counts count_singly(const uts::Tree& tree, const uts::Node& node) {
  std::vector<uts::Node> children;
  rivno::Children<uts::Node> out(children);
  tree.children(node, out);
  uts::Counts counts = uts::Tree::value(node);
  for (const uts::Node& child : children) {
    counts = uts::Tree::merge(counts, count_singly(tree, child));
  }
  return counts;
}

TEST_P(Tuned, TreesHaveTheSameNodesInBatchesOfAnySize) {
  // A lone root, roots that just fit a ChildBatch and just do not, and nodes that need many.
  for (const uts::Parameters& parameters : {uts::Parameters{"binomial", "fixed", 0, 1, 0, 0, 1},
                                            {"binomial", "fixed", 256, 1, 0.1, 7, 2},
                                            {"binomial", "fixed", 257, 1, 0.008, 100, 3},
                                            {"geometric", "fixed", 60, 2, 0, 0, 19},
                                            {"hybrid", "linear", 6, 6, 0.2, 4, 1}}) {
    const uts::VectorTree tree(parameters, *kernel);
    const uts::Counts expected = count_singly(tree, tree.root());
    for (const std::size_t most : {1, 3, 32}) {
      EXPECT_EQ(count_in_batches(tree, most), expected) << "b " << parameters.b << ", " << most;
    }
  }
  EXPECT_EQ(count_in_batches({uts::official_trees().at("T3"), *kernel}, 32),
            (uts::Counts{4'112'897, 3'599'034, 1572}));
}

INSTANTIATE_TEST_SUITE_P(Kernels, Tuned, testing::Values("sse2", "avx2", "avx512"),
                         [](const auto& set) { return set.param; });

TEST(Kernels, OneThatTheProcessorLacksIsRefusedWithThoseItHas) {
  EXPECT_THAT([] { kernels::choose("avx2", {&kernels::portable}); },
              testing::ThrowsMessage<std::invalid_argument>(
                  "--kernel cannot be 'avx2' on this processor; allowed: auto, portable"));
}

}  // namespace
