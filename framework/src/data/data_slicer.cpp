// Slices of pieces that need data. It orders the data of the pieces ahead, which stay in the stack
// where thieves can reach them.
#include <rivno/error.hpp>

#include "balancer/policy/prefetcher.hpp"
#include "pin.hpp"
#include "scheduler/size_slicer.hpp"

namespace rivno::detail {
namespace {

class DataSlicer final : public SizeSlicer, private PrefetchSource {
 public:
  DataSlicer(const JobContext& context, int worker, WorkerDevice device)
      : SizeSlicer(context, worker, std::move(device)),
        transfers_(*context.transfers),
        cache_(transfers_.service().cache),
        packer_(context.work, transfers_, context.shape.workers()),
        pin_(context.work, transfers_),
        prefetcher_(transfers_.service().options.transfer, *this) {}

  bool slice() override {
    const bool was_blocked = is_blocked();
    if (!was_blocked) {
      if (context_.pool.stands_aside(worker_)) {
        give_up();
        return leave_off();
      }
      if (look_ahead()) return step_past();
      held_ = next_piece();
      if (!held_) return leave_off();
      limit_ = next_limit();
      descend(*held_, compute_items());
      const BufferSet* const last = pin_.buffer_set();
      provide_for(*held_);
      if (pin_.buffer_set() != last) note_link(*pin_.buffer_set());
    }
    key_ = context_.channel.worker_event().key();
    const bool ready = pin_.is_ready();
    if (ready && was_blocked) look_ahead();
    if (context_.polls(worker_) && cache_.has_fetch_by(lap_began_)) poll();
    if (ready) compute(*std::exchange(held_, std::nullopt));
    return ready;
  }

  [[nodiscard]] bool is_blocked() const override { return held_.has_value(); }

  void set_behind(bool is_behind) override { prefetcher_.set_behind(is_behind); }

  void record(const Serializer& serializer, Segment& to) const override {
    SizeSlicer::record(serializer, to);
    if (held_ && splitting_ == nullptr) serializer.add_piece(*held_, to);
  }

  bool is_waiting() override {
    if (!held_) return false;
    const EventCount::Key key = context_.channel.worker_event().key();
    if (key == key_) return true;
    if (pin_.is_ready()) return false;
    key_ = key;
    return true;
  }

 private:
  void compute(Piece piece) {
    const std::uint64_t items = piece.size;
    context_.pool.note_transfer_cost(
        worker_, {prefetcher_.pace().item_seconds(), pin_.buffer_set()->own_item_bytes,
                  std::max(static_cast<double>(items), 1.0)});
    executor().bind(pin_.bind());
    prefetcher_.pace().record(items, take_on(std::move(piece), limit_));
    // It may not have been computed.
    if (!context_.channel.stopping()) pin_.note_output(lap_began_);
  }

  // A part of a piece may need what its whole did not.
  void provide_for(Piece& piece) {
    if (pin_.turn_to(piece)) return;
    piece.buffer_set.reset();
    while (!pack(piece)) go_left(piece);
    if (!pin_.turn_to(piece)) throw Error("needs gave two different answers for one piece");
  }

  bool look_ahead() {
    return prefetcher_.look(held_ ? &*held_ : nullptr, pin_.buffer_set(), now_seconds());
  }

  void scan(const std::function<WorkStack::Step(Piece&)>& visit) override {
    context_.pool.scan(worker_, visit);
  }
  bool pack(Piece& piece) override { return packer_.pack(piece, compute_items()); }
  [[nodiscard]] std::span<const BufferId> buffers_of(const Piece& piece) const override {
    return buffer_set_of(piece)->ids;
  }
  bool have_arrived(std::span<const BufferId> ids) override { return cache_.have_arrived(ids); }
  void expect(std::span<const std::pair<BufferId, double>> times) override {
    cache_.expect(times, worker_);
  }

  void note_link(const BufferSet& buffer_set) {
    if (buffer_set.buffers.empty()) return;
    const int link = buffer_set.buffers.front()->transfer.link;
    if (link == DataService::file_link) return;
    const LinkModel model = cache_.model(link);
    if (model.is_measured()) context_.pool.note_link(model.byte_seconds());
  }

  bool step_past() {
    if (const auto finished = context_.pool.postpone(worker_)) settle(*finished);
    return true;
  }

  bool leave_off() {
    pin_.release();
    return false;
  }

  void withhold(std::vector<PartialResult>& partials) override {
    pin_.flush();
    transfers_.withhold(partials);
  }

  [[nodiscard]] std::uint64_t compute_items() const {
    return context_.work.leaf_size > 0 ? context_.work.leaf_size : limit_;
  }

  JobTransfers& transfers_;
  BufferCache& cache_;
  Packer packer_;
  Pin pin_;
  Prefetcher prefetcher_;
  std::optional<Piece> held_;
  std::uint64_t limit_ = 1;
  EventCount::Key key_ = 0;
};

}  // namespace

std::unique_ptr<Slicer> slicer_with_data(const JobContext& context, int worker,
                                         WorkerDevice device) {
  return std::make_unique<DataSlicer>(context, worker, std::move(device));
}

}  // namespace rivno::detail
