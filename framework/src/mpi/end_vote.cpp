#include "end_vote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "abort.hpp"
#include "balancer/policy/victims.hpp"
#include "base/clock.hpp"
#include "base/flush.hpp"

namespace rivno::detail {

EndVote::EndVote(const Communicator& world, double patience_seconds, bool is_on_one_host)
    : comm_(Communicator::duplicate(world.get())),
      patience_seconds_(patience_seconds),
      sampler_(std::in_place),
      next_warning_seconds_(patience_seconds) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  all_may_vote_ = std::ranges::min(comm_.all_gather(level)) == MPI_THREAD_MULTIPLE;
  if (!all_may_vote_ && is_on_one_host && comm_.size() > 1) host_times_.emplace(comm_);
  const SpanningTree tree(comm_.rank(), comm_.size());
  for (const int child : tree.children) neighbours_.push_back({child});
  if (tree.parent >= 0) neighbours_.push_back({tree.parent});
  for (Neighbour& neighbour : neighbours_) {
    MPI_Irecv(&neighbour.ended_rank, 1, MPI_INT, neighbour.rank, 0, comm_.get(),
              &neighbour.receive);
  }
}

// A word that is read while MPI writes it gives at worst a wrong rank in a message.
[[gnu::no_sanitize("thread")]] int EndVote::peek_at_notices() const {
  int first = none;
  for (const Neighbour& neighbour : neighbours_) {
    const int rank = static_cast<const volatile int&>(neighbour.ended_rank);
    if (rank < first) first = rank;
  }
  return first;
}

void EndVote::send_notices(int ended_rank) {
  if (notice_ != none) return;
  notice_ = ended_rank;
  for (Neighbour& neighbour : neighbours_)
    MPI_Isend(&notice_, 1, MPI_INT, neighbour.rank, 0, comm_.get(), &neighbour.send);
}

void EndVote::look() {
  const std::lock_guard lock(mutex_);
  if (ended_at_) return;
  const int ended_rank = host_times_ ? host_times_->ended_rank().value_or(none) : peek_at_notices();
  if (ended_rank == none) return;
  const double now = now_seconds();
  const std::optional<double> since = sampler_->look(now);
  if (!since) return;
  try_flush_stdout();
  if (host_times_) return host_times_->note_blocked(*since, now);
  if (all_may_vote_) {
    send_notices(ended_rank);
    if (finish_round(now) && now - finished_at_ >= steady_seconds())
      join_round({.blocked = comm_.rank()}, *since, now);
    sampler_->forgive_sleeps();
  } else if (now - *since >= next_warning_seconds_) {
    next_warning_seconds_ *= 2;
    std::cerr << fmt::format(
        "rivno: rank {} has waited {:.0f} s in an MPI call of the program's, and rank {} has "
        "ended\n",
        comm_.rank(), now - *since, ended_rank);
  }
}

bool EndVote::poll_at_end(bool has_failed) {
  const std::lock_guard lock(mutex_);
  const double now = now_seconds();
  if (!ended_at_) ended_at_ = now;
  sampler_.reset();
  if (now - *ended_at_ > steady_seconds() / 5) {
    send_notices(comm_.rank());
    if (host_times_) host_times_->note_ended(*ended_at_, now);
  }
  if (const auto blocked = host_times_ ? host_times_->deadlock(steady_seconds()) : std::nullopt;
      blocked && host_times_->ended_rank() == comm_.rank())
    abort_deadlock(*blocked);
  if (!finish_round(now)) return false;
  if (!result_ || result_->blocked != none) {
    if (result_ && result_->is_steady != 0 && result_->ended == comm_.rank())
      abort_deadlock(result_->blocked);
    join_round({.ended = comm_.rank(), .failed = has_failed ? comm_.rank() : none}, *ended_at_,
               now);
    return false;
  }
  // Every receive needs its message.
  send_notices(comm_.rank());
  return std::ranges::all_of(
      neighbours_, [](Neighbour& other) { return test(other.send) && test(other.receive); });
}

void EndVote::join_round(Ballot own, double waiting_since, double now) {
  own_ = own;
  own_.is_steady = waiting_since <= std::exchange(joined_at_, now) ? 1 : 0;
  MPI_Iallreduce(&own_, &incoming_, sizeof(Ballot) / sizeof(own.ended), MPI_INT, MPI_MIN,
                 comm_.get(), &round_);
}

bool EndVote::finish_round(double now) {
  if (round_ == MPI_REQUEST_NULL) return true;
  if (!test(round_)) return false;
  result_ = incoming_;
  finished_at_ = now;
  return true;
}

std::optional<int> EndVote::first_failed() const {
  return result_ && result_->failed != none ? std::optional(result_->failed) : std::nullopt;
}

void EndVote::abort_deadlock(int blocked_rank) const {
  abort_job(1, fmt::format("rank {} has ended, but rank {} and any others that remain are blocked "
                           "in MPI calls of the program's; aborting the job. If those calls are "
                           "only slow, raise --rivno-patience",
                           comm_.rank(), blocked_rank));
}

}  // namespace rivno::detail
