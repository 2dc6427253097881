// A worker's access to the data of its pieces: it orders their buffers, pins those of its current
// piece, and sends that piece's output to the owners.
#pragma once

#include "job_transfers.hpp"

namespace rivno::detail {

class PieceData final : public WorkerData {
 public:
  PieceData(const Work& work, JobTransfers& transfers)
      : work_(work),
        transfers_(transfers),
        host_views_(transfers.host_views()),
        cache_(transfers.service().cache) {}
  PieceData(const PieceData&) = delete;
  PieceData& operator=(const PieceData&) = delete;
  /// Output that was not flushed is lost, which happens only when the job has stopped.
  ~PieceData() override { unpin(); }

  [[nodiscard]] double most_bytes() const override {
    return static_cast<double>(cache_.most_bytes());
  }
  DataCost weigh(const Piece& piece) override;
  LinkModel link_of(const Piece& piece) override;
  std::shared_ptr<const BufferSet> order(const Piece& piece, DataCost cost) override;
  bool have_arrived(std::span<const BufferId> ids) override { return cache_.have_arrived(ids); }
  void expect(std::span<const std::pair<BufferId, double>> times, int worker) override {
    cache_.expect(times, worker);
  }
  [[nodiscard]] bool has_fetch_by(double when) const override { return cache_.has_fetch_by(when); }

  bool turn_to(const Piece& piece) override;
  double byte_seconds() override;
  bool is_ready() override;
  std::span<const Binding> bind() override;
  /// The output waits a little, to travel with the next pieces'.
  void note_output(double now) override;
  void withhold(std::vector<PartialResult>& partials) override;
  void release() override;

 private:
  struct Buffers : BufferSet {
    /// Null where it has none that covers the need.
    [[nodiscard]] Buffer* find(const Need& need) const;

    std::vector<SharedBuffer> list;
  };
  struct Output {
    Buffer* buffer;
    Box<2> box;
  };

  [[nodiscard]] bool takes_buffer(const Need& need) const {
    return !is_local(need) && !host_views_.find(need);
  }
  /// Valid until the next call.
  std::span<const Need> needs_of(const Piece& piece);
  void flush();
  void unpin();

  const Work& work_;
  JobTransfers& transfers_;
  HostViews& host_views_;
  BufferCache& cache_;
  std::vector<Need> listed_;

  // Of the worker's current piece.
  std::shared_ptr<const Buffers> buffer_set_;
  bool pinned_ = false;
  bool arrived_ = false;
  std::vector<Need> needs_;
  /// For each need; null where it takes no buffer.
  std::vector<Buffer*> buffers_;
  std::vector<Binding> bindings_;
  std::vector<Output> outputs_;
  std::uint64_t output_bytes_ = 0;
  double output_since_ = 0;
};

}  // namespace rivno::detail
