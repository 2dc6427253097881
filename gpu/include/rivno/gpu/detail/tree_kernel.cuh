// Searches a tree on a whole GPU. Each warp goes depth first through a stack of its own, making 32
// nodes a step whichever parents they have. Between rounds, warps fill a pool from the bottoms of
// their stacks, and a warp that runs out takes from the pool. Filling and taking never overlap.
// A step shares out children among the lanes. Where each lane can have a family, they dive instead.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <rivno/gpu/detail/warp_stack.cuh>

namespace rivno::detail {

inline constexpr unsigned search_threads = 512;
inline constexpr unsigned search_warps = search_threads / warp_threads;

/// The shared memory that a launch needs for dives. It is 0, and warps only step, where the windows
/// and the final merge might not fit in the 64 KiB that every GPU has.
template <class Node, class R>
inline constexpr std::size_t window_bytes =
    sizeof(Node) <= 24 && alignof(Node) <= 8 && sizeof(R) <= 128
        ? search_warps * Window<Node>::families * sizeof(Siblings<Node>)
        : 0;

/// What the host and the device both see of a search, between launches.
struct SearchState {
  /// The pool is a ring, and these count round and round it.
  unsigned long long head = 0;
  unsigned long long tail = 0;
  // Of the last launch.
  unsigned long long nodes = 0;
  unsigned long long families_in_stacks = 0;
  // For the device alone.
  std::array<unsigned, 2> hungry_warps{};
  unsigned time_is_up = 0;
};

template <class Node>
struct SearchField {
  SearchState* state;
  Siblings<Node>* stacks;
  StackEnds* ends;
  Siblings<Node>* pool;
  /// A power of two.
  std::uint64_t pool_size;
  /// The host will take from the pool, so each warp leaves its largest subtrees there.
  bool is_wanted;
};

/// `R{}` is not an identity, so a sum may be absent.
template <class R>
struct MaybeSum {
  template <class T>
  __device__ void add(const T& tree, const R& more) {
    value = present ? merge_values(tree, value, more) : more;
    present = true;
  }

  R value{};
  bool present = false;
};

/// One warp's access to the pool. Every warp holds the same view of it between rounds.
template <class Node>
class PoolView {
 public:
  __device__ explicit PoolView(const SearchField<Node>& field, unsigned warps)
      : field_(field),
        warps_(warps),
        hungry_(warps),
        head_(field.state->head),
        tail_(field.state->tail) {}

  [[nodiscard]] __device__ std::uint64_t size() const { return tail_ - head_; }
  [[nodiscard]] __device__ bool all_done() const { return hungry_ == warps_ && size() == 0; }
  [[nodiscard]] __device__ bool many_are_hungry() const { return 16 * hungry_ > warps_; }
  /// The host must enlarge it before the next round can overflow it.
  [[nodiscard]] __device__ bool is_nearly_full() const {
    return size() + std::uint64_t{warps_} * most_given > field_.pool_size;
  }

  /// During a round. Calls `take(first, count)` for some of its families. False if it has none.
  template <class Take>
  __device__ bool draw(const Take& take) const {
    if (size() == 0) return false;
    const std::uint64_t count = std::clamp<std::uint64_t>(size() / warps_, 1, warp_threads);
    const std::uint64_t first = advance(field_.state->head, count);
    if (first >= tail_) return false;
    take(first, unsigned(std::min<std::uint64_t>(count, tail_ - first)));
    return true;
  }

  /// Once all warps have ended the round.
  __device__ void replenish(WarpStack<Node>& stack, unsigned hungry, bool is_last_round) {
    hungry_ = hungry;
    // Warps that found it empty have pushed the head past the tail.
    head_ = std::min<std::uint64_t>(field_.state->head, tail_);
    unsigned count = stack.size() > stack_families - most_given ? most_given : 0;
    if (is_last_round && field_.is_wanted) {
      count =
          std::max(count, many_are_hungry() ? (stack.size() + 1) / 2 : std::min(stack.size(), 1U));
    } else if (count == 0 && stack.size() > 1 && size() < warps_) {
      count = std::min(stack.size() / 2, (2 * warps_ - unsigned(size())) / (warps_ - hungry));
    }
    count = std::min(count, unsigned{most_given});
    if (count > 0) {
      stack.give(field_.pool, field_.pool_size, advance(field_.state->tail, count), count);
    } else if (size() < warps_ && stack.is_one_wide_family()) {
      stack.give_half_of_family(
          field_.pool[advance(field_.state->tail, 1) & (field_.pool_size - 1)]);
    }
  }

  /// For one thread, beside `replenish`, which reads the same from the head before and after.
  __device__ void mend_head() const { field_.state->head = head_; }
  /// Once all warps have replenished it.
  __device__ void look() { tail_ = field_.state->tail; }

  static constexpr unsigned most_given = 128;

 private:
  /// Once for the warp. It returns the place before.
  __device__ static std::uint64_t advance(unsigned long long& place, std::uint64_t count) {
    const unsigned long long before = lane_index() == 0 ? atomicAdd(&place, count) : 0;
    return __shfl_sync(all_lanes, before, 0);
  }

  const SearchField<Node>& field_;
  unsigned warps_;
  unsigned hungry_;
  std::uint64_t head_;
  std::uint64_t tail_;
};

template <class T, class Node, class R>
__global__ void __launch_bounds__(search_threads)
    search_tree(const T tree, const SearchField<Node> field, MaybeSum<R>* block_sums) {
  // A launch takes about 3 ms, and a round 10 to 300 microseconds: short while warps starve.
  constexpr long long launch_cycles = 5 << 20;
  constexpr unsigned least_round_cycles = 16 << 10;
  constexpr unsigned most_round_cycles = 512 << 10;

  const auto grid = cooperative_groups::this_grid();
  const bool leads = grid.thread_rank() == 0;
  const unsigned warp_in_block = same_in_warp(threadIdx.x / warp_threads);
  const unsigned warp = blockIdx.x * search_warps + warp_in_block;
  const long long began = clock64();
  SearchState& state = *field.state;
  WarpStack<Node> stack(field.stacks + std::size_t{warp} * stack_families, field.ends[warp]);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): dynamic shared memory has no other form.
  extern __shared__ uint4 windows[];
  Siblings<Node>* const window =
      reinterpret_cast<Siblings<Node>*>(windows) + warp_in_block * Window<Node>::families;
  PoolView<Node> pool(field, gridDim.x * search_warps);
  MaybeSum<R> sum;
  unsigned long long nodes = 0;
  const auto visit = [&](const Node& node) { sum.add(tree, tree.value(node)); };
  // For a lane whose sum is present.
  const auto visit_again = [&](const Node& node) {
    sum.value = merge_values(tree, sum.value, R(tree.value(node)));
  };
  const auto take = [&](std::uint64_t first, unsigned count) {
    nodes += stack.take(tree, visit, field.pool, field.pool_size, first, count);
  };
  grid.sync();

  for (unsigned round = 0, round_cycles = least_round_cycles;; ++round) {
    const auto round_began = static_cast<unsigned>(clock());
    const auto time_is_up = [&] {
      return __any_sync(all_lanes, static_cast<unsigned>(clock()) - round_began > round_cycles);
    };
    while (stack.has_room()) {
      if (stack.size() == 0) {
        if (!pool.draw(take)) break;
        if (stack.size() == 0) continue;
      }
      if (window_bytes<Node, R> > 0 && stack.can_dive() && __all_sync(all_lanes, sum.present)) {
        nodes += stack.dive(tree, visit_again, Window<Node>(window), time_is_up);
      } else {
        nodes += stack.step(tree, visit);
      }
      if (time_is_up()) break;
    }
    const int hungry = __syncthreads_count(lane_index() == 0 && stack.size() == 0);
    if (threadIdx.x == 0 && hungry > 0) atomicAdd(&state.hungry_warps[round % 2], hungry);
    if (leads) state.time_is_up = clock64() - began > launch_cycles;
    grid.sync();

    const bool is_last = state.time_is_up != 0;
    pool.replenish(stack, state.hungry_warps[round % 2], is_last);
    if (leads) {
      pool.mend_head();
      state.hungry_warps[1 - round % 2] = 0;
    }
    grid.sync();

    pool.look();
    if (is_last || pool.all_done() || pool.is_nearly_full()) break;
    round_cycles = pool.many_are_hungry() ? std::max(round_cycles / 2, +least_round_cycles)
                                          : std::min(round_cycles * 2, +most_round_cycles);
  }

  if (lane_index() == 0) {
    field.ends[warp] = stack.ends();
    if (nodes > 0) atomicAdd(&state.nodes, nodes);
    if (stack.size() > 0) atomicAdd(&state.families_in_stacks, stack.size());
  }
  using Block = cub::BlockReduce<MaybeSum<R>, search_threads>;
  __shared__ typename Block::TempStorage storage;
  sum = Block(storage).Reduce(sum, [&](MaybeSum<R> left, const MaybeSum<R>& right) {
    if (right.present) left.add(tree, right.value);
    return left;
  });
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}

}  // namespace rivno::detail
