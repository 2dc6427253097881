#include "end_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "abort.hpp"
#include "base/clock.hpp"
#include "base/flush.hpp"
#include "base/wording.hpp"
#include "wrappers.hpp"

namespace rivno::detail {
namespace {

constexpr int notice_tag = 0;
constexpr int question_tag = 1;
/// On each side. Some MPIs search all posted receives for each message, so they must be few.
constexpr int near_distance = 16;

// A notice that is read while MPI writes it does no harm, since an abort takes many looks.
[[gnu::no_sanitize_thread]] std::int64_t peek_at_word(const volatile std::int64_t& word) {
  return word;
}

std::vector<int> ranks_near(int rank, int ranks) {
  std::vector<int> near;
  for (int step = 1; step < ranks; ++step) {
    if (std::min(step, ranks - step) <= near_distance) near.push_back((rank + step) % ranks);
  }
  return near;
}

}  // namespace

EndWatch::EndWatch(const Communicator& world, double patience_seconds)
    : comm_(Communicator::duplicate(world.get())),
      patience_seconds_(patience_seconds),
      near_ranks_(ranks_near(comm_.rank(), comm_.size())),
      next_warning_seconds_(patience_seconds) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  has_thread_multiple_ = level == MPI_THREAD_MULTIPLE;
  for (const int rank : near_ranks_) expect_notice(rank);
  link_wrappers();
  const bool polls = !has_thread_multiple_ && comm_.size() > 1;
  begin_watching_calls(polls ? std::function([this] { look(true); }) : nullptr);
}

EndWatch::~EndWatch() { end_watching_calls(); }

void EndWatch::expect_notice(int rank) {
  Incoming& in = incoming_[rank];
  MPI_Irecv(&in.notice, sizeof(Notice), MPI_BYTE, rank, notice_tag, comm_.get(), &in.receive);
}

void EndWatch::send_notice(int rank) {
  Outgoing& out = outgoing_.emplace_back();
  out.notice = {collectives_with(rank), has_unawaited_sends() ? 1 : 0};
  MPI_Issend(&out.notice, sizeof(Notice), MPI_BYTE, rank, notice_tag, comm_.get(), &out.send);
}

EndWatch::Notice EndWatch::notice_from(int rank) const {
  const auto in = incoming_.find(rank);
  if (in == incoming_.end()) return {};
  const Notice& notice = in->second.notice;
  Notice copy{{}, peek_at_word(notice.has_unawaited_sends)};
  std::ranges::transform(notice.collectives, copy.collectives.begin(), peek_at_word);
  return copy;
}

bool EndWatch::knows_of_an_end() const {
  return std::ranges::any_of(near_ranks_, [&](int rank) { return notice_from(rank).has_come(); });
}

std::optional<int> EndWatch::missing_rank(Awaited awaited) const {
  const auto sends_no_more = [&](int rank) {
    const Notice notice = notice_from(rank);
    return notice.has_come() && notice.has_unawaited_sends == 0;
  };
  if (awaited >= 0) return sends_no_more(awaited) ? std::optional(awaited) : std::nullopt;
  int silent = 0;
  const int kind = awaits_collective(Collective{}) - awaited;
  for (const auto& [rank, in] : incoming_) {
    const Notice notice = notice_from(rank);
    if (kind >= 0 && notice.has_come() &&
        notice.collectives.at(kind) < collectives_with(rank).at(kind))
      return rank;
    if (awaited == awaits_any_sender && !has_thread_multiple_ && sends_no_more(rank) &&
        ++silent == comm_.size() - 1)
      return rank;
  }
  return std::nullopt;
}

// In a job that only waits for a slow rank, all must not ask all.
void EndWatch::ask_for_notices(Awaited awaited) {
  const auto ask = [&](int rank) {
    if (rank == comm_.rank() || incoming_.contains(rank)) return;
    expect_notice(rank);
    MPI_Issend(nullptr, 0, MPI_BYTE, rank, question_tag, comm_.get(),
               &outgoing_.emplace_back().send);
  };
  if (awaited >= 0) return ask(awaited);
  if (awaited == awaits_unknown_ranks || !knows_of_an_end()) return;
  for (int rank = 0; rank < comm_.size(); ++rank) ask(rank);
}

// A collective that all its ranks have entered, or a call whose peer is running, is only slow.
bool EndWatch::may_need_ended_rank(Awaited awaited) const {
  return awaited >= 0 ? notice_from(awaited).has_come()
                      : awaited == awaits_any_sender || awaited == awaits_unknown_ranks;
}

void EndWatch::vote_while_waiting(double now) {
  if (const std::optional<StallVote::Ballot> all = vote_.take_result()) {
    last_round_ended_at_ = now;
    if (all->is_unchanged != 0 && all->ended_rank != StallVote::none &&
        all->suspect_rank == comm_.rank() && wait_at_last_vote_ == wait_) {
      abort_job(
          1, fmt::format("rank {} has ended, and every rank that has not is stuck in MPI; "
                         "rank {} has waited {} in {}; aborting the job",
                         all->ended_rank, comm_.rank(),
                         span_of_time(std::round(now - waiting_since_)), name_of_current_wait()));
    }
  }
  const double round_seconds = 5 * patience_seconds_;
  if (vote_.is_open() || now - std::max(waiting_since_, last_round_ended_at_) < round_seconds)
    return;
  const bool is_same_wait = std::exchange(wait_at_last_vote_, wait_) == wait_;
  // Another thread that is computing may yet send what some rank waits for.
  const bool has_busy_threads = other_threads_.have_worked(now) && has_thread_multiple_;
  vote_.cast(comm_,
             {.is_unchanged = is_same_wait && !has_busy_threads ? 1 : 0,
              .suspect_rank = may_need_ended_rank(wait_.awaited) ? comm_.rank() : StallVote::none});
}

void EndWatch::vote_at_end(bool has_failed) {
  if (const auto all = vote_.take_result(); all && all->has_ended != 0) {
    first_failed_ = all->failed_rank;
    stage_ = Stage::draining;
  } else if (!vote_.is_open()) {
    vote_.cast(comm_, {.has_ended = 1,
                       .is_unchanged = std::exchange(has_voted_at_end_, true) ? 1 : 0,
                       .ended_rank = comm_.rank(),
                       .failed_rank = has_failed ? comm_.rank() : StallVote::none});
  }
}

void EndWatch::look(bool may_call_mpi) {
  const std::lock_guard lock(mutex_);
  if (stage_ != Stage::running) return;
  const double now = now_seconds();
  if (const ProgramWait wait = current_wait(); std::exchange(wait_, wait) != wait) {
    waiting_since_ = now;
    missing_since_.reset();
    return;
  }
  if (wait_.awaited == awaits_no_rank) return;
  // Another rank may abort the job.
  if (knows_of_an_end()) try_flush_stdout();
  const std::optional<int> missing = missing_rank(wait_.awaited);
  if (!missing) {
    missing_since_.reset();
    if (!may_call_mpi || now - waiting_since_ < patience_seconds_ / 3) return;
    ask_for_notices(wait_.awaited);
    vote_while_waiting(now);
    return;
  }
  if (!missing_since_) missing_since_ = now;
  // Ranks take turns, so that only one of those near the missing rank prints the message.
  if (now - *missing_since_ < patience_seconds_ / 3 + comm_.rank() % (2 * near_distance + 1))
    return;
  abort_job(1,
            fmt::format("{} ended, but rank {} waits for {} in {}; aborting the job",
                        wait_.awaited == awaits_any_sender ? "all other ranks have"
                                                           : fmt::format("rank {} has", *missing),
                        comm_.rank(), wait_.awaited == awaits_any_sender ? "a message" : "it",
                        name_of_current_wait()));
}

void EndWatch::receive_questions() {
  while (true) {
    int has_come = 0;
    MPI_Status status{};
    MPI_Iprobe(MPI_ANY_SOURCE, question_tag, comm_.get(), &has_come, &status);
    if (has_come == 0) return;
    MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, question_tag, comm_.get(), MPI_STATUS_IGNORE);
    if (stage_ == Stage::waiting_for_ends) send_notice(status.MPI_SOURCE);
  }
}

void EndWatch::wait_for_ends(double seconds) {
  if (seconds > patience_seconds_ / 15 && !std::exchange(has_told_near_ranks_, true)) {
    for (const int rank : near_ranks_) send_notice(rank);
  }
  if (seconds < next_warning_seconds_) return;
  next_warning_seconds_ = 2 * seconds;
  // A rank speaks if the next has not ended, and it knows of no lower one that does the same.
  const auto is_running = [&](int rank) {
    return incoming_.contains(rank) && !notice_from(rank).has_come();
  };
  const int next = (comm_.rank() + 1) % comm_.size();
  const auto speaks_first = [&](int rank) {
    return rank < comm_.rank() && !is_running(rank) && is_running(rank + 1);
  };
  if (!is_running(next) || std::ranges::any_of(near_ranks_, speaks_first)) return;
  std::cerr << fmt::format("rivno: still waiting: rank {} ended {} ago, and rank {} has not\n",
                           comm_.rank(), span_of_time(std::round(seconds)), next);
}

bool EndWatch::poll_at_end(bool has_failed) {
  // The calls below are then not taken for the program's.
  const ProgramCall call("MPI_Finalize");
  const std::lock_guard lock(mutex_);
  if (stage_ == Stage::running) {
    stage_ = Stage::waiting_for_ends;
    ended_at_ = now_seconds();
  }
  receive_questions();
  if (stage_ == Stage::waiting_for_ends) vote_at_end(has_failed);
  if (stage_ == Stage::waiting_for_ends) wait_for_ends(now_seconds() - ended_at_);
  // Every send is synchronous, so once all ranks have seen theirs end, nothing is in flight.
  if (stage_ == Stage::draining &&
      std::ranges::all_of(outgoing_, [](Outgoing& out) { return test(out.send); })) {
    stage_ = Stage::in_barrier;
    MPI_Ibarrier(comm_.get(), &barrier_);
  }
  if (stage_ == Stage::in_barrier && test(barrier_)) {
    stage_ = Stage::done;
    for (auto& [rank, in] : incoming_) {
      if (!test(in.receive)) MPI_Cancel(&in.receive);
      MPI_Wait(&in.receive, MPI_STATUS_IGNORE);
    }
  }
  return stage_ == Stage::done;
}

std::optional<int> EndWatch::first_failed() const {
  return first_failed_ != StallVote::none ? std::optional(first_failed_) : std::nullopt;
}

}  // namespace rivno::detail
