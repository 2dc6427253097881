// The files in which ranks note their running pieces under `rivno run`, so that the job's next
// start knows what was running when a rank died.
//
// In the folder RIVNO_RUN_STATE, each rank maps a file `items-running-*` into memory. A note is
// then a few stores, and the kernel keeps it however the process ends. Rank 0 of the next start
// turns those files into lines of `items-deaths-*`.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>

#include "deaths.hpp"
#include "mpi/communicator.hpp"

namespace rivno::detail {

struct RunningNotes;

/// One Runtime's. Safe for all threads.
class DeathRecords : boost::noncopyable {
 public:
  /// Collective. Null unless rank 0 has the variable.
  static std::unique_ptr<DeathRecords> open(const Communicator& comm, int workers);
  DeathRecords(std::filesystem::path folder, std::string group, std::vector<Verdict> verdicts,
               int rank, int workers);
  ~DeathRecords();

  /// Names the program's next run, alike on every rank and in every start.
  std::uint64_t name_call(const char* type_name);
  [[nodiscard]] std::span<const Verdict> verdicts() const { return verdicts_; }

  struct Running {
    std::uint64_t call = 0;
    Interval span;
    /// The span is of items, so a crash can narrow it.
    bool has_rows = false;
    /// Otherwise only a crash counts against it.
    bool allows_trial = false;
    double began = 0;
  };
  // These two are for the worker's own thread.
  void note_begin(int worker, const Running& piece) const;
  static void note_end();
  /// Now and then, which tells how long a piece had run when its rank died.
  void note_alive(double now) const;

  /// Keeps the result of a trial for later starts.
  void add(const Death& death);

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view kind) const;

  const std::filesystem::path folder_;
  /// It tells this Runtime from the job's others.
  const std::string group_;
  const std::vector<Verdict> verdicts_;
  const int rank_;
  const int workers_;
  std::atomic<std::uint64_t> calls_ = 0;
  /// Null where the file could not be made.
  std::shared_ptr<RunningNotes> notes_;
  std::mutex mutex_;
};

}  // namespace rivno::detail
