#include "checker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <iostream>
#include <rivno/error.hpp>

#include "base/wording.hpp"
#include "mpi/broadcast.hpp"
#include "mpi/failure.hpp"

namespace rivno::detail {
namespace {

constexpr int violation_status = 1;
constexpr int refusal_status = 2;

// What only the Runtime's end shows must not keep the program from the rest of its work.
void deny_success() {
  const auto at_exit = [](int status, void*) {
    if (status != 0) return;
    std::cout.flush();
    std::fflush(nullptr);
    std::_Exit(refusal_status);
  };
  on_exit(at_exit, nullptr);
}

}  // namespace

Checker::Checker(const Options& its_options, const Communicator& comm)
    : options(its_options), rank(comm.rank()), ranks(comm.size()) {
  const std::string& name = options.record.empty() ? options.compare : options.record;
  if (name.empty()) return;
  Bytes file;
  make_and_broadcast(comm, [&] {
    try {
      record_path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(name));
      if (options.record.empty()) {
        file = load_record_file(record_path_);
        recording_ = parse_recording(file);
      } else {
        claim_record_file(record_path_);
      }
    } catch (const Error& thrown) {
      throw Error(fmt::format("the record '{}' {}", name, thrown.what()));
    } catch (const std::system_error& thrown) {
      throw Error(fmt::format("the record '{}' cannot be read: {}", name, thrown.code().message()));
    }
  });
  if (options.compare.empty()) return;
  comm.broadcast(file);
  if (rank > 0) recording_ = parse_recording(file);
}

Checker::RunNumber Checker::admit(const char* type_name) {
  const std::lock_guard lock(mutex_);
  return {runs_++, kinds_[type_name].runs++};
}

const RecordedRun* Checker::recorded(std::uint64_t run, const RecordedRun& now) {
  const auto differ = [&](const std::string& how) {
    refuse(fmt::format("the record '{}' is from another problem: in run {}, {}", options.compare,
                       run + 1, how));
  };
  if (run >= recording_.all_runs) differ("it has ended");
  const auto found = recording_.runs.find(run);
  if (found == recording_.runs.end()) differ("it has no result for " + now.name);
  const RecordedRun& old = found->second;
  if (old.problem.task != now.problem.task) {
    differ(fmt::format("its task is {:?}, of another type than {:?}", old.name, now.name));
  }
  if (old.problem.root != now.problem.root) differ("its whole problem differs");
  if (old.problem.parameters != now.problem.parameters) {
    differ("its parameters, min_size or alignment differ");
  }
  if (old.problem.grain != now.problem.grain) differ("its --grain differs");
  return old.entries.empty() ? nullptr : &old;
}

void Checker::record(std::uint64_t run, RecordedRun done) {
  const std::lock_guard lock(mutex_);
  if (rank == 0) recording_.runs[run] = std::move(done);
}

void Checker::note_pass(const char* type_name, const std::string& name, const Coverage& coverage) {
  const std::lock_guard lock(mutex_);
  Kind& kind = kinds_[type_name];
  if (kind.checked++ == 0) {
    kind.name = name;
    passed_.push_back(&kind);
  }
  kind.coverage += coverage;
}

void Checker::note_compared(std::uint64_t results) {
  const std::lock_guard lock(mutex_);
  ++runs_compared_;
  results_compared_ += results;
}

void Checker::note_passed_over(std::string_view flag, const std::string& name,
                               const std::string& why) {
  constexpr std::size_t most_lines = 100;
  const std::string line = fmt::format("{} does not check {}: {}", flag, name, why);
  const std::lock_guard lock(mutex_);
  if (said_.size() < most_lines && said_.insert(line).second) say(line);
}

void Checker::fail(const std::string& name, std::uint64_t run, const Violation& violation) {
  std::string text = fmt::format(
      "check failed in run {}, {}: {}\n  smallest piece: {}, split path {}\n{}", run + 1, name,
      violation.law, violation.piece, violation.path, violation.evidence);
  text.pop_back();
  end_program(text, violation_status);
}

void Checker::refuse(const std::string& why) { end_program(why, refusal_status); }

void Checker::end_program(const std::string& text, int status) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_failed_, true)) {
    say(text);
    end_with_status(status);
  }
  throw Failure{text, Failure::Kind::suspended};
}

void Checker::say(const std::string& text) const {
  if (rank == 0) std::cerr << "rivno: " + text + '\n';
}

std::string Checker::summary(const Kind& kind) const {
  const Coverage& coverage = kind.coverage;
  constexpr std::array laws{"repeats",       "serialisation", "whole equals parts",
                            "associativity", "commutativity", "data ranges"};
  std::vector<std::string_view> tested;
  for (std::size_t i = 0; i < laws.size(); ++i) {
    if (coverage.has(static_cast<Tested>(i))) tested.emplace_back(laws.at(i));
  }
  const bool of_laws = options.check == Check::laws;
  std::string text =
      fmt::format("check passed: {}: {}, on {} of up to {} in {} of {}", kind.name,
                  of_laws ? fmt::to_string(fmt::join(tested, ", ")) : "the CPU and the GPU agree",
                  counted(coverage.pieces, "piece"), counted(coverage.most_items, "item"),
                  kind.checked, counted(kind.runs, "run"));
  if (of_laws && !coverage.has(Tested::parts)) text += "; no piece had parts to merge";
  if (coverage.has(Tested::partly)) text += "; a part of the result needs a serialize to be seen";
  return text;
}

void Checker::finish() {
  const std::lock_guard lock(mutex_);
  if (rank > 0 || has_failed_ || (runs_ == 0 && std::uncaught_exceptions() > 0)) return;
  for (const Kind* kind : passed_) say(summary(*kind));
  if (options.check != Check::none && passed_.empty()) {
    say("--check has checked nothing");
    if (options.check == Check::devices) deny_success();
  }
  if (!options.record.empty()) finish_record();
  if (!options.compare.empty()) finish_comparison();
}

void Checker::finish_record() {
  std::uint64_t results = 0;
  for (const auto& [number, run] : recording_.runs) results += run.entries.size();
  try {
    if (results == 0) throw Error("is not written, since no run could be recorded");
    if (std::uncaught_exceptions() > 0) throw Error("is not written, since the program failed");
    recording_.all_runs = runs_;
    save_recording(recording_, record_path_);
    say(fmt::format("recorded {} of {} in '{}'", counted(results, "result"),
                    counted(recording_.runs.size(), "run"), options.record));
  } catch (const Error& error) {
    say(fmt::format("the record '{}' {}", options.record, error.what()));
    deny_success();
  }
}

void Checker::finish_comparison() const {
  if (runs_ != recording_.all_runs) {
    say(fmt::format("the record '{}' has {}, and the program made {}", options.compare,
                    counted(recording_.all_runs, "run"), runs_));
    deny_success();
  } else if (runs_compared_ == 0) {
    say("--compare has checked nothing");
    deny_success();
  } else {
    say(fmt::format("check passed: {} in {} of {} as recorded in '{}'",
                    counted(results_compared_, "result"), runs_compared_, counted(runs_, "run"),
                    options.compare));
  }
}

}  // namespace rivno::detail
