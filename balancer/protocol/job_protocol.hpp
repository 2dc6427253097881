// One job's protocol on one rank: events in, messages out.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "balancer/core/merge_table.hpp"
#include "balancer/pool/pool.hpp"
#include "termination.hpp"
#include "thief.hpp"

namespace rivno::detail {

class JobProtocol {
 public:
  JobProtocol(JobId id, const RankTopology& topology, Pool& pool);

  /// Must come before `receive`. It does all that needs the user's `split` or `serialize`, and may
  /// run beside any other member but `give_snapshot`.
  void prepare(Message& message) const;
  void receive(Message message);

  /// Asks for work, offers work and sends results, as the pool and the merge table now call for.
  void advance(double now, bool may_ask = true);
  /// Whether it has asked for work, and still waits for the answer.
  [[nodiscard]] bool awaits_answer(double now) const { return !stopping() && thief_.awaits(now); }

  // Without a message or a change in the merge table, `advance` acts only for these three, or news.
  [[nodiscard]] double next_try(double now) const { return thief_.next_try(now); }
  [[nodiscard]] bool has_lifeline_thieves() const { return !lifeline_thieves_.empty(); }
  /// Whether it may also ask for work while it still has some.
  [[nodiscard]] bool asks_ahead() const { return thief_.has_slow_link(); }

  /// `advance` tells the other ranks. Whatever is learnt before a partial result is settled reaches
  /// rank 0 no later than that partial result does.
  void learn(const SharedState& more) { shared_state_.add(more); }
  [[nodiscard]] const SharedState& shared_state() const { return shared_state_; }
  [[nodiscard]] bool has_news() const;

  // Snapshots, in a job that has a serializer. Work that crosses between a rank that has taken its
  // part and one that has not is either held back until both have, or copied as it arrives.
  void allow_snapshots(const Serializer& serializer) { serializer_ = &serializer; }
  /// On rank 0. Does nothing while one is being collected.
  void ask_for_snapshot();
  [[nodiscard]] bool is_collecting() const { return collecting_; }
  [[nodiscard]] bool owes_snapshot() const;
  /// Adds what is in the merge table.
  void record(RankSnapshot& to) const;
  /// `own` is all that this rank has, at this very moment.
  void give_snapshot(RankSnapshot own);
  /// On rank 0, once for each.
  std::optional<Snapshot> take_snapshot() { return std::exchange(snapshot_, std::nullopt); }

  /// Sends a partial result to a rank that wants its result, and that settles the partial result in
  /// its turn.
  void deliver(PartialResult partial, int to) {
    outbox_.post(Kind::results, to).partials.push_back(std::move(partial));
  }

  /// Returns items of a stream to rank 0. `finished` go along, since their rows show it why.
  void give_back(Loan rest, std::vector<PartialResult> finished) {
    Message& message = outbox_.post(Kind::results, 0);
    message.loan = std::move(rest);
    message.partials = std::move(finished);
  }

  /// Rank 0 ends the job with the packed form of what `merge_table().take_whole()` gave it.
  void succeed(std::shared_ptr<const Bytes> result);
  void fail(Failure failure);
  void abandon(Failure failure) { termination_.abandon(std::move(failure)); }

  /// To be called once, when the job is decided and this rank's workers have stopped. `make_record`
  /// is left alone where no record is to be sent.
  void close(const std::function<RankRecord()>& make_record);
  /// Fills in the figures of the whole rank.
  void complete(WorkerReport& report) const;

  /// Adds this rank's part to what its subtree has reported, tells the parent and returns the sum.
  JobProgress share_progress(JobProgress progress);

  /// Whether the workers should stop: the job is decided, or has failed here.
  [[nodiscard]] bool stopping() const { return failed_ || termination_.decided(); }
  [[nodiscard]] JobId id() const { return id_; }
  [[nodiscard]] const Termination& termination() const { return termination_; }
  Termination& termination() { return termination_; }
  MergeTable& merge_table() { return merge_table_; }
  [[nodiscard]] const MergeTable& merge_table() const { return merge_table_; }
  std::vector<Message> take_messages();

 private:
  void answer(Message steal);
  void spread_news(double now);
  void take_work(Message message);
  void take_held_work();
  void report(RankSnapshot part);

  JobId id_;
  const RankTopology& topology_;
  Pool& pool_;
  Outbox outbox_;
  MergeTable merge_table_;
  Thief thief_;
  Termination termination_;
  std::vector<int> lifeline_thieves_;
  std::map<int, JobProgress> progress_below_;
  std::uint64_t steals_ = 0;
  SharedState shared_state_;
  SharedState told_;
  double next_news_ = 0;
  const Serializer* serializer_ = nullptr;
  std::vector<Message> held_work_;
  bool collecting_ = false;
  SnapshotRelay relay_;
  SnapshotAssembler assembler_;
  std::optional<Snapshot> snapshot_;
  bool failed_ = false;
};

}  // namespace rivno::detail
