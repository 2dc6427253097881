// A problem over a range of items whose results record how they were merged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <rivno/detail/piece.hpp>
#include <stdexcept>
#include <vector>

#include "balancer/core/random.hpp"
#include "balancer/core/snapshot.hpp"

namespace rivno::detail {

struct Items {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Trace {
  Items items;
  std::uint64_t count = 0;
  /// A hash of the merge tree.
  std::uint64_t shape = 0;
};

class ModelProblem final : public Problem {
 public:
  enum class Cuts : std::uint8_t { halves, lopsided, many_ways, comb };

  ModelProblem(Cuts cuts, bool has_size, MergeMode merge_mode, std::uint64_t bytes = 0)
      : Problem({.sized = has_size, .item_bytes = bytes}), cuts_(cuts) {
    mode = merge_mode;
    // A reproducible job fixes its leaves.
    leaf_size = mode == MergeMode::reproducible ? 3 : 0;
  }

  [[nodiscard]] Piece piece(Items items) const {
    return {Opaque::of(items), {}, sized ? items.end - items.begin : 1};
  }

  static Opaque compute(const Piece& piece) {
    const auto items = piece.value.as<Items>();
    return Opaque::of(Trace{items, items.end - items.begin, scramble(items.begin + 1)});
  }

  /// The result by plain recursion over the whole split tree.
  [[nodiscard]] Opaque solve(Piece whole) const {
    std::vector<Piece> parts;
    if (!split(whole, parts)) return compute(whole);
    Opaque result;
    for (; !parts.empty(); parts.pop_back()) {
      result = merge(solve(std::move(parts.back())), std::move(result));
    }
    return result;
  }

 private:
  void divide(const Piece& whole, std::vector<Piece>& parts) const override {
    auto [begin, end] = whole.value.as<Items>();
    if (end - begin < 2) return;
    Random random(begin * 1000003 + end);
    for (int cuts = cuts_ == Cuts::many_ways ? 1 + random.below(5) : 1; cuts > 0 && end - begin > 1;
         --cuts) {
      const std::uint64_t anywhere = 1 + random.next() % (end - begin - 1);
      const std::uint64_t left = cuts_ == Cuts::halves ? (end - begin) / 2
                                 : cuts_ == Cuts::comb ? end - begin - 1
                                                       : anywhere;
      parts.push_back(piece({begin, begin + left}));
      begin += left;
    }
    parts.push_back(piece({begin, end}));
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    const auto a = left.as<Trace>();
    const auto b = right.as<Trace>();
    if (mode != MergeMode::commutative && a.items.end != b.items.begin) {
      throw std::logic_error("merged results that are not neighbours, left to right");
    }
    return Opaque::of(
        Trace{{a.items.begin, b.items.end}, a.count + b.count, scramble(3 * a.shape + b.shape)});
  }

  Cuts cuts_;
};

class ModelSerializer final : public Serializer {
 public:
  /// A result starts with its items.
  static Piece unpack(const PackedPiece& piece) {
    Trace trace;
    std::memcpy(static_cast<void*>(&trace), piece.value.data(), piece.value.size());
    return {piece.done ? Opaque::of(trace) : Opaque::of(trace.items),
            piece.path,
            piece.size,
            piece.right_order,
            piece.leaf || piece.done,
            nullptr,
            piece.priority,
            piece.done};
  }

 private:
  [[nodiscard]] Bytes pack(const Opaque& value, bool is_result) const override {
    const std::span<const std::byte> bytes = is_result
                                                 ? std::as_bytes(std::span(&value.as<Trace>(), 1))
                                                 : std::as_bytes(std::span(&value.as<Items>(), 1));
    return {bytes.begin(), bytes.end()};
  }
};

}  // namespace rivno::detail
