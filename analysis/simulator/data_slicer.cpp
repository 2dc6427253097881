// Slices of pieces that need data. It models the runtime's slicer of the same name, with its packer
// and its claim, for input that is only read.
#include <fmt/core.h>

#include "balancer/policy/prefetcher.hpp"
#include "size_slicer.hpp"

namespace simulator {
namespace {

class DataSlicer final : public SizeSlicer, private balancer::PrefetchSource {
 public:
  DataSlicer(const JobContext& its_context, BufferCache& cache)
      : SizeSlicer(its_context),
        setting_(its_context.setting),
        cache_(cache),
        scheduler_(cache.scheduler()),
        prefetcher_(setting_.scenario.data.transfer, *this) {}

  bool begin() override {
    const bool was_blocked = is_blocked();
    if (!was_blocked) {
      if (look_ahead()) return step_past();
      held_ = next_piece();
      if (!held_) return leave_off();
      limit_ = next_limit(*held_);
      descend(*held_, compute_items());
      while (!held_->buffer_set && !pack(*held_)) go_left(*held_);
      if (held_->buffer_set != current_) turn_to(*held_);
    }
    const bool ready = !is_waiting();
    if (ready && was_blocked) look_ahead();
    if (cache_.has_fetch_by(context().clock)) poll();
    if (ready) compute(*std::exchange(held_, std::nullopt));
    return ready;
  }

  void restart() override {
    SizeSlicer::restart();
    may_fetch_ = false;
    scan([this](const balancer::Piece& piece) {
      may_fetch_ |= weigh(piece).remote_bytes > 0;
      return balancer::WorkStack::Step::next;
    });
  }

  [[nodiscard]] bool may_fetch() const override { return may_fetch_; }
  [[nodiscard]] bool is_blocked() const override { return held_.has_value(); }

  // A part that is at hand does not wait for the rest of its buffer set.
  bool is_waiting() override {
    if (arrived_ || weigh(*held_).remote_bytes == 0) return false;
    pinned_ = pinned_ || scheduler_.pin(current_->ids);
    cache_.advance(context().clock);
    arrived_ = pinned_ && have_arrived(current_->ids);
    return !arrived_;
  }

 private:
  void compute(const balancer::Piece& piece) {
    context().pool.note_transfer_cost(
        {prefetcher_.pace().item_seconds(), current_->own_item_bytes, double(piece.size)});
    take_on(piece);
  }

  void learn(std::uint64_t items, double seconds) override {
    SizeSlicer::learn(items, seconds);
    prefetcher_.pace().record(items, seconds);
  }

  void turn_to(const balancer::Piece& piece) {
    release();
    current_ = std::static_pointer_cast<const BufferSet>(piece.buffer_set);
    const balancer::LinkModel& link = scheduler_.model(current_->link);
    if (!current_->ids.empty() && link.is_measured()) context().pool.note_link(link.byte_seconds());
  }

  void release() {
    arrived_ = false;
    if (std::exchange(pinned_, false)) scheduler_.unpin(current_->ids);
    current_.reset();
    cache_.advance(context().clock);
  }

  bool leave_off() {
    release();
    return false;
  }

  bool step_past() {
    balancer::WorkStack& stack = context().pool.stack();
    if (stack.is_open()) settle(stack.open_pieces() > 0 ? *stack.close_finished() : stack.close());
    stack.postpone();
    return true;
  }

  bool look_ahead() {
    return prefetcher_.look(held_ ? &*held_ : nullptr, current_.get(), context().clock);
  }

  bool pack(balancer::Piece& piece) override {
    const balancer::DataCost whole = weigh(piece);
    balancer::BufferSetLimits limits{double(cache_.most_bytes()), 1, compute_items()};
    if (!is_buffer_set(piece.size, whole, limits) && setting_.workload.split(piece, halves_)) {
      if (setting_.scenario.grain.rule == rivno::Grain::Rule::automatic) {
        limits.least_bytes = amortised_bytes(scheduler_.model(cache_.link_of(piece)));
      }
      if (should_halve(piece.size, whole, weigh(halves_[0]), weigh(halves_[1]), limits)) {
        return false;
      }
    }
    if (whole.buffer_bytes > limits.most_bytes) {
      throw FailedRun(
          fmt::format("the piece of items {} to {} cannot be split, and needs {:.0f} bytes of "
                      "buffers on rank {}; "
                      "--transfer-memory={} leaves {} for them",
                      first_item_of(piece), end_item_of(piece) - 1, whole.buffer_bytes,
                      setting_.rank, setting_.scenario.data.memory_bytes, cache_.most_bytes()));
    }
    piece.buffer_set = cache_.order(piece);
    return true;
  }

  void scan(const std::function<balancer::WorkStack::Step(balancer::Piece&)>& visit) override {
    context().pool.stack().scan(visit);
  }
  [[nodiscard]] std::span<const balancer::BufferId> buffers_of(
      const balancer::Piece& piece) const override {
    return static_cast<const BufferSet*>(piece.buffer_set.get())->ids;
  }
  bool have_arrived(std::span<const balancer::BufferId> ids) override {
    return scheduler_.has_arrived(ids.front());
  }
  void expect(std::span<const std::pair<balancer::BufferId, double>> times) override {
    for (const auto& [id, when] : times) scheduler_.expect(id, when, 0);
    cache_.advance(context().clock);
  }

  [[nodiscard]] balancer::DataCost weigh(const balancer::Piece& piece) const {
    const std::uint64_t bytes = setting_.input->bytes(piece);
    const std::uint64_t remote = bytes - setting_.input->bytes_on(setting_.rank, piece);
    return {remote > 0 ? double(bytes) : 0, double(remote)};
  }

  [[nodiscard]] std::uint64_t compute_items() const {
    return setting_.workload.leaf_size > 0 ? setting_.workload.leaf_size : limit_;
  }

  const RankContext& setting_;
  BufferCache& cache_;
  balancer::TransferScheduler& scheduler_;
  balancer::Prefetcher prefetcher_;
  std::optional<balancer::Piece> held_;
  std::vector<balancer::Piece> halves_;
  std::uint64_t limit_ = 1;
  /// The buffer set of the piece that the worker is at.
  std::shared_ptr<const BufferSet> current_;
  bool pinned_ = false;
  bool arrived_ = false;
  bool may_fetch_ = false;
};

}  // namespace

std::unique_ptr<Slicer> slicer_with_data(const JobContext& context, BufferCache& cache) {
  return std::make_unique<DataSlicer>(context, cache);
}

}  // namespace simulator
