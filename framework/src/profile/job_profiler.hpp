// Profiles one job on one rank, under `--stats`, `--report` or `--trace`.
#pragma once

#include <vector>

#include "base/clock.hpp"
#include "profiler.hpp"
#include "scheduler/hooks.hpp"

namespace rivno::detail {

/// Each worker writes only its own part, with no lock. Times are `now_seconds`.
class JobProfiler final : public JobHook {
 public:
  JobProfiler(Profiler& profiler, const std::string& name)
      : profiler_(profiler), name_(hash_of_name(name)) {}

  void before_start(Job& job, InitialWork& initial) override;
  void on_slice(int worker, const SliceEvent& slice) override;
  void on_data_wait(int worker, double began, double ended) override;
  void on_steal(int worker, int victim) override;
  void on_send(Message& message) override;
  void on_receive(const Message& message) override;
  /// The record also gets all that the rank's profiler has.
  void on_close(RankRecord& record) override;
  void on_change(JobProtocol& protocol) override { protocol_ = &protocol; }
  void on_end() override;

  /// On rank 0, where the job failed: the ranks' records, as far as they were gathered.
  std::vector<RankRecord> records_of_failure;

 private:
  struct alignas(64) Part {
    std::vector<Cost> costs;
    std::vector<LongPiece> longest;
    Track track;
    Arrows steals;
  };

  [[nodiscard]] double clock() const { return profiler_.since_origin(now_seconds()); }

  Profiler& profiler_;
  const JobShape* shape_ = nullptr;
  JobProtocol* protocol_ = nullptr;
  std::uint64_t name_;
  /// All ranks' pieces are of one split tree, and have sizes.
  bool has_costs_ = false;
  double began_ = now_seconds();
  std::vector<Part> parts_;
  std::mutex loans_mutex_;
  std::map<int, std::uint64_t> loans_;
};

}  // namespace rivno::detail
