// The worker's buffers for its pieces' data, for input that is only read.
#include <fmt/format.h>

#include "worker.hpp"

namespace simulator {
namespace {

class Buffers final : public balancer::WorkerBuffers {
 public:
  Buffers(const RankContext& context, BufferCache& cache, const double& clock)
      : context_(context), cache_(cache), scheduler_(cache.scheduler()), clock_(clock) {}

  [[nodiscard]] double most_bytes() const override { return double(cache_.most_bytes()); }

  balancer::DataCost weigh(const balancer::Piece& piece) override {
    const std::uint64_t bytes = context_.input->bytes(piece);
    const std::uint64_t remote = bytes - context_.input->bytes_on(context_.rank, piece);
    return {remote > 0 ? double(bytes) : 0, double(remote)};
  }

  balancer::LinkModel link_of(const balancer::Piece& piece) override {
    return scheduler_.model(cache_.link_of(piece));
  }

  std::shared_ptr<const balancer::BufferSet> order(const balancer::Piece& piece,
                                                   balancer::DataCost cost) override {
    if (cost.buffer_bytes <= most_bytes()) return cache_.order(piece);
    throw FailedRun(
        fmt::format("the piece of items {} to {} cannot be split, and needs {:.0f} bytes of "
                    "buffers on rank {}; --transfer-memory={} leaves {} for them",
                    first_item_of(piece), end_item_of(piece) - 1, cost.buffer_bytes, context_.rank,
                    context_.scenario.data.memory_bytes, cache_.most_bytes()));
  }

  bool have_arrived(std::span<const balancer::BufferId> ids) override {
    return scheduler_.has_arrived(ids.front());
  }

  void expect(std::span<const std::pair<balancer::BufferId, double>> times, int worker) override {
    for (const auto& [id, when] : times) scheduler_.expect(id, when, worker);
    cache_.advance(clock_);
  }

  [[nodiscard]] bool has_fetch_by(double /*when*/) const override {
    return cache_.has_fetch_by(clock_);
  }

  bool turn_to(const balancer::Piece& piece) override {
    if (piece.buffer_set != current_) release();
    current_ = std::static_pointer_cast<const BufferSet>(piece.buffer_set);
    // A part that is local does not wait for the rest of its buffer set.
    is_local_ = weigh(piece).remote_bytes == 0;
    return current_ != nullptr;
  }

  double byte_seconds() override {
    const balancer::LinkModel& link = scheduler_.model(current_->link);
    return !current_->ids.empty() && link.is_measured() ? link.byte_seconds() : 0;
  }

  bool is_ready() override {
    if (arrived_ || is_local_) return true;
    pinned_ = pinned_ || scheduler_.pin(current_->ids);
    cache_.advance(clock_);
    return arrived_ = pinned_ && have_arrived(current_->ids);
  }

  void release() override {
    arrived_ = false;
    if (std::exchange(pinned_, false)) scheduler_.unpin(current_->ids);
    current_.reset();
    cache_.advance(clock_);
  }

 private:
  const RankContext& context_;
  BufferCache& cache_;
  balancer::TransferScheduler& scheduler_;
  const double& clock_;
  /// That of the piece that the worker is at.
  std::shared_ptr<const BufferSet> current_;
  bool is_local_ = false;
  bool pinned_ = false;
  bool arrived_ = false;
};

}  // namespace

std::unique_ptr<balancer::WorkerBuffers> worker_buffers(const RankContext& context,
                                                        BufferCache& cache, const double& clock) {
  return std::make_unique<Buffers>(context, cache, clock);
}

}  // namespace simulator
