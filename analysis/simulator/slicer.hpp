// The worker's progress through its stack. It models the runtime's class of the same name.
#pragma once

#include <memory>
#include <optional>

#include "balancer/core/fold.hpp"
#include "job_channel.hpp"

namespace simulator {

struct JobContext {
  const RankContext& setting;
  Pool& pool;
  JobChannel& channel;
  /// When the worker's present step ends.
  double& clock;
};

class Slicer {
 public:
  explicit Slicer(const JobContext& context);
  virtual ~Slicer() = default;

  /// Starts the next slice. False when the stack is empty, or the slicer is blocked.
  virtual bool begin() = 0;
  /// Goes on with the slice, now that its operator has returned. False when none is under way.
  virtual bool proceed() = 0;
  /// The stack has new work.
  virtual void restart() = 0;
  /// The pieces that thieves cannot see take at least this long.
  [[nodiscard]] virtual double private_seconds() const { return 0; }
  /// The stack has pieces whose data it may ask for at any time.
  [[nodiscard]] virtual bool may_fetch() const { return false; }
  /// It holds a piece whose data had not come at the last `begin`.
  [[nodiscard]] virtual bool is_blocked() const { return false; }
  /// For a blocked slicer: whether that is still so.
  virtual bool is_waiting() { return false; }

  /// The worker has spent time on something else since the last slice.
  void resume() { lap_began_ = context_.clock; }

  [[nodiscard]] const balancer::RankRecord& record() const { return record_; }

 protected:
  std::optional<balancer::Piece> next_piece();
  /// Hands over the result of what the worker has finished between these cuts.
  void settle(const std::pair<balancer::Cut, balancer::Cut>& cuts);
  /// Replaces `piece` with its first part, and leaves the others in `other_parts()`.
  bool split_off_first(balancer::Piece& piece);
  void add_result(const balancer::Piece& piece);
  void count_items(std::uint64_t items) { record_.items += items; }
  void count_pieces(std::uint64_t pieces);
  /// Moves the clock on by what the operators just called take, for these items.
  void pay(std::int64_t first_item = 0, std::int64_t items = 1);
  void poll_if_due();
  void poll();
  double lap() { return context_.clock - std::exchange(lap_began_, context_.clock); }

  [[nodiscard]] const JobContext& context() const { return context_; }
  [[nodiscard]] double lap_began() const { return lap_began_; }
  std::span<balancer::Piece> other_parts() { return std::span(parts_).subspan(1); }

 private:
  JobContext context_;
  balancer::Fold fold_;
  balancer::CutMaker cuts_;
  std::vector<balancer::Piece> parts_;
  balancer::RankRecord record_;
  double lap_began_ = 0;
};

std::unique_ptr<Slicer> slicer_by_size(const JobContext& context);
std::unique_ptr<Slicer> slicer_with_data(const JobContext& context, BufferCache& cache);
std::unique_ptr<Slicer> slicer_by_steps(const JobContext& context);

}  // namespace simulator
