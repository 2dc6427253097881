// A Runtime's check modes: which runs they take, the record, and all that they say.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <rivno/options.hpp>
#include <set>
#include <string>
#include <vector>

#include "check_results.hpp"
#include "mpi/communicator.hpp"
#include "record_file.hpp"

namespace rivno::detail {

/// Safe for all threads. Every rank's gets the same calls, and only rank 0's prints.
class Checker {
 public:
  /// Collective. Throws Error on every rank where the record cannot be read, or written.
  Checker(const Options& its_options, const Communicator& comm);

  struct RunNumber {
    /// Among the program's runs, and among those of its task's type; both from 0.
    std::uint64_t run = 0;
    std::uint64_t repeat = 0;
  };
  /// In the order of the program's calls, which all ranks have alike.
  RunNumber admit(const char* type_name);

  /// Null for a run that is to be passed over. It ends the program if the run is not the record's.
  const RecordedRun* recorded(std::uint64_t run, const RecordedRun& now);
  void record(std::uint64_t run, RecordedRun done);

  void note_pass(const char* type_name, const std::string& name, const Coverage& coverage);
  void note_compared(std::uint64_t results);
  void note_passed_over(std::string_view flag, const std::string& name, const std::string& why);
  // These two throw the Failure that ends the program.
  [[noreturn]] void fail(const std::string& name, std::uint64_t run, const Violation& violation);
  [[noreturn]] void refuse(const std::string& why);

  /// When the Runtime ends: writes the record, and says what has passed.
  void finish();

  const Options& options;
  const int rank;
  const int ranks;

 private:
  struct Kind {
    std::string name;
    std::uint64_t runs = 0;
    std::uint64_t checked = 0;
    Coverage coverage;
  };

  [[noreturn]] void end_program(const std::string& text, int status);
  void say(const std::string& text) const;
  [[nodiscard]] std::string summary(const Kind& kind) const;
  void finish_record();
  void finish_comparison() const;

  /// Absolute, in case the program changes its directory.
  std::filesystem::path record_path_;
  std::mutex mutex_;
  Recording recording_;
  std::uint64_t runs_ = 0;
  std::map<std::string, Kind> kinds_;
  std::vector<const Kind*> passed_;
  std::set<std::string> said_;
  std::uint64_t runs_compared_ = 0;
  std::uint64_t results_compared_ = 0;
  bool has_failed_ = false;
};

}  // namespace rivno::detail
