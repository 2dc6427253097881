// One warp's stack in a tree search. All of its threads make every call together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <rivno/detail/members.hpp>

namespace rivno::detail {

inline constexpr unsigned warp_threads = 32;
inline constexpr unsigned all_lanes = 0xffffffff;
/// A power of two, since the stack is a ring that is used at both ends.
inline constexpr unsigned stack_families = 512;

/// The children of `parent` that are still to be made. Leaves are never stored.
template <class Node>
struct alignas(16) alignas(Node) Siblings {
  /// Stands for `parent` itself, which the host has sent and nobody has valued.
  static constexpr std::uint32_t itself = 0xffffffff;

  Node parent;
  std::uint32_t next = itself;
  std::uint32_t end = 0;
};

struct StackEnds {
  unsigned bottom = 0;
  unsigned top = 0;
};

__device__ inline unsigned lane_index() { return threadIdx.x % warp_threads; }

__device__ inline unsigned sum_up_to_lane(unsigned value) {
  for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
    const unsigned before = __shfl_up_sync(all_lanes, value, distance);
    if (lane_index() >= distance) value += before;
  }
  return value;
}

__device__ inline unsigned bits_of_all_lanes(unsigned bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(all_lanes, bits);
#else
  for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
    bits |= __shfl_xor_sync(all_lanes, bits, static_cast<int>(distance));
  }
  return bits;
#endif
}

template <class T, class R>
__device__ R merge_values(const T& tree, const R& left, const R& right) {
  if constexpr (Merges<T, R>) {
    return tree.merge(left, right);
  } else {
    return left + right;
  }
}

template <class Node>
class WarpStack {
 public:
  __device__ WarpStack(Siblings<Node>* slots, StackEnds ends) : slots_(slots), ends_(ends) {}

  [[nodiscard]] __device__ StackEnds ends() const { return ends_; }
  [[nodiscard]] __device__ unsigned size() const { return ends_.top - ends_.bottom; }
  [[nodiscard]] __device__ bool has_room() const { return size() + warp_threads <= stack_families; }

  /// Makes and visits the next 32 children of the topmost families, or all that there are, and
  /// returns their number.
  template <class T, class Visit>
  __device__ unsigned step(const T& tree, const Visit& visit) {
    // Lane i looks at family i from the top, and finds which lanes will make its children.
    const unsigned lane = lane_index();
    Siblings<Node>& looked_at = at(ends_.top - 1 - lane);
    const unsigned left =
        lane < size() ? std::min(looked_at.end - looked_at.next, warp_threads + 1) : 0;
    const unsigned end_lane = sum_up_to_lane(left);
    const unsigned first_lane = end_lane - left;
    const bool takes_part = left > 0 && first_lane < warp_threads;
    const unsigned starts = bits_of_all_lanes(takes_part ? 1U << first_lane : 0);
    const unsigned made =
        std::min(__shfl_sync(all_lanes, end_lane, warp_threads - 1), +warp_threads);

    Siblings<Node> born{{}, 0, 0};
    if (lane < made) {
      const unsigned starts_so_far = starts << (warp_threads - 1 - lane);
      const Siblings<Node> family = at(ends_.top - __popc(starts_so_far));
      const std::uint32_t index = family.next + __clz(static_cast<int>(starts_so_far));
      born.parent = index == family.itself ? family.parent : tree.child(family.parent, index);
      born.end = tree.child_count(born.parent);
      visit(born.parent);
    }
    __syncwarp();

    if (takes_part && end_lane > warp_threads) looked_at.next += warp_threads - first_lane;
    ends_.top -= __popc(__ballot_sync(all_lanes, takes_part && end_lane <= warp_threads));
    // The deepest family's children go on top, which keeps the stack short.
    const unsigned parents = __ballot_sync(all_lanes, born.end > 0);
    if (born.end > 0) at(ends_.top + __popc(parents >> lane) - 1) = born;
    ends_.top += __popc(parents);
    __syncwarp();
    return made;
  }

  /// Pushes at most 32 families from a ring.
  __device__ void take(const Siblings<Node>* ring, std::uint64_t ring_size, std::uint64_t first,
                       unsigned count) {
    if (lane_index() < count)
      at(ends_.top + lane_index()) = ring[(first + lane_index()) & (ring_size - 1)];
    ends_.top += count;
    __syncwarp();
  }

  /// Moves the bottom families, whose subtrees tend to be the largest, to a ring.
  __device__ void give(Siblings<Node>* ring, std::uint64_t ring_size, std::uint64_t first,
                       unsigned count) {
    for (unsigned i = lane_index(); i < count; i += warp_threads) {
      ring[(first + i) & (ring_size - 1)] = at(ends_.bottom + i);
    }
    ends_.bottom += count;
    __syncwarp();
  }

  /// Whether all that it holds is one family, large enough for two warps.
  [[nodiscard]] __device__ bool is_one_wide_family() const {
    return size() == 1 && at(ends_.bottom).end - at(ends_.bottom).next > 2 * warp_threads;
  }

  __device__ void give_half_of_family(Siblings<Node>& place) {
    __syncwarp();
    if (lane_index() == 0) {
      Siblings<Node>& family = at(ends_.bottom);
      place = family;
      family.end = place.next = family.next + (family.end - family.next) / 2;
    }
    __syncwarp();
  }

 private:
  [[nodiscard]] __device__ Siblings<Node>& at(unsigned place) const {
    return slots_[place % stack_families];
  }

  Siblings<Node>* slots_;
  StackEnds ends_;
};

}  // namespace rivno::detail
