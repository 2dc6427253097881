#include "run_check.hpp"

#include <bit>

#include "laws.hpp"
#include "work/all_reduce.hpp"

namespace rivno::detail {
namespace {

struct CheckReport {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(results, entries, samples);
  }

  CheckResults results;
  std::vector<LogEntry> entries{};
  std::vector<Sample> samples{};
};

/// Gathers what each rank has found. `make_report` runs where the task's operators may.
std::unique_ptr<Work> gather_reports(std::function<CheckReport()> make_report, const Work& work,
                                     double tolerance, std::size_t budget_bytes) {
  const auto add = [&work, tolerance, budget_bytes](CheckReport& all, CheckReport&& more) {
    all.results.add(std::move(more.results));
    compare_ranks(work, all.samples, std::move(more.samples), tolerance, all.results);
    std::ranges::move(more.entries, std::back_inserter(all.entries));
    trim_entries(all.entries, budget_bytes);
  };
  return std::make_unique<AllReduce<CheckReport>>(std::move(make_report), add);
}

// A program that steps through time makes the same run many thousands of times.
bool is_examined(std::uint64_t repeat) { return repeat < 8 || std::has_single_bit(repeat + 1); }

}  // namespace

RunCheck::RunCheck(Checker& checker, const char* type_name, const RunOptions& run_options)
    : checker_(checker),
      type_name_(type_name),
      run_options_(run_options),
      number_(checker.admit(type_name)) {}

std::string_view RunCheck::check_flag() const {
  return checker_.options.check == Check::laws ? "--check=laws" : "--check=devices";
}

std::string_view RunCheck::record_flag() const {
  return checker_.options.record.empty() ? "--compare" : "--record";
}

std::string RunCheck::objection() const {
  if (work_->start == Start::own_root) return "it changes the program's own cells";
  if (work_->start == Start::streamed_root) return "it has no merge, and may have side effects";
  if (work_->empty_result && !work_->has_needs) return "it has no result, only side effects";
  return "";
}

Work* RunCheck::before(Work& work, std::string name,
                       const std::function<std::list<Gpu>()>& open_gpus) {
  work_ = &work;
  name_ = std::move(name);
  const Check check = checker_.options.check;
  if (check == Check::none || !is_examined(number_.repeat)) return nullptr;
  std::string why = objection();
  if (why.empty() && check == Check::devices && !work.has_gpu_form) why = work.list_gpus().absence;
  if (!why.empty()) {
    checker_.note_passed_over(check_flag(), name_, why);
    return nullptr;
  }
  if (check == Check::devices) gpus_ = open_gpus();
  const auto make_report = [this] {
    CheckReport own;
    own.results = examine(own.samples);
    return own;
  };
  job_ = gather_reports(make_report, work, checker_.options.check_tolerance, 0);
  job_->stamp_value(work.fingerprint);
  return job_.get();
}

CheckResults RunCheck::examine(std::vector<Sample>& samples) {
  CheckResults results;
  if (std::ranges::count(work_->idle_ranks, checker_.rank) > 0) return results;
  const double tolerance = checker_.options.check_tolerance;
  SamplingPlan plan{number_.repeat == 0 ? 1 : 0.1, checker_.rank, checker_.ranks, number_.repeat};
  // One call of `compute` goes through a piece in its own order, whatever the priorities.
  const bool prioritised = std::exchange(work_->prioritised, work_->prioritised && !work_->sized);
  if (checker_.options.check == Check::laws) {
    Harness harness(*work_, checker_.rank, tolerance);
    // All ranks pass for rank 0 here, since a result may well hold `Context::rank`.
    Harness common(*work_, 0, tolerance);
    results = check_samples(harness, plan, [&](const Piece& piece) {
      std::optional<Violation> violation = broken_law(harness, piece);
      if (!violation && checker_.ranks > 1 && samples.size() < most_compared_samples) {
        samples.push_back(sample_of(*work_, piece, common.compute(piece).result));
        samples.back().rank = checker_.rank;
      }
      return violation;
    });
  } else if (gpus_.empty()) {
    results.obstacle = work_->list_gpus().absence;
  }
  // Few ranks have a GPU, and each of them must try the problem's ends.
  plan.seed += plan.rank;
  plan.rank = 0;
  plan.ranks = 1;
  for (; !gpus_.empty(); gpus_.pop_front()) {
    Harness harness(*work_, checker_.rank, tolerance);
    results.add(compare_devices(harness, plan, gpus_.front().offer));
  }
  work_->prioritised = prioritised;
  return results;
}

RecordedRun RunCheck::identity() const {
  const Options& options = checker_.options;
  Digest parameters = work_->parameters();
  Writer{parameters}(run_options_.fingerprint, run_options_.min_size, run_options_.alignment);
  const bool is_fixed = work_->sized && options.grain.rule == Grain::Rule::fixed;
  return {name_.substr(0, Recording::most_name_bytes),
          {digest_of(std::string(work_->type_name)).hash, work_->root_digest.hash, parameters.hash,
           is_fixed ? options.grain.items : 0}};
}

Work& RunCheck::work_to_run() {
  const Options& options = checker_.options;
  if (options.record.empty() && options.compare.empty()) return *work_;
  const auto pass_over = [&](const std::string& why) -> Work& {
    checker_.note_passed_over(record_flag(), name_, why);
    return *work_;
  };
  if (const std::string why = objection(); !why.empty()) return pass_over(why);
  if (number_.run >= Recording::most_runs)
    return pass_over("a record holds only the first 65536 runs");
  recorded_ = identity();
  if (options.compare.empty()) {
    // It stays without entries unless the run ends well.
    checker_.record(number_.run, recorded_);
    log_.emplace(Recording::budget_bytes(number_.run));
  } else if (const RecordedRun* old = checker_.recorded(number_.run, recorded_)) {
    log_.emplace(*old, options.check_tolerance);
  } else {
    return pass_over("the recorded run failed or was cut short");
  }
  if (work_->shared.has_bound()) {
    checker_.note_passed_over(record_flag(), "the pieces of " + name_,
                              "with a bound they depend on timing, so only the final bound counts");
    return *work_;
  }
  return logged_.emplace(*work_, *log_);
}

Work* RunCheck::after(Opaque& result) {
  if (std::exchange(has_run_, true) || !log_) return nullptr;
  LogEntry root;
  if (logged_) result = logged_->unwrap(std::move(result), root.items);
  if (work_->shared.is_stopped()) {
    checker_.note_passed_over(record_flag(), name_, "the run was cut short");
    return nullptr;
  }
  if (!logged_) root.of = LogEntry::Of::bound;
  const auto make_report = [this, root, &result] {
    if (checker_.rank == 0) {
      log_->add(root, [&] {
        if (logged_) return tree_of_result(*work_, result);
        ValueTreeBuilder builder;
        Writer{builder}(work_->shared.bound());
        return std::move(builder.tree);
      });
    }
    return CheckReport{log_->take_results(*work_), log_->take_entries()};
  };
  job_ = gather_reports(make_report, *work_, 0, Recording::budget_bytes(number_.run));
  return job_.get();
}

void RunCheck::conclude(Opaque result) {
  job_.reset();
  auto& [results, entries, samples] = result.as<CheckReport>();
  if (results.violation) checker_.fail(name_, number_.run, *results.violation);
  if (!has_run_ && results.coverage.pieces > 0) {
    checker_.note_pass(type_name_, name_, results.coverage);
  } else if (!has_run_) {
    checker_.note_passed_over(check_flag(), name_,
                              results.obstacle.empty() ? "no GPU can run it" : results.obstacle);
  } else if (checker_.options.compare.empty()) {
    recorded_.entries = std::move(entries);
    checker_.record(number_.run, std::move(recorded_));
  } else {
    checker_.note_compared(results.coverage.pieces);
  }
}

}  // namespace rivno::detail
