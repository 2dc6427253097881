// Runs the slices of pieces that have a size, and may need data.
#include <rivno/detail/row_stream.hpp>

#include "balancer/policy/process_work.hpp"
#include "balancer/policy/row_budget.hpp"
#include "scheduler.hpp"
#include "slice_runner.hpp"

namespace rivno::detail {
namespace {

SliceLimits slice_limits(const Job& job, const Gpu* gpu) {
  const JobSpec& spec = job.spec;
  const double weight = job.work.start == Start::own_root ? spec.threads : spec.total_weight;
  const double items_a_thread = static_cast<double>(job.items) / weight;
  if (spec.steal_plan.streamed && uses_processes(job.work))
    return {.grain = ProcessWork::grain_limits, .items_a_thread = items_a_thread};
  if (gpu == nullptr) {
    const bool is_short_with_data = spec.short_run && job.work.has_needs;
    return {.grain = is_short_with_data ? short_data_grain_limits(spec.threads) : cpu_grain_limits,
            .items_a_thread = items_a_thread};
  }
  return {gpu_grain_limits(gpu->offer.width, spec.total_weight <= gpu->offer.weight),
          gpu->offer.batch_pieces, items_a_thread};
}

class SizeRunner final : public SliceRunner {
 public:
  SizeRunner(Job& job, WorkerDevice device)
      : SliceRunner(job, std::move(device)),
        limits_(slice_limits(job, device_.gpu)),
        costs_(job.spec.all_workers) {
    for (JobHook* const hook : job.spec.hooks) {
      if (!data_) data_ = hook->open_data();
    }
    Slicer::Host& host = *this;
    slicer_ = data_ ? &with_data_.emplace(job.pool, device_.worker, host, limits_, *data_,
                                          job.spec.transfer)
                    : &plain_.emplace(job.pool, device_.worker, host, limits_);
    attach(*slicer_);
    if (job.spec.steal_plan.streamed && work_.leaf_size == 0 &&
        (work_.row_stream()->is_in_order() || uses_processes(work_))) {
      rows_.emplace(job.spec.ranks, job.spec.all_workers);
      device_.executor->row_meter = &row_meter_;
    }
  }

  bool slice() override {
    if (data_) asked_at_ = event().key();
    if (!slicer_->next()) return false;
    if (slicer_->batch.empty()) return true;
    if (data_) device_.executor->bind(data_->bind());
    lap_of_splits();
    const Piece& first = slicer_->batch.front();
    SliceEvent event{now(),      0,          slicer_->items(),
                     first.path, first.size, !first.leaf && first.size > 1};
    slicer_->begin();

    double merge_seconds = 0;
    if (work_.leaf_size > 0) {
      compute_leaves();
    } else {
      compute_batch();
      merge_seconds = fold();
      if (rows_) keep_rows_in_budget(event);
    }
    event.seconds = now() - event.began;
    finish(event, work_.heavy_result ? merge_seconds : 0);
    return true;
  }

  void restart() override {
    SliceRunner::restart();
    if (rows_) begin_loan_of_rows();
    const JobSpec& spec = job_.spec;
    const bool is_first = record_.pieces == 0;
    // A GPU may take all in one launch, which cannot be stopped if the items have become costly.
    if (!(is_first || spec.short_run) || (device_.gpu != nullptr && spec.may_be_interrupted))
      return;
    const RunHistory& last = *spec.history;
    const double worst =
        device_.gpu != nullptr ? last.worst_gpu_item_seconds : last.hints.worst_item_seconds;
    GrainControl& grain = slicer_->grain();
    if (worst > 0)
      grain.trust(is_first ? worst : std::max(worst, grain.last_item_seconds()), last.runs);
    if (is_first && spec.short_run) grain.postpone_probes();
  }

  void resume(bool is_behind) override {
    SliceRunner::resume(is_behind);
    if (with_data_) with_data_->set_behind(is_behind);
  }

  [[nodiscard]] bool is_blocked() const override { return with_data_ && with_data_->is_blocked(); }

  bool is_waiting() override {
    if (!is_blocked()) return false;
    const EventCount::Key key = event().key();
    if (key != asked_at_ && data_->is_ready()) return false;
    asked_at_ = key;
    return true;
  }

 private:
  [[nodiscard]] const EventCount& event() const { return job_.scheduler.engine.worker_event(); }

  /// Returns the seconds that merging took.
  double fold() {
    lap();
    fold_batch();
    // Reading the clock would take longer than such a merge.
    return work_.adds_numbers && job_.spec.short_run ? 0 : lap(&TimeAccount::merge_seconds);
  }

  void begin_loan_of_rows() {
    row_meter_.bytes_left = rows_->loan_bytes();
    const std::uint64_t items = job_.pool.items_of(device_.worker);
    if (!rows_->accepts(items)) return give_back();
    if (!rows_->are_few(items)) job_.pool.expect_small_rows();
  }

  void keep_rows_in_budget(SliceEvent& event) {
    rows_->note_row(row_meter_.last_row_bytes);
    if (row_meter_.rest) slicer_->put_back(*std::exchange(row_meter_.rest, std::nullopt));
    event.items = slicer_->items();
    if (row_meter_.bytes_left == 0) give_back();
  }

  Loan withdraw_all() {
    Loan rest = slicer_->withdraw();
    std::ranges::move(job_.pool.recall(), std::back_inserter(rest));
    return rest;
  }

  void give_back() {
    if (job_.spec.rank == 0) return job_.pool.take_back(withdraw_all());
    held_results_.emplace();
    Loan rest = withdraw_all();
    auto finished = *std::exchange(held_results_, std::nullopt);
    if (rest.empty() && finished.empty()) return;
    job_.channel.with_protocol(
        [&](JobProtocol& protocol) { protocol.give_back(std::move(rest), std::move(finished)); });
  }

  void compute_leaves() {
    for (slicer_->begin_leaves(); !slicer_->unwalked().empty();) {
      slicer_->take_leaf();
      if (!slicer_->unwalked().empty() && slicer_->batch.size() < limits_.batch_pieces) continue;
      lap_of_splits();
      compute_batch();
      fold();
    }
  }

  void finish(const SliceEvent& event, double merge_seconds) {
    if (job_.spec.learns_layout) costs_.add(event.path, event.seconds);
    unsampled_seconds_ += event.seconds;
    for (JobHook* const hook : job_.spec.hooks) hook->on_slice(device_.worker, event);
    // The piece may not have been computed.
    if (data_ && !is_stopping()) data_->note_output(now());
    slicer_->end(event.seconds, merge_seconds);
    record_.worst_item_seconds = slicer_->grain().worst_item_seconds();
  }

  void settle(std::vector<PartialResult> partials) override {
    if (held_results_) {
      *held_results_ = std::move(partials);
      return;
    }
    if (data_) data_->withhold(partials);
    CostSamples samples;
    if (device_.gpu == nullptr && work_.start == Start::shared_root)
      samples = {costs_.take(), record_.worst_item_seconds, std::exchange(unsampled_seconds_, 0)};
    std::optional<WorkerReport> report;
    if (job_.spec.ends_with_outcome && job_.spec.sends_records)
      report = job_.report(device_.worker, now());
    job_.channel.settle(device_.worker, std::move(partials), std::move(samples), report);
  }

  SliceLimits limits_;
  CostLog costs_;
  double unsampled_seconds_ = 0;
  /// Null for work without data.
  std::unique_ptr<WorkerData> data_;
  /// The workers' event, when the data was last asked for.
  EventCount::Key asked_at_ = 0;
  std::optional<SizeSlicer> plain_;
  std::optional<DataSlicer> with_data_;
  /// One of those two.
  SizeSlicer* slicer_ = nullptr;
  /// Only in a `map`.
  std::optional<RowBudget> rows_;
  RowMeter row_meter_;
  /// While it is there, it takes the results that would be settled.
  std::optional<std::vector<PartialResult>> held_results_;
};

}  // namespace

std::unique_ptr<SliceRunner> run_by_size(Job& job, WorkerDevice device) {
  return std::make_unique<SizeRunner>(job, std::move(device));
}

}  // namespace rivno::detail
