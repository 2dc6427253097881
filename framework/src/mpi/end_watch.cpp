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
  may_ask_ = level == MPI_THREAD_MULTIPLE;
  for (const int rank : near_ranks_) expect_notice(rank);
  link_wrappers();
  begin_watching_calls();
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
    if (awaited == awaits_any_sender && !may_ask_ && sends_no_more(rank) &&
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
  if (!knows_of_an_end()) return;
  for (int rank = 0; rank < comm_.size(); ++rank) ask(rank);
}

void EndWatch::look() {
  const std::lock_guard lock(mutex_);
  if (stage_ != Stage::running) return;
  const double now = now_seconds();
  if (const ProgramWait wait = current_wait(); std::exchange(wait_, wait) != wait) {
    waiting_since_ = now;
    missing_since_.reset();
    return;
  }
  if (wait_.awaited == awaits_unknown) return;
  // Another rank may abort the job.
  if (knows_of_an_end()) try_flush_stdout();
  const std::optional<int> missing = missing_rank(wait_.awaited);
  if (!missing) {
    missing_since_.reset();
    if (may_ask_ && now - waiting_since_ > patience_seconds_ / 3) ask_for_notices(wait_.awaited);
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
  const std::lock_guard lock(mutex_);
  if (stage_ == Stage::running) {
    stage_ = Stage::waiting_for_ends;
    ended_at_ = now_seconds();
    if (has_failed) first_failed_ = comm_.rank();
    MPI_Iallreduce(MPI_IN_PLACE, &first_failed_, 1, MPI_INT, MPI_MIN, comm_.get(), &collective_);
  }
  receive_questions();
  if (stage_ == Stage::waiting_for_ends) {
    if (test(collective_))
      stage_ = Stage::draining;
    else
      wait_for_ends(now_seconds() - ended_at_);
  }
  // Every send is synchronous, so once all ranks have seen theirs end, nothing is in flight.
  if (stage_ == Stage::draining &&
      std::ranges::all_of(outgoing_, [](Outgoing& out) { return test(out.send); })) {
    stage_ = Stage::in_barrier;
    MPI_Ibarrier(comm_.get(), &collective_);
  }
  if (stage_ == Stage::in_barrier && test(collective_)) {
    stage_ = Stage::done;
    for (auto& [rank, in] : incoming_) {
      if (!test(in.receive)) MPI_Cancel(&in.receive);
      MPI_Wait(&in.receive, MPI_STATUS_IGNORE);
    }
  }
  return stage_ == Stage::done;
}

std::optional<int> EndWatch::first_failed() const {
  return first_failed_ != none ? std::optional(first_failed_) : std::nullopt;
}

}  // namespace rivno::detail
