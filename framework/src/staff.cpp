#include "staff.hpp"

#include <algorithm>
#include <thread>

#include "clock.hpp"
#include "mpi_session.hpp"
#include "stint.hpp"

namespace rivno::detail {

Staff::Staff(Switchboard& switchboard, Board& board, const Options& options,
             const Placement& placement, int rank)
    : switchboard_(switchboard),
      board_(board),
      serial_(options.backend == Backend::serial),
      workers_poll_(serial_ || placement.threads.size() == 1 || MpiSession::allows_any_thread()),
      caller_leads_(serial_ || (workers_poll_ && options.stack_size == 0)),
      stack_bytes_(options.stack_size),
      spin_seconds_(waiting::spin_seconds(placement.crowded)),
      crew_(Crew::hire(placement.threads[rank], options.stack_size)) {
  if (!caller_leads_) {
    hire_leader();
  } else if (!serial_ && placement.threads.size() > 1) {
    hire_attendant();
  }
}

Staff::~Staff() { switchboard_.attendant_bell().ring(); }

void Staff::hire_leader() {
  const auto errand = [this] {
    // Read first, since the program's next call may begin as soon as a batch has ended.
    const bool is_batch = in_batch_;
    (*errand_)();
    if (is_batch) return;
    leading_ = false;
    switchboard_.attendant_bell().ring();
  };
  if (!leader_) leader_.emplace(errand, stack_bytes_);
}

// It finds out that a job has ended only when it next wakes, so a quick run of jobs never has to
// wake it.
void Staff::hire_attendant() {
  const auto errand = [this] { attend([this] { return !leading_ && !in_batch_; }); };
  if (!attendant_) attendant_.emplace(errand, stack_bytes_);
}

void Staff::cover_long_pieces() {
  if (caller_leads_ && !serial_) hire_attendant();
}

Staff::Roles Staff::roles(bool brief_pieces) const {
  if (in_batch_) return {true, workers_poll_ ? Pollers::all : Pollers::none};
  if (workers_poll_) return {caller_leads_, Pollers::all};
  return brief_pieces && stack_bytes_ == 0 ? Roles{true, Pollers::leader}
                                           : Roles{false, Pollers::none};
}

void Staff::lead(Roles roles, const std::function<void()>& leader, Exchange& exchange,
                 RowStream* stream) {
  if (in_batch_) {
    leader();
  } else if (roles.caller_leads) {
    leading_ = true;
    if (attendant_) attendant_->send();
    leader();
    leading_ = false;
  } else {
    errand_ = &leader;
    leading_ = true;
    leader_->send();
    attend([this] { return !leading_; }, stream, &exchange);
  }
  const bool polls = workers_poll_ || !in_batch_;
  for (Backoff backoff(spin_seconds_); !exchange.has_ended();) {
    if (polls && switchboard_.poll()) {
      backoff.reset();
    } else {
      backoff.pause(polls && switchboard_.is_transferring());
    }
  }
}

void Staff::begin_batch(const std::function<void()>& leader) {
  if (!serial_) hire_leader();
  if (!serial_ && workers_poll_) hire_attendant();
  errand_ = &leader;
  in_batch_ = true;
  if (leader_) leader_->send();
  if (attendant_) attendant_->send();
}

void Staff::end_batch() {
  in_batch_ = false;
  wake_caller();
}

void Staff::wait_until(const std::function<bool()>& done) {
  if (!workers_poll_) return attend(done);
  for (auto ticket = caller_bell_.ticket(); !done(); ticket = caller_bell_.ticket()) {
    caller_bell_.wait(ticket);
  }
}

void Staff::wake_caller() { (workers_poll_ ? caller_bell_ : switchboard_.attendant_bell()).ring(); }

void Staff::stand_in() {
  if (!workers_poll_) switchboard_.poll();
}

void Staff::work(int threads, int workers, const Crew::Body& body) {
  const int in_crew = std::max(threads, 1);
  const int drivers = workers - in_crew;
  if (drivers == 0) return crew_->run(in_crew, body);
  if (drivers > most_drivers_) {
    drivers_ = Crew::of_own_threads(1 + drivers, stack_bytes_);
    most_drivers_ = drivers;
  }
  drivers_->run(1 + drivers, [&](int index) {
    index == 0 ? crew_->run(in_crew, body) : body(in_crew - 1 + index);
  });
}

void Staff::attend(const std::function<bool()>& done, RowStream* stream, Exchange* exchange) {
  const Board::Duty duty(board_);
  Doorbell& bell = switchboard_.attendant_bell();
  Backoff backoff(spin_seconds_);
  double rest_seconds = waiting::shortest_attendant_nap_seconds;
  for (Doorbell::Ticket ticket = bell.ticket(); !done(); ticket = bell.ticket()) {
    const bool watched = switchboard_.watched() || now_seconds() - switchboard_.last_worker_poll() <
                                                       waiting::fresh_poll_seconds;
    if (watched && stream == nullptr) {
      rest_seconds = std::min(2 * rest_seconds, switchboard_.is_transferring()
                                                    ? waiting::usual_nap_seconds
                                                    : waiting::longest_rest_seconds);
      bell.wait(ticket, rest_seconds);
      continue;
    }
    rest_seconds = waiting::shortest_attendant_nap_seconds;
    const bool news = switchboard_.poll();
    if (stream != nullptr && consume(*stream, *exchange)) continue;
    // Other ranks wait for this one to begin a call, however long its workers' pieces are.
    if (board_.do_chore(false)) continue;
    if (news) backoff.reset();

    const bool idle = !workers_poll_ && switchboard_.all_idle();
    if (idle && backoff.spinning(switchboard_.is_transferring())) {
      std::this_thread::yield();
      continue;
    }
    const double busy_nap = switchboard_.is_transferring()
                                ? waiting::transfer_nap_seconds
                                : waiting::attendant_nap_seconds(backoff.waited_seconds());
    bell.wait(ticket, idle ? backoff.nap_seconds() : busy_nap);
    if (bell.ticket() != ticket) backoff.reset();
  }
}

}  // namespace rivno::detail
