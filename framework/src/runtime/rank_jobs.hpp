// The small jobs with no pieces that come before or after a run.
#pragma once

#include <rivno/detail/rank_work.hpp>
#include <vector>

#include "scheduler/worker_job.hpp"

namespace rivno::detail {

/// Lists a value from each rank.
template <class T>
class AllGather : public RankWork<std::vector<T>> {
 public:
  explicit AllGather(const T& value) { this->mine = Opaque::of(std::vector<T>(1, value)); }

 private:
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    auto& all = left.as<std::vector<T>>();
    for (T& value : right.as<std::vector<T>>()) all.push_back(std::move(value));
    return left;
  }
};

/// Stands in for work that this rank could not make, and so fails the job on all.
class FailedJob final : public RankWork<Nothing> {
 public:
  explicit FailedJob(Failure failure) : failure_(std::move(failure)) {}

  Piece root() override { throw Failure(failure_); }

 private:
  [[nodiscard]] Opaque combine(Opaque left, Opaque /*right*/) const override { return left; }

  Failure failure_;
};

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

 private:
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    return tallied_.merge(std::move(left), std::move(right));
  }

  const Work& tallied_;
  std::vector<WorkerRecord>& workers_;
};

}  // namespace rivno::detail
