// Keeps one item's failure from ending a call: by `isolate`, `item_timeout` and `retries`, and
// under `rivno run` by what earlier starts have recorded.
#pragma once

#include <memory>
#include <optional>
#include <rivno/options.hpp>

#include "death_records.hpp"
#include "fork_server.hpp"
#include "item_process.hpp"
#include "scheduler/hooks.hpp"

namespace rivno::detail {

/// Throws Error where the options for items are bad, or the call cannot honour them.
void check_item_options(const RunOptions& options, bool has_rows);

/// One call's, on one rank. It outlasts the call's executors.
class ItemGuard final : public JobHook, boost::noncopyable {
 public:
  struct Setup {
    int rank = 0;
    int threads = 1;
    int cores = 1;
    std::uint64_t stack_bytes = 0;
    /// Null unless the job runs under `rivno run`.
    DeathRecords* records = nullptr;
    /// From `DeathRecords::name_call`.
    std::uint64_t call = 0;
  };

  /// Null where there is nothing to guard. It may fork, so it comes before the call's jobs.
  static std::unique_ptr<ItemGuard> open(Work& work, const RunOptions& options, const Setup& setup);
  ItemGuard(Work& its_work, const RunOptions& its_options, const Setup& its_setup);

  void before_piece(int worker, const Piece& piece, bool is_walk, double now) override;
  void after_piece() override;

  // For the executors of rows.
  [[nodiscard]] std::span<const Verdict> verdicts_on(Interval span) const;
  /// Only with `isolate`.
  ForkServer& server() { return *server_; }
  /// Computes some of `items` from the left in a child, as `ItemProcess::run` does. The attempts
  /// are all `done`, but the last has `died` where that confirms the verdict. With none, the trial
  /// of the first item is void.
  std::vector<Attempt> hold_trial(const Verdict& verdict, const Piece& piece, Interval items,
                                  std::uint64_t most_bytes, const AtomicSharedState& shared);
  /// Records the death at a trial, and gives the fatal verdict.
  Verdict convict(Interval span, ChildEnding death, std::string name) const;

  Work& work;
  const RunOptions& options;
  const Setup setup;

 private:
  void start_server();
  /// Where there are no rows: throws if the piece holds an item that is fatal.
  void judge(const Piece& piece, Interval span, bool allows_trial);

  RowStream* const stream_;
  std::span<const Verdict> verdicts_;
  std::optional<ForkServer> server_;
};

}  // namespace rivno::detail
