// A rank's buffers for data that it does not hold, and the messages that fill them. It carries out
// the transfer scheduler's orders, as the runtime's buffer cache and data transport do.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "balancer/policy/prefetcher.hpp"
#include "balancer/policy/victims.hpp"
#include "data_message.hpp"
#include "rank_context.hpp"

namespace simulator {

/// It has one buffer, or none where this rank holds all the data.
struct BufferSet : balancer::BufferSet {
  int link = 0;
};

/// Each `clock` is that of the calling thread, and moves on by what the call costs.
class BufferCache {
 public:
  using Send = std::function<void(const DataMessage& message, double now)>;

  /// `addresses` must outlive the cache, which must outlive its buffer sets.
  BufferCache(const RankContext& context, const std::vector<balancer::Address>& addresses,
              Send send);

  /// The cap, less what the runtime keeps for output.
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }
  /// The widest that any of the piece's data must cross.
  [[nodiscard]] int link_of(const balancer::Piece& piece) const;
  /// Its buffer is dropped when the last copy goes.
  std::shared_ptr<const BufferSet> order(const balancer::Piece& piece);

  balancer::TransferScheduler& scheduler() { return scheduler_; }
  /// Takes memory for the transfers that are due. The next poll asks for their data.
  void advance(double now);

  void expect(const DataMessage& message, double arrival) { mailbox_.emplace(arrival, message); }
  /// True if anything came.
  bool poll(double& clock);
  /// A poll before this time finds nothing and sends nothing.
  [[nodiscard]] double next_event() const;
  [[nodiscard]] bool has_fetch_by(double when) const {
    return has_fetch_ || scheduler_.next_due() <= when;
  }
  /// Whether data is on its way to or from this rank, or soon will be.
  [[nodiscard]] bool is_transferring(double now) const;

  void add_to(balancer::RankRecord& record) const;

 private:
  struct Buffer {
    /// The other ranks that hold a part.
    balancer::Holdings parts;
    std::size_t awaited = 0;
    int link = 0;
  };

  /// A rank that this one wants data from.
  struct Holder {
    std::deque<DataMessage> unasked;
    int asked = 0;
    std::uint64_t asked_bytes = 0;
  };

  void ask(Holder& holder, double& clock);
  void handle(const DataMessage& message, double& clock);
  void transmit(const DataMessage& message, double& clock);

  RankContext context_;
  const std::vector<balancer::Address>& addresses_;
  Send send_;
  std::uint64_t most_bytes_;
  balancer::TransferScheduler scheduler_;
  std::unordered_map<balancer::BufferId, Buffer> buffers_;
  std::map<int, Holder> holders_;
  /// A transfer has started since the last poll.
  bool has_fetch_ = false;
  /// By arrival, which may be yet to come.
  std::multimap<double, DataMessage> mailbox_;
  /// In either direction.
  int transfers_ = 0;
  std::uint64_t peak_bytes_ = 0;
  std::uint64_t moved_bytes_ = 0;
};

}  // namespace simulator
