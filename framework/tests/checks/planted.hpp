// Tasks that are right, unless they are asked for a bug by its name.
#pragma once

#include <atomic>
#include <cmath>
#include <rivno/rivno.hpp>
#include <string>
#include <thread>

namespace planted {

using rivno::Interval;

inline std::string bug;

/// It has no `==`, and the order of its table is chance.
struct Summary {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(wave, rough, never, by_digit);
    if (bug != "forgets") archive(last);
  }

  /// Its terms cancel.
  double wave = 0;
  float rough = 0;
  double never = NAN;
  std::unordered_map<int, std::int64_t> by_digit;
  std::int64_t last = 0;
};

struct Summing {
  static constexpr bool commutative = true;

  [[nodiscard]] Summary compute(Interval piece, rivno::Context& context) const {
    static std::atomic<int> calls = 0;
    Summary sum{.by_digit = {}, .last = piece.end - 1};
    for (std::int64_t i = piece.begin; i < piece.end + (bug == "overruns" ? 1 : 0); ++i) {
      sum.wave += (i % 2 == 0 ? 1e6 : -1e6) * std::sin(double(i - i % 2)) + 1e-9;
      sum.rough += 0.1F;
      ++sum.by_digit[int(i % 10)];
      if (bug == "item-77" && i == 77) sum.rough += 5;
    }
    if (bug == "counts-calls") sum.last += ++calls;
    if (bug == "by-rank") sum.last += context.rank();
    return sum;
  }
  static Summary merge(Summary left, const Summary& right) {
    left.wave += right.wave;
    left.rough += right.rough;
    for (const auto& [digit, count] : right.by_digit) left.by_digit[digit] += count;
    if (bug == "forgets") ++left.by_digit[int(right.last % 10)];
    left.last = bug == "takes-right" ? right.last : std::max(left.last, right.last);
    return left;
  }
};

/// Its GPU is made up.
struct Squares {
  static constexpr bool thread_safe = false;

  [[nodiscard]] double compute(Interval piece) const {
    static const std::thread::id first = std::this_thread::get_id();
    if (first != std::this_thread::get_id()) std::abort();
    double sum = 0;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) sum += double(i) * double(i);
    return bug == "means" ? sum / double(piece.size()) : sum;
  }
  static double merge(double left, double right) {
    return bug == "means" ? (left + right) / 2 : left + right;
  }
};

class SquaresExecutor final : public rivno::detail::Executor {
  void compute(std::span<const rivno::detail::Piece> batch,
               std::vector<rivno::detail::Opaque>& results) override {
    double sum = 0;
    for (const rivno::detail::Piece& piece : batch) {
      const auto [begin, end] = piece.value.as<Interval>();
      for (std::int64_t i = end; i-- > begin;) {
        if (bug != "gpu-drops" || i - begin < 2) sum += double(i) * double(i) * (1 + 1e-15);
      }
    }
    // As a real executor may, it gives the whole batch one result.
    results.push_back(rivno::detail::Opaque::of(sum));
    results.resize(results.size() + batch.size() - 1);
  }
};

struct Histogram {
  static constexpr bool commutative = true;
  using Bins = std::vector<std::int64_t>;

  static Bins identity() { return Bins(100); }
  static void accumulate(Interval piece, Bins& bins) {
    if (bug == "clears") bins = identity();
    for (std::int64_t i = piece.begin; i < piece.end; ++i) ++bins[i % 100];
  }
  static Bins merge(Bins left, const Bins& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] += right[i];
    return left;
  }
};

struct Smooth {
  rivno::Array<double> in;
  rivno::Array<double> out;

  void needs(Interval piece, rivno::Needs& needs) const {
    needs.reads(in, piece, bug == "no-shadow" ? 0 : 1);
    if (bug == "adds-to-output") return needs.writes(out, piece);
    needs.updates(out, {piece.begin, piece.end + (bug == "shares" ? 1 : 0)});
  }
  std::int64_t compute(Interval piece, rivno::Context& context) const {
    const auto from = context.reads(in);
    const auto to = bug == "adds-to-output" ? context.writes(out) : context.updates(out);
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      to[i] += from[i - 1] + from[i + 1];
      if (bug == "reads-far") to[i] += from[in.size() - 1 - i];
      if (bug == "local-index") to[i] += double(i - piece.begin);
      if (bug == "item-77" && i == 77) to[i] = 0;
    }
    if (bug == "writes-past") to[piece.end] = 0;
    return piece.end - piece.begin;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

struct Node {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(depth);
    if (bug != "node-forgets") archive(label);
  }

  int depth = 0;
  std::uint32_t label = 1;
};

struct Labels {
  static void children(const Node& node, rivno::Children<Node>& out) {
    static std::atomic<std::uint32_t> calls = 0;
    const std::uint32_t chance = bug == "random-children" ? ++calls : 0;
    for (std::uint32_t i = 0; i < 3 && node.depth < 5; ++i) {
      out.push({node.depth + 1, 3 * node.label + i + chance});
    }
  }
  static std::uint64_t value(const Node& node) {
    return bug == "item-77" && node.label == 100 ? 0 : node.label;
  }
  static std::uint64_t visit_batch(std::span<const Node> nodes, rivno::Children<Node>& out) {
    std::uint64_t sum = 0;
    for (const Node& node : nodes.first(bug == "batch-drops" ? 1 : nodes.size())) {
      children(node, out);
      sum += value(node);
    }
    return sum;
  }
};

/// Many items tie for the best value, and the work done depends on the bound.
struct Peak {
  static constexpr bool commutative = true;
  struct Best {
    std::int64_t value = 0;
    std::int64_t item = -1;
    std::int64_t tried = 0;
  };

  static rivno::Bound bound() { return {0, rivno::Goal::maximum}; }
  static Best compute(Interval piece, rivno::Context& context) {
    Best best;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      if (context.bound() >= double(i % 7 + 2)) continue;
      ++best.tried;
      if (context.improve(i % 7 / 2 + 1)) best = {i % 7 / 2 + 1, i, best.tried};
    }
    return best;
  }
  static Best merge(Best left, Best right) {
    Best best = right.value > left.value && bug != "keeps-left" ? right : left;
    best.tried = left.tried + right.tried;
    return best;
  }
};

}  // namespace planted

template <>
struct rivno::detail::GpuForm<planted::Squares, rivno::Interval> {
  static constexpr bool exists = true;

  static GpuList list(const planted::Squares& /*task*/) {
    return planted::bug.starts_with("gpu") ? GpuList{{"a"}, ""} : GpuList{{}, "none was made up"};
  }
  static GpuOffer open(const planted::Squares& /*task*/, const Work& /*work*/, int /*number*/,
                       Opaque& /*cache*/) {
    GpuOffer offer;
    offer.executors.push_back(std::make_unique<planted::SquaresExecutor>());
    offer.name = "made up";
    offer.width = 4;
    offer.batch_pieces = 16;
    offer.weight = 20;
    return offer;
  }
};
