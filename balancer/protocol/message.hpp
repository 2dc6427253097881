// Everything that ranks say to one another. No kind depends on the order in which messages arrive.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <rivno/detail/shared_state.hpp>
#include <rivno/time_account.hpp>
#include <span>
#include <string>
#include <vector>

#include "balancer/core/cut.hpp"
#include "balancer/core/snapshot.hpp"
#include "balancer/partition/layout.hpp"
#include "balancer/policy/speed.hpp"

namespace rivno::detail {

/// A program's calls are numbered alike on every rank, in the order in which it makes them.
using CallId = std::uint64_t;

/// A call is a few jobs, one after another. It has a range of numbers to itself, so that they do
/// not depend on the order in which calls progress.
using JobId = std::uint64_t;
inline constexpr JobId most_jobs_a_call = 32;

constexpr JobId first_job(CallId call) { return call * most_jobs_a_call; }
constexpr CallId call_of(JobId job) { return job / most_jobs_a_call; }

enum class Kind : std::uint8_t {
  steal,     ///< "Lend me work", with `speed`. Answered by `loan` or `refusal`.
  loan,      ///< Carries `loan`.
  refusal,   ///< "I have none to spare", or to a probe "I have `spare_seconds`".
  lifeline,  ///< "Tell me when you have work."
  offer,     ///< The one answer to `lifeline`: "I have work now."
  results,   ///< Carries `partials`, and any samples and reports, to the home of a cut.
  failure,   ///< Up the spanning tree, with a subtree's first `failure`. Rank 0 alone decides.
  finish,    ///< Down the spanning tree, with `result` or `failure`.
  closed,    ///< Up the spanning tree, with any `records` of a subtree that has stopped.
  progress,  ///< Up the spanning tree, with the `progress` of a subtree.
  news,      ///< Along the spanning tree, for the sake of its `shared_state`.
  snapshot,  ///< Up the spanning tree, with a part of a `snapshot`.
  left,      ///< Along the spanning tree: a rank has left before job `job`, says `failure`.
};

constexpr bool carries_work(Kind kind) { return kind == Kind::loan || kind == Kind::results; }
/// A job's first message goes up the tree, which finds different data early. No result gets past a
/// rank without the others, so none is missed.
constexpr bool carries_data_digest(Kind kind) {
  return kind == Kind::progress || kind == Kind::results || kind == Kind::snapshot;
}
constexpr bool ends_a_job(Kind kind) {
  return kind == Kind::failure || kind == Kind::finish || kind == Kind::closed;
}

struct Failure {
  /// What the call throws, or for `suspended` that the program ends.
  /// `lost_result` says that the job succeeded, but a subtree of ranks could not receive its
  /// result.
  enum class Kind : std::uint8_t { error, stopped, checkpoint, suspended, lost_result };

  std::string text;
  Kind kind = Kind::error;
};

struct GpuRecord {
  int number = 0;
  std::string model;
  double busy_seconds = 0;
  std::uint64_t items = 0;
  TimeAccount account{};
};

/// One rank's part in one job.
struct RankRecord {
  int rank = 0;
  // These three are of its CPU threads.
  int workers = 0;
  double busy_seconds = 0;
  std::uint64_t items = 0;
  std::vector<GpuRecord> gpus{};
  std::uint64_t pieces = 0;
  std::uint64_t messages = 0;
  std::uint64_t steals = 0;
  double io_wait_seconds = 0;
  std::uint64_t peak_buffer_bytes = 0;
  std::uint64_t bytes_moved = 0;
  /// Of each CPU thread, since the rank's last record.
  std::vector<TimeAccount> accounts{};
  /// For a report or a trace, packed by the runtime.
  Bytes profile{};
};

/// What a CPU worker has done in a job since its last report.
struct WorkerReport {
  int rank = 0;
  int worker = 0;
  double busy_seconds = 0;
  std::uint64_t items = 0;
  std::uint64_t pieces = 0;
  // These two are of its whole rank, since the job began.
  std::uint64_t messages = 0;
  std::uint64_t steals = 0;
  TimeAccount account{};
};

/// What some ranks have done so far.
struct JobProgress {
  std::uint64_t items = 0;
  TimeAccount account{};
};

struct Message {
  Kind kind = Kind::steal;
  JobId job = 0;
  int from = 0;
  int to = 0;
  Loan loan;
  std::vector<PartialResult> partials;
  CostSamples cost_samples;
  std::vector<WorkerReport> reports;
  std::shared_ptr<const Bytes> result;
  std::optional<Failure> failure;
  std::vector<RankRecord> records;
  JobProgress progress;
  /// Of a loan in a traced job, on rank 0's clock.
  double sent_at = 0;
  Speed speed;
  /// Of a steal: the thief is comparing victims, and wants a large loan only described.
  bool is_probe = false;
  double spare_seconds = 0;
  SharedState shared_state;
  RankSnapshot snapshot;
  /// Of the task on the sender's rank, for the runtime to compare.
  std::span<const std::byte> data_digest;
  /// The last snapshot that its sender had taken.
  std::uint32_t epoch = 0;
};

/// The actions of one job on one rank.
class Outbox {
 public:
  Outbox(JobId job, int rank) : job_(job), rank_(rank) {}

  Message& post(Kind kind, int to) {
    Message& message = queue_.emplace_back();
    message.kind = kind;
    message.job = job_;
    message.from = rank_;
    message.to = to;
    message.epoch = epoch;

    ++posted_;
    return message;
  }

  std::vector<Message> take() { return std::exchange(queue_, {}); }
  [[nodiscard]] std::uint64_t posted() const { return posted_; }

  /// For the messages that are posted from now on.
  std::uint32_t epoch = 0;

 private:
  JobId job_;
  int rank_;
  std::vector<Message> queue_;
  std::uint64_t posted_ = 0;
};

}  // namespace rivno::detail
