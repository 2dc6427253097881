// The job that follows a run whose workers keep tallies.
#pragma once

#include <rivno/detail/rank_work.hpp>
#include <vector>

#include "scheduler/job.hpp"

namespace rivno::detail {

/// Merges the workers' accumulators: first on each rank, then up a tree of ranks.
class TallySum final : public RankWork<Nothing> {
 public:
  TallySum(const Work& tallied, std::vector<WorkerRecord>& workers)
      : tallied_(tallied), workers_(workers) {}

  Piece root() override {
    for (WorkerRecord& worker : workers_) {
      if (worker.tally_error) std::rethrow_exception(worker.tally_error);
      mine = merge(std::move(mine), std::move(worker.tally));
    }
    return RankWork::root();
  }
  void save_result(Writer& writer, const Opaque& result) const override {
    tallied_.save_result(writer, result);
  }
  Opaque load_result(Reader& reader) const override { return tallied_.load_result(reader); }
  [[nodiscard]] bool has_own_load() const override { return tallied_.has_own_load(); }

 private:
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    return tallied_.merge(std::move(left), std::move(right));
  }

  const Work& tallied_;
  std::vector<WorkerRecord>& workers_;
};

}  // namespace rivno::detail
