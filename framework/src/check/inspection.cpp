#include "inspection.hpp"

#include <bit>

#include "../all_reduce.hpp"
#include "devices.hpp"
#include "laws.hpp"

namespace rivno::detail {
namespace {

struct Testimony {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(verdict, notes, samples);
  }

  CheckVerdict verdict;
  std::vector<Note> notes{};
  std::vector<Sample> samples{};
};

/// Gathers what each rank has found. `testify` runs where the task's operators may.
std::unique_ptr<Work> hearing(std::function<Testimony()> testify, const Work& work,
                              double tolerance, std::size_t budget_bytes) {
  const auto add = [&work, tolerance, budget_bytes](Testimony& all, Testimony&& more) {
    all.verdict.add(std::move(more.verdict));
    compare_ranks(work, all.samples, std::move(more.samples), tolerance, all.verdict);
    std::ranges::move(more.notes, std::back_inserter(all.notes));
    trim_notes(all.notes, budget_bytes);
  };
  return std::make_unique<AllReduce<Testimony>>(std::move(testify), add);
}

// A program that steps through time makes the same run many thousands of times.
bool is_examined(std::uint64_t repeat) { return repeat < 8 || std::has_single_bit(repeat + 1); }

}  // namespace

Inspection::Inspection(Inspector& inspector, const char* type_name, const RunOptions& run_options)
    : inspector_(inspector),
      type_name_(type_name),
      run_options_(run_options),
      ticket_(inspector.admit(type_name)) {}

std::string_view Inspection::check_flag() const {
  return inspector_.options.check == Check::laws ? "--check=laws" : "--check=devices";
}

std::string_view Inspection::record_flag() const {
  return inspector_.options.record.empty() ? "--compare" : "--record";
}

std::string Inspection::objection() const {
  if (work_->start == Start::own_root) return "it changes the program's own cells";
  if (work_->start == Start::streamed_root) return "it has no merge, and may have side effects";
  if (work_->empty_result && !work_->has_needs) return "it has no result, only side effects";
  return "";
}

Work* Inspection::before(Work& work, std::string name,
                         const std::function<std::list<Gpu>()>& open_gpus) {
  work_ = &work;
  name_ = std::move(name);
  const Check check = inspector_.options.check;
  if (check == Check::none || !is_examined(ticket_.repeat)) return nullptr;
  std::string why = objection();
  if (why.empty() && check == Check::devices && !work.has_gpu_form) why = work.list_gpus().absence;
  if (!why.empty()) {
    inspector_.note_passed_over(check_flag(), name_, why);
    return nullptr;
  }
  if (check == Check::devices) gpus_ = open_gpus();
  const auto testify = [this] {
    Testimony own;
    own.verdict = examine(own.samples);
    return own;
  };
  errand_ = hearing(testify, work, inspector_.options.check_tolerance, 0);
  errand_->stamp_value(work.fingerprint);
  return errand_.get();
}

CheckVerdict Inspection::examine(std::vector<Sample>& samples) {
  CheckVerdict verdict;
  if (std::ranges::count(work_->idle_ranks, inspector_.rank) > 0) return verdict;
  const double tolerance = inspector_.options.check_tolerance;
  SurveyPlan plan{ticket_.repeat == 0 ? 1 : 0.1, inspector_.rank, inspector_.ranks, ticket_.repeat};
  // One call of `compute` goes through a piece in its own order, whatever the priorities.
  const bool prioritised = std::exchange(work_->prioritised, work_->prioritised && !work_->sized);
  if (inspector_.options.check == Check::laws) {
    Bench bench(*work_, inspector_.rank, tolerance);
    // All ranks pass for rank 0 here, since a result may well hold `Context::rank`.
    Bench common(*work_, 0, tolerance);
    verdict = survey(bench, plan, [&](const Piece& piece) {
      std::optional<Breach> breach = broken_law(bench, piece);
      if (!breach && inspector_.ranks > 1 && samples.size() < most_compared_samples) {
        samples.push_back(sample_of(*work_, piece, common.compute(piece).result));
        samples.back().rank = inspector_.rank;
      }
      return breach;
    });
  } else if (gpus_.empty()) {
    verdict.obstacle = work_->list_gpus().absence;
  }
  // Few ranks have a GPU, and each of them must try the problem's ends.
  plan.seed += plan.rank;
  plan.rank = 0;
  plan.ranks = 1;
  for (; !gpus_.empty(); gpus_.pop_front()) {
    Bench bench(*work_, inspector_.rank, tolerance);
    verdict.add(compare_devices(bench, plan, gpus_.front().offer));
  }
  work_->prioritised = prioritised;
  return verdict;
}

void Inspection::conclude_examination(const CheckVerdict& verdict) {
  if (verdict.coverage.pieces > 0) return inspector_.note_pass(type_name_, name_, verdict.coverage);
  inspector_.note_passed_over(check_flag(), name_,
                              verdict.obstacle.empty() ? "no GPU can run it" : verdict.obstacle);
}

RecordedRun Inspection::identity() const {
  const Options& options = inspector_.options;
  Digest parameters = work_->parameters();
  Writer{parameters}(run_options_.fingerprint, run_options_.min_size, run_options_.alignment);
  const bool is_fixed = work_->sized && options.grain.rule == Grain::Rule::fixed;
  return {name_.substr(0, Recording::most_name_bytes),
          {digest_of(std::string(work_->type_name)).hash, work_->root_digest.hash, parameters.hash,
           is_fixed ? options.grain.items : 0}};
}

Work& Inspection::watch() {
  const Options& options = inspector_.options;
  if (options.record.empty() && options.compare.empty()) return *work_;
  const auto pass_over = [&](const std::string& why) -> Work& {
    inspector_.note_passed_over(record_flag(), name_, why);
    return *work_;
  };
  if (const std::string why = objection(); !why.empty()) return pass_over(why);
  if (ticket_.run >= Recording::most_runs)
    return pass_over("a record holds only the first 65536 runs");
  recorded_ = identity();
  if (options.compare.empty()) {
    // It stays without notes unless the run ends well.
    inspector_.record(ticket_.run, recorded_);
    notebook_.emplace(Recording::budget_bytes(ticket_.run));
  } else if (const RecordedRun* old = inspector_.recorded(ticket_.run, recorded_)) {
    notebook_.emplace(*old, options.check_tolerance);
  } else {
    return pass_over("the recorded run failed or was cut short");
  }
  if (work_->beacon.has_bound()) {
    inspector_.note_passed_over(
        record_flag(), "the pieces of " + name_,
        "with a bound they depend on timing, so only the final bound counts");
    return *work_;
  }
  return watched_.emplace(*work_, *notebook_);
}

Work* Inspection::after(Opaque& result) {
  if (std::exchange(has_run_, true) || !notebook_) return nullptr;
  Note root;
  if (watched_) result = watched_->unwrap(std::move(result), root.items);
  if (work_->beacon.is_stopped()) {
    inspector_.note_passed_over(record_flag(), name_, "the run was cut short");
    return nullptr;
  }
  if (!watched_) root.of = Note::Of::bound;
  const auto testify = [this, root, &result] {
    if (inspector_.rank == 0) {
      notebook_->add(root, [&] {
        if (watched_) return outline_of_result(*work_, result);
        Outliner outliner;
        Writer{outliner}(work_->beacon.bound());
        return std::move(outliner.outline);
      });
    }
    return Testimony{notebook_->take_verdict(*work_), notebook_->take_notes()};
  };
  errand_ = hearing(testify, *work_, 0, Recording::budget_bytes(ticket_.run));
  return errand_.get();
}

void Inspection::conclude(Opaque result) {
  errand_.reset();
  auto& [verdict, notes, samples] = result.as<Testimony>();
  if (verdict.breach) inspector_.fail(name_, ticket_.run, *verdict.breach);
  if (!has_run_) {
    conclude_examination(verdict);
  } else if (inspector_.options.compare.empty()) {
    recorded_.notes = std::move(notes);
    inspector_.record(ticket_.run, std::move(recorded_));
  } else {
    inspector_.note_compared(verdict.coverage.pieces);
  }
}

}  // namespace rivno::detail
