// One warp's stack in a tree search. All of its threads make every call together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <rivno/detail/members.hpp>

namespace rivno::detail {

inline constexpr unsigned warp_threads = 32;
inline constexpr unsigned all_lanes = 0xffffffff;
/// A power of two, since the stack is a ring that is used at both ends.
inline constexpr unsigned stack_families = 512;

/// The widest that adds no padding, which nvcc would copy byte by byte.
template <class Node>
inline constexpr std::size_t family_alignment =
    std::max(alignof(Node), std::gcd((sizeof(Node) + 3) / 4 * 4 + 8, std::size_t{16}));

/// The children of `parent` that are still to be made. Leaves are never stored.
template <class Node>
struct alignas(family_alignment<Node>) Siblings {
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

/// A bit for each lane before this one.
__device__ inline unsigned lanes_before() {
  unsigned lanes = 0;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes));
  return lanes;
}

/// For a value that all lanes share. Once the compiler knows that, it need not allow for lanes
/// that branch apart on it.
__device__ inline unsigned same_in_warp(unsigned value) { return __shfl_sync(all_lanes, value, 0); }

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

/// The top of a warp's stack during a dive, in shared memory. All lanes push or pop at once.
template <class Node>
class Window {
 public:
  static constexpr unsigned families = 120;
  /// With no more than this, each lane can push.
  static constexpr unsigned most_held = families - warp_threads;

  __device__ explicit Window(Siblings<Node>* slots)
      : bottom_(same_in_warp(static_cast<unsigned>(__cvta_generic_to_shared(slots)))),
        top_(bottom_) {}

  [[nodiscard]] __device__ unsigned size() const { return (top_ - bottom_) / slot_bytes; }
  [[nodiscard]] __device__ const Siblings<Node>& operator[](unsigned place) const {
    return at(bottom_, place);
  }

  __device__ void push_if(bool pushes, const Siblings<Node>& family) {
    const unsigned pushing = __ballot_sync(all_lanes, pushes);
    __syncwarp();
    if (pushes) at(top_, __popc(pushing & lanes_before())) = family;
    top_ += slot_bytes * __popc(pushing);
    __syncwarp();
  }

  /// False, with nothing popped, if it holds too few, or would be left with over `most_held`.
  __device__ bool pop_if(bool pops, Siblings<Node>& family) {
    const unsigned popping = __ballot_sync(all_lanes, pops);
    const unsigned top = top_ - slot_bytes * __popc(popping);
    // Below the bottom, the difference wraps round.
    if (top - bottom_ > slot_bytes * most_held) return false;
    if (pops) family = at(top, __popc(popping & lanes_before()));
    top_ = top;
    return true;
  }

 private:
  static constexpr unsigned slot_bytes = sizeof(Siblings<Node>);

  __device__ static Siblings<Node>& at(unsigned address, unsigned slots_on) {
    return *static_cast<Siblings<Node>*>(__cvta_shared_to_generic(address + slot_bytes * slots_on));
  }

  // Addresses in shared memory. The compiler would work a pointer out anew at each use.
  unsigned bottom_;
  unsigned top_;
};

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
      born.parent = tree.child(family.parent, index);
      born.end = tree.child_count(born.parent);
      visit(born.parent);
    }
    __syncwarp();

    if (takes_part && end_lane > warp_threads) looked_at.next += warp_threads - first_lane;
    ends_.top -= __popc(__ballot_sync(all_lanes, takes_part && end_lane <= warp_threads));
    // The deepest family's children go on top, which keeps the stack short.
    push_unfinished(born);
    return made;
  }

  /// Whether it has a family for each lane, and room for a full window.
  [[nodiscard]] __device__ bool can_dive() const {
    return size() >= warp_threads && size() + Window<Node>::families <= stack_families;
  }

  /// Each lane takes a family and goes depth first from it, which costs far less for each node than
  /// `step`. It pushes the siblings that it leaves behind, and pops when it has none. That ends
  /// when the window is empty or full, or the time is up. It returns the number of nodes.
  template <class T, class Visit, class TimeIsUp>
  __device__ unsigned dive(const T& tree, const Visit& visit, Window<Node> window,
                           const TimeIsUp& time_is_up) {
    const unsigned lane = lane_index();
    Siblings<Node> family = at(ends_.top - 1 - lane);
    const unsigned spare = std::min(size() - warp_threads, +warp_threads);
    ends_.top -= warp_threads + spare;
    window.push_if(lane < spare, at(ends_.top + lane));

    constexpr unsigned steps_between_clocks = 4;
    unsigned steps = 0;
#pragma unroll 1
    do {
      const Node node = tree.child(family.parent, family.next++);
      const std::uint32_t children = tree.child_count(node);
      visit(node);
      ++steps;
      const bool is_last = family.next == family.end;
      window.push_if(children > 0 && !is_last, family);
      if (children > 0) family = {node, 0, children};
      if (!window.pop_if(children == 0 && is_last, family)) break;
    } while (steps % steps_between_clocks != 0 || !time_is_up());

    const unsigned held = window.size();
#pragma unroll 1
    for (unsigned i = lane; i < held; i += warp_threads) at(ends_.top + i) = window[i];
    ends_.top += held;
    push_unfinished(family);
    return steps * warp_threads;
  }

  /// Pushes at most 32 families from a ring. It visits the nodes that the host has sent, and
  /// returns their number.
  template <class T, class Visit>
  __device__ unsigned take(const T& tree, const Visit& visit, const Siblings<Node>* ring,
                           std::uint64_t ring_size, std::uint64_t first, unsigned count) {
    Siblings<Node> family{{}, 0, 0};
    if (lane_index() < count) family = ring[(first + lane_index()) & (ring_size - 1)];
    const bool is_new = family.next == family.itself;
    if (is_new) {
      family.next = 0;
      family.end = tree.child_count(family.parent);
      visit(family.parent);
    }
    push_unfinished(family);
    return __popc(__ballot_sync(all_lanes, is_new));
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
  /// Pushes each lane's family, if it has children left. The first lane's goes on top.
  __device__ void push_unfinished(const Siblings<Node>& family) {
    const bool pushes = family.next != family.end;
    const unsigned pushing = __ballot_sync(all_lanes, pushes);
    if (pushes) at(ends_.top + __popc(pushing >> lane_index()) - 1) = family;
    ends_.top += __popc(pushing);
    __syncwarp();
  }

  [[nodiscard]] __device__ Siblings<Node>& at(unsigned place) const {
    return slots_[place % stack_families];
  }

  Siblings<Node>* slots_;
  StackEnds ends_;
};

}  // namespace rivno::detail
