// One job's data on this rank: the buffers that it orders, and its output on the way home.
#pragma once

#include <deque>
#include <mutex>
#include <rivno/detail/work.hpp>
#include <set>

#include "balancer/core/cut.hpp"
#include "service.hpp"

namespace rivno::detail {

class JobTransfers {
 public:
  explicit JobTransfers(DataService& service) : service_(service) {}

  /// Before the job starts: ranks that named different arrays would lose or mix items.
  void stamp_arrays(Work& work, const Piece& root) const;

  // For the exchange, one thread at a time.
  void open(JobId job);
  /// Serves all of the rank's jobs, and calls MPI. True if anything came.
  bool poll(double now);
  /// The partial results that were withheld, and whose output is now in place.
  std::vector<PartialResult> take_written();
  [[nodiscard]] bool is_transferring() const;
  /// Once the job has stopped: frees its output, since an older job may need the memory before this
  /// one can close.
  void give_up();
  /// Once the workers have stopped.
  void close();

  // For any worker.
  [[nodiscard]] DataService& service() const { return service_; }
  /// The farthest that any of it must go.
  [[nodiscard]] int link_of(const Need& need) const;
  /// Input may get a buffer that was ordered already, if that is at most `spare_bytes` larger.
  SharedBuffer order(const Need& need, std::uint64_t spare_bytes);
  /// Starts `box` of a pinned buffer on its way to its owners.
  void write_back(const Buffer& buffer, const Box<2>& box);
  /// Takes the partial results if any output is on its way, so that the job cannot end before it is
  /// in place.
  void withhold(std::vector<PartialResult>& partials);

  [[nodiscard]] const TransferTotals& account() const { return *account_; }

 private:
  struct Withheld {
    /// The write-backs that had begun.
    std::uint64_t after;
    std::vector<PartialResult> partials;
  };

  void check_own(const Source& array) const;

  DataService& service_;
  std::shared_ptr<TransferTotals> account_ = std::make_shared<TransferTotals>();
  std::mutex orders_mutex_;
  std::deque<std::weak_ptr<Buffer>> recent_input_;

  std::mutex mutex_;
  std::uint64_t write_backs_ = 0;
  std::set<std::uint64_t> unconfirmed_;
  std::deque<Withheld> withheld_;
  std::vector<WriteBack> unoffered_;
};

}  // namespace rivno::detail
