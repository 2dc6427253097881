// The host's side of a tree search on a GPU. Open nodes stay on the device from launch to launch,
// and come back only for a thief or a snapshot.
#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <rivno/detail/tree_traits.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/detail/tree_kernel.cuh>
#include <rivno/gpu/table.hpp>
#include <vector>

namespace rivno::detail {

template <class T, class Node>
class SearchExecutor final : public Executor {
  using R = TreeResult<T, Node>;
  using Family = Siblings<Node>;
  static_assert(std::is_trivially_copyable_v<Node> && std::is_trivially_copyable_v<R>,
                "rivno: a tree with child_count runs on GPUs, so its nodes and values must be "
                "trivially copyable.");

 public:
  SearchExecutor(const T& tree, const Work& /*work*/, gpu::Stream& stream)
      : calls_{tree}, stream_(stream) {}

  static const void* kernel() { return reinterpret_cast<const void*>(&search_tree<T, Node, R>); }

  void compute(std::span<const Piece> /*batch*/, std::vector<Opaque>& /*results*/) override {
    throw std::logic_error("this executor only explores");
  }

  Opaque explore(Piece piece, Frontier& frontier) override {
    std::vector<Piece> pieces;
    pieces.push_back(std::move(piece));
    frontier.take(pieces);
    guarded("the GPU", [&] {
      if (!tree_) set_up();
      for (upload(pieces); open_families() > 0; upload(pieces)) {
        const ProfileRange range("rivno: search");
        field_.is_wanted = lent_.empty() && frontier.is_wanted();
        launch();
        hand_over(frontier);
        collect();
        if (!frontier.go_on(state_.nodes)) return;
        if (frontier.is_snapshot_due())
          frontier.pause_for_snapshot(take_total(), copy_open_nodes());
        if (open_families() < warps()) frontier.take(pieces);
        if (field_.is_wanted) fetch_for_thieves();
      }
      hand_over(frontier);
    });
    return take_total();
  }

 private:
  /// The blocks' sums follow the state on the device, so that one wait and copy fetches both.
  static constexpr std::size_t sums_offset =
      std::bit_ceil(std::max(sizeof(SearchState), alignof(MaybeSum<R>)));

  [[nodiscard]] std::uint64_t warps() const { return sums_.size() * search_warps; }
  [[nodiscard]] std::uint64_t pooled() const { return state_.tail - state_.head; }
  [[nodiscard]] std::uint64_t open_families() const { return pooled() + state_.families_in_stacks; }
  [[nodiscard]] std::uint64_t most_in_a_round() const {
    return warps() * PoolView<Node>::most_given;
  }
  void add(const R& value) { total_ = total_ ? calls_.merge(*total_, value) : value; }
  Opaque take_total() {
    return total_ ? Opaque::of(*std::exchange(total_, std::nullopt)) : Opaque{};
  }

  void set_up() {
    stream_.begin();
    tree_.emplace(bound_to(stream_, calls_.tree));
    sums_.resize(stream_.resident_blocks(kernel(), search_threads, window_bytes<Node, R>));
    field_.pool_size = std::bit_ceil(2 * most_in_a_round());
    field_.pool = stream_.scratch<Family>(field_.pool_size + warps() * stack_families);
    field_.stacks = field_.pool + field_.pool_size;
    report_.resize(sums_offset + sums_.size() * sizeof(MaybeSum<R>));
    auto* const report = stream_.scratch<std::byte>(report_.size());
    field_.state = reinterpret_cast<SearchState*>(report);
    block_sums_ = reinterpret_cast<MaybeSum<R>*>(report + sums_offset);
    field_.ends = stream_.scratch<StackEnds>(warps());
    cudaMemsetAsync(field_.ends, 0, warps() * sizeof(StackEnds), stream_.handle());
  }

  void upload(std::vector<Piece>& pieces) {
    std::vector<Family> families;
    for (const Piece& piece : pieces) {
      if (piece.leaf) {
        add(calls_.value(piece.value.as<Node>()));
      } else {
        families.push_back({piece.value.as<Node>()});
      }
    }
    pieces.clear();
    while (pooled() + families.size() + most_in_a_round() > field_.pool_size) enlarge_pool();
    in_pool(state_.tail, families,
            [&](Family* place, auto part) { stream_.put<Family>(place, part); });
    state_.tail += families.size();
  }

  // Two copies of a ring are a ring of twice the size with everything in its place.
  void enlarge_pool() {
    constexpr std::size_t most_bytes = std::size_t{4} << 30;
    const std::size_t bytes = field_.pool_size * sizeof(Family);
    if (2 * bytes > most_bytes) {
      throw std::length_error("the tree's open nodes outgrew 4 GiB; it may be endless");
    }
    std::shared_ptr<void> memory = device_memory(2 * bytes);
    auto* const larger = static_cast<Family*>(memory.get());
    for (int half = 0; half < 2; ++half) {
      cudaMemcpyAsync(larger + half * field_.pool_size, field_.pool, bytes,
                      cudaMemcpyDeviceToDevice, stream_.handle());
    }
    stream_.wait();
    larger_pool_ = std::move(memory);
    field_.pool = larger;
    field_.pool_size *= 2;
  }

  void launch() {
    state_ = {state_.head, state_.tail};
    stream_.put<SearchState>(field_.state, {&state_, 1});
    std::array<void*, 3> arguments{&*tree_, &field_, static_cast<void*>(&block_sums_)};
    cudaLaunchCooperativeKernel(kernel(), static_cast<unsigned>(sums_.size()), search_threads,
                                arguments.data(), window_bytes<Node, R>, stream_.handle());
  }

  void collect() {
    stream_.fetch<std::byte>(report_, reinterpret_cast<const std::byte*>(field_.state));
    std::memcpy(&state_, report_.data(), sizeof state_);
    std::memcpy(sums_.data(), &report_[sums_offset], report_.size() - sums_offset);
    for (const MaybeSum<R>& sum : sums_) {
      if (sum.present) add(sum.value);
    }
  }

  // Nothing tells how much a thief needs, so each time they get twice as much, up to what the host
  // can expand during a launch.
  void fetch_for_thieves() {
    constexpr std::uint64_t most_families = 2048;
    lent_at_once_ = std::min(2 * lent_at_once_, most_families);
    lent_.resize(std::min({lent_at_once_, pooled(), open_families() / 2}));
    state_.tail -= lent_.size();
    in_pool(state_.tail, lent_,
            [&](Family* place, auto part) { stream_.fetch<Family>(part, place); });
  }

  void hand_over(Frontier& frontier) {
    std::vector<Piece> pieces = pieces_of(std::exchange(lent_, {}));
    if (!pieces.empty()) frontier.give(pieces);
  }

  [[nodiscard]] std::vector<Piece> pieces_of(const std::vector<Family>& families) const {
    std::vector<Piece> pieces;
    for (const Family& family : families) {
      for (std::uint32_t i = family.next; i != family.end; ++i) {
        pieces.push_back(
            piece_of(i == Family::itself ? family.parent : calls_.child(family.parent, i)));
      }
    }
    return pieces;
  }

  /// Empty where they would take too much of the host's memory.
  std::vector<Piece> copy_open_nodes() {
    constexpr std::uint64_t most_nodes = (std::uint64_t{2} << 30) / (2 * sizeof(Node) + 192);
    if (snapshots_to_skip_ > 0) --snapshots_to_skip_;
    if (snapshots_to_skip_ > 0 || open_families() > most_nodes) return {};
    const std::vector<Family> families = copy_open_families();
    std::uint64_t nodes = 0;
    for (const Family& family : families) nodes += family.end - family.next;
    if (nodes <= most_nodes) return pieces_of(families);
    snapshots_to_skip_ = 100;
    return {};
  }

  std::vector<Family> copy_open_families() {
    std::vector<Family> families(pooled());
    in_pool(state_.head, families,
            [&](Family* place, auto part) { stream_.fetch<Family>(part, place); });
    std::vector<StackEnds> ends(warps());
    stream_.fetch<StackEnds>(ends, field_.ends);
    std::vector<Family> stacks(warps() * stack_families);
    stream_.fetch<Family>(stacks, field_.stacks);
    for (std::size_t warp = 0; warp < ends.size(); ++warp) {
      for (unsigned place = ends[warp].bottom; place != ends[warp].top; ++place)
        families.push_back(stacks[warp * stack_families + place % stack_families]);
    }
    return families;
  }

  /// Calls `copy` for each of the one or two parts in which `families` lie in the ring.
  template <class Copy>
  void in_pool(std::uint64_t first, std::span<Family> families, const Copy& copy) {
    const std::uint64_t start = first % field_.pool_size;
    const std::size_t before_end = std::min(families.size(), field_.pool_size - start);
    if (before_end > 0) copy(field_.pool + start, families.first(before_end));
    if (before_end < families.size()) copy(field_.pool, families.subspan(before_end));
  }

  TreeCalls<T, Node> calls_;
  gpu::Stream& stream_;
  std::optional<T> tree_;
  SearchField<Node> field_{};
  std::shared_ptr<void> larger_pool_;
  MaybeSum<R>* block_sums_ = nullptr;

  std::vector<std::byte> report_;
  SearchState state_;
  std::vector<MaybeSum<R>> sums_;
  std::optional<R> total_;
  std::vector<Family> lent_;
  std::uint64_t lent_at_once_ = 32;
  /// Before the open nodes are counted again.
  int snapshots_to_skip_ = 0;
};

}  // namespace rivno::detail
