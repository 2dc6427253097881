// Slices of pieces that need data. It orders the data of the pieces ahead, which stay in the stack
// where thieves can reach them.
#pragma once

#include <memory>

#include "balancer/policy/prefetcher.hpp"
#include "size_slicer.hpp"

namespace rivno::detail {

/// A rank's buffers, as one worker sees them.
class WorkerBuffers {
 public:
  virtual ~WorkerBuffers() = default;

  /// All that the rank may hold.
  [[nodiscard]] virtual double most_bytes() const = 0;
  virtual DataCost weigh(const Piece& piece) = 0;
  /// Of the slowest link that the piece's data must cross.
  virtual LinkModel link_of(const Piece& piece) = 0;
  /// Throws where the piece needs more than the rank may hold.
  virtual std::shared_ptr<const BufferSet> order(const Piece& piece, DataCost cost) = 0;
  virtual bool have_arrived(std::span<const BufferId> ids) = 0;
  /// When each buffer will be needed, the earliest first.
  virtual void expect(std::span<const std::pair<BufferId, double>> times, int worker) = 0;
  /// Whether a look for messages at that time would start a transfer.
  [[nodiscard]] virtual bool has_fetch_by(double when) const = 0;

  /// Turns to the next piece. False if it has no buffer set, or one that does not cover it.
  virtual bool turn_to(const Piece& piece) = 0;
  /// What a byte of that piece's data takes to come from other ranks; 0 where that is unknown.
  virtual double byte_seconds() = 0;
  /// Demands its data. True once that is there.
  virtual bool is_ready() = 0;
  /// Lets its buffers go.
  virtual void release() = 0;
};

class DataSlicer final : public SizeSlicer, private PrefetchSource {
 public:
  DataSlicer(Pool& pool, int worker, Host& host, const SliceLimits& limits, WorkerBuffers& buffers,
             Transfer timing)
      : SizeSlicer(pool, worker, host, limits), buffers_(buffers), prefetcher_(timing, *this) {}

  bool next() override;
  void end(double seconds, double merge_seconds) override;
  void record(const Serializer& serializer, std::span<const Piece> held,
              Segment& to) const override;

  /// It holds a piece whose data had not come at the last `next`.
  [[nodiscard]] bool is_blocked() const { return waiting_.has_value(); }
  /// Whether an older job will have the worker back, so that this one should order little ahead.
  void set_behind(bool is_behind) { prefetcher_.set_behind(is_behind); }

 private:
  /// Views are for one call of `compute`, so a slice cannot be several leaves.
  [[nodiscard]] std::uint64_t compute_items() const {
    return pool_.problem.leaf_size > 0 ? pool_.problem.leaf_size : limit_;
  }
  bool take_next_piece();
  bool look_ahead();

  void scan(const std::function<WorkStack::Step(Piece&)>& visit) override {
    pool_.scan(worker_, visit);
  }
  bool pack(Piece& piece) override;
  bool have_arrived(std::span<const BufferId> ids) override { return buffers_.have_arrived(ids); }
  void expect(std::span<const std::pair<BufferId, double>> times) override {
    buffers_.expect(times, worker_);
  }

  WorkerBuffers& buffers_;
  Prefetcher prefetcher_;
  std::optional<Piece> waiting_;
  /// That of the last piece that the worker turned to.
  const BufferSet* in_use_ = nullptr;
  std::vector<Piece> halves_;
};

}  // namespace rivno::detail
