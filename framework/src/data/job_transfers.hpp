// One job's data on this rank: the buffers that it orders, and its output on the way to the owners.
#pragma once

#include <deque>
#include <mutex>
#include <rivno/detail/work.hpp>
#include <set>

#include "host_views.hpp"
#include "scheduler/hooks.hpp"
#include "service.hpp"

namespace rivno::detail {

class JobTransfers final : public JobHook {
 public:
  JobTransfers(DataService& service, Work& work, JobId job)
      : service_(service), work_(work), host_views_(job) {
    totals_->job = job;
  }

  void before_start(Job& job, InitialWork& initial) override;
  std::unique_ptr<WorkerData> open_data() override;
  void on_connect() override;
  /// It serves all of the rank's jobs, and calls MPI.
  bool on_poll(JobProtocol& protocol, double now, bool is_oldest) override;
  [[nodiscard]] bool is_transferring() const override;
  void on_close(RankRecord& record) override;
  void on_end() override;

  // For any worker.
  [[nodiscard]] DataService& service() const { return service_; }
  HostViews& host_views() { return host_views_; }
  /// The farthest that any of it must go.
  [[nodiscard]] int link_of(const Need& need) const;
  /// Input may get a buffer that was ordered already, if that is at most `spare_bytes` larger.
  SharedBuffer order(const Need& need, std::uint64_t spare_bytes);
  /// Starts `box` of a pinned buffer on its way to its owners.
  void write_back(const Buffer& buffer, const Box<2>& box);
  /// Takes the partial results if any output is on its way, so that the job cannot end before it is
  /// in place.
  void withhold(std::vector<PartialResult>& partials);

 private:
  struct Withheld {
    /// The write-backs that had begun.
    std::uint64_t after;
    std::vector<PartialResult> partials;
  };

  void check_own(const Source& array) const;
  /// The results that were withheld, and whose output is now in place.
  std::vector<PartialResult> take_written();
  /// Once the job has stopped: frees its output, since an older job may need the memory before this
  /// one can close.
  void give_up();

  DataService& service_;
  Work& work_;
  HostViews host_views_;
  std::shared_ptr<TransferTotals> totals_ = std::make_shared<TransferTotals>();
  std::mutex orders_mutex_;
  std::deque<std::weak_ptr<Buffer>> recent_input_;

  std::mutex mutex_;
  std::uint64_t write_backs_ = 0;
  std::set<std::uint64_t> unconfirmed_;
  std::deque<Withheld> withheld_;
  std::vector<WriteBack> unoffered_;
};

}  // namespace rivno::detail
