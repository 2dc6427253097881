// One job's unfinished work on this rank: a stack for each worker, an inbox and rank 0's reserve.
// It decides who lends what, inside the rank and to other ranks.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>

#include "balancer/core/adaptive_mutex.hpp"
#include "balancer/core/work_stack.hpp"
#include "balancer/core/worker_array.hpp"
#include "balancer/partition/distribution.hpp"
#include "balancer/policy/lending.hpp"
#include "job_shape.hpp"
#include "throughput_table.hpp"

namespace rivno::detail {

/// Safe for all threads. A worker passes its own index.
class Pool {
 public:
  /// The runtime, the simulator or a test.
  class Host {
   public:
    virtual ~Host() = default;
    [[nodiscard]] virtual double now() const = 0;
    /// An idle worker may find work now.
    virtual void wake_workers() {}
    /// Of a streamed root: what its consumer has had, and how much may wait for it.
    [[nodiscard]] virtual Flow flow() const { return {}; }
    /// Of a streamed root: how many items come before the piece.
    [[nodiscard]] virtual std::uint64_t place_in_stream(const Piece& /*piece*/) const { return 0; }
  };

  Pool(const Problem& its_problem, const JobShape& its_shape, Host& host);

  const Problem& problem;
  const JobShape& shape;

  void seed(Assignment& assignment);

  /// For the cuts that a worker makes outside its stack.
  [[nodiscard]] CutMaker spare_cut_maker(int worker) const;

  struct Next {
    std::optional<Piece> piece;
    /// With no piece: the cuts of a range that the worker has just finished, if it has.
    std::optional<Cuts> closed;
    std::uint64_t left_order = 0;
    std::uint64_t items_left = 0;
  };
  Next pop(int worker);
  /// Appends further pieces of the open range while they fit, and returns their items.
  std::uint64_t pop_more(int worker, std::uint64_t most_items, std::size_t most_taken,
                         std::vector<Piece>& pieces);
  void push(int worker, std::span<Piece> parts, std::uint64_t held_right_order);

  /// Between pieces: the cuts of the finished part of the open range, which goes on without it.
  std::optional<Cuts> close_finished(int worker);

  /// Whether the worker is too slow for what is left on this rank, or is held back, and should
  /// leave the work to others.
  [[nodiscard]] bool stands_aside(int worker) const;
  /// Between pieces: leaves the worker's stack to the others, and gives the cuts of what it
  /// finished.
  std::optional<Cuts> surrender(int worker);
  /// The same, but the stack goes to the caller, in `rest`.
  std::optional<Cuts> withdraw(int worker, Loan& rest);
  /// Between pieces: moves the next one to the back of the stack, and gives the cuts of what the
  /// worker finished.
  std::optional<Cuts> postpone(int worker);
  /// No thief can reach the worker's stack meanwhile.
  void scan(int worker, const std::function<WorkStack::Step(Piece&)>& visit);
  /// How many of those belong to the open range.
  std::size_t open_pieces(int worker);
  /// Appends all its work. `owners_part` adds what a worker has of its open range.
  void record(const Serializer& serializer, std::vector<Segment>& segments,
              const std::function<void(int, Segment&)>& owners_part);
  /// The part of `items`, in the worker's stack, that it will have time for.
  [[nodiscard]] std::uint64_t fair_items(int worker, std::uint64_t items) const;
  ThroughputTable& throughput() { return throughput_; }

  /// Changes whenever a worker or another rank wants work.
  [[nodiscard]] const std::atomic<std::uint32_t>& demand() const { return demand_; }

  /// Finds work on this rank for a worker whose stack is empty. If there is none, the worker counts
  /// as idle until it does find some. It sets `lender` where the work is another worker's.
  bool refill(int worker, int* lender = nullptr);
  /// Whether `refill` is worth a try.
  [[nodiscard]] bool has_work_for(int worker) const;

  /// What a worker's last piece took, and when it began the present one.
  void note_pace(int worker, double item_seconds, double now);
  /// In a job with data: what a thief would save and pay for the items of a worker's stack.
  struct TransferCost {
    /// 0 while it is unknown.
    double item_seconds = 0;
    /// What this rank holds of an item's data.
    double item_bytes = 0;
    /// In the piece that is about to start.
    double piece_items = 1;
  };
  void note_transfer_cost(int worker, TransferCost cost);
  void note_link(double byte_seconds) { byte_seconds_ = byte_seconds; }
  void note_done(int worker, std::uint64_t items);
  [[nodiscard]] std::uint64_t items_done(int worker) const { return slots_[worker].items_done; }
  [[nodiscard]] std::uint64_t items_done() const;
  [[nodiscard]] std::uint64_t items_of(int worker) const { return slots_[worker].items_left; }

  /// Every worker is busy, though perhaps in another job, so even a last piece is better lent.
  void set_busy_elsewhere(bool busy) {
    if (busy_elsewhere_ != busy) busy_elsewhere_ = busy;
  }

  [[nodiscard]] bool all_idle() const { return working_ == 0; }
  [[nodiscard]] bool has_idle_worker() const { return idle_ > 0; }
  // For the protocol.
  [[nodiscard]] Speed speed() const;
  /// A worker is idle, and there is nothing on this rank for it.
  [[nodiscard]] bool hungry() const { return idle_ > 0 && !has_work(); }
  [[nodiscard]] bool has_spare() const;
  /// How long this rank's work will last at the latest pace. Infinite where that cannot be told.
  [[nodiscard]] double backlog_seconds() const;
  /// How long the stack that a thief would rob takes its worker, or 0 unless `is_worth_comparing`.
  [[nodiscard]] double seconds_to_compare() const;
  /// For a thief on another rank. Empty when there is nothing to spare. It may split.
  Loan lend(Speed thief);
  void accept(Loan loan);
  /// Of a stream whose rows have grown: all that waits on this rank, but for the reserve. Until
  /// `expect_small_rows`, this rank then steals nothing that other ranks were handed before.
  Loan recall();
  void expect_small_rows() { has_large_rows_ = false; }
  /// On rank 0: items of a stream that a worker has given back, to be handed out again in order.
  void take_back(Loan loan);

 private:
  enum class State : std::uint8_t { searching, working, idle, held_back };

  struct Slot {
    Slot(const Problem& problem, CutMaker cuts) : stack(problem, cuts) {}

    /// 0 with nothing to spare, else about the logarithm of what there is. It has a cache line to
    /// itself and changes seldom, since idle workers watch it.
    alignas(64) std::atomic<int> stealable_load = 0;

    alignas(64) AdaptiveMutex mutex;
    WorkStack stack;
    /// Null but for a share whose pieces nobody has made yet. Whoever comes first takes all of it.
    const Share* share = nullptr;
    Cuts share_cuts;
    State state = State::searching;
    std::atomic<std::uint64_t> items_left = 0;
    std::atomic<std::uint64_t> items_done = 0;
    std::atomic<double> item_seconds = std::numeric_limits<double>::infinity();
    std::atomic<double> piece_began = 0;
    std::atomic<double> cost_seconds = 0;
    std::atomic<double> cost_bytes = 0;
    std::atomic<double> piece_items = 1;
    /// The most of this rank's own data that the stack's items have needed.
    std::atomic<double> most_held_bytes = 0;
  };

  void publish(Slot& slot);
  /// Under the slot's lock.
  Loan claim_share(Slot& slot);
  bool start_own_share(Slot& slot);
  void set_state(Slot& slot, State state);
  [[nodiscard]] double share_for(Speed thief) const;
  [[nodiscard]] bool is_better_kept_from(Speed thief) const;
  Loan take_share(Slot& slot, double share, Reach reach);
  Loan take_from_worker(int lender, double share, Reach reach);
  Loan take_from_reserve(double share);
  /// Under the reserve's lock, while it is empty.
  void refill_reserve();
  [[nodiscard]] bool has_work() const;
  [[nodiscard]] double items_left() const;
  [[nodiscard]] double stream_allowance() const;
  [[nodiscard]] bool reserve_is_open() const;
  [[nodiscard]] bool all_busy() const { return busy_elsewhere_ || (idle_ == 0 && working_ > 0); }
  [[nodiscard]] bool inbox_is_open() const;
  [[nodiscard]] double seconds_saved_an_item(const Slot& slot) const;
  [[nodiscard]] bool pays_to_lend(const Slot& slot) const;
  [[nodiscard]] bool pays_to_share(const Slot& slot) const;
  [[nodiscard]] int most_loaded(Reach reach) const;

  Host& host_;
  ThroughputTable throughput_;
  double began_;
  WorkerArray<Slot> slots_;
  Slot inbox_;
  Slot reserve_;
  /// Of a stream: the reserve holds consecutive items, and any after a gap wait here, by their
  /// place. The reserve's lock guards it.
  std::map<std::uint64_t, Loan> later_reserve_;
  std::vector<Share> shares_;
  std::function<std::vector<Piece>(const Share&)> pieces_of_;
  std::atomic<std::size_t> inbox_pieces_ = 0;
  std::atomic<std::uint64_t> handed_out_ = 0;
  std::atomic<double> byte_seconds_ = 0;
  std::atomic<bool> busy_elsewhere_ = false;
  std::atomic<bool> has_large_rows_ = false;
  alignas(64) std::atomic<int> idle_ = 0;
  std::atomic<int> working_ = 0;
  alignas(64) mutable std::atomic<std::uint32_t> demand_ = 0;
};

}  // namespace rivno::detail
