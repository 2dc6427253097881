#include "relay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/error.hpp>

#include "base/clock.hpp"
#include "mpi/abort.hpp"

namespace rivno::python {

Relay::Relay() : rank_(detail::rank_in_world()), ranks_(detail::ranks_in_world()) {
  if (ranks_ == 1) return;
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_MULTIPLE) {
    throw Error(
        "an Executor on several ranks needs MPI_THREAD_MULTIPLE; leave mpi4py.rc.thread_level at "
        "'multiple'");
  }
  transport_ = std::make_unique<detail::Transport>(detail::Communicator::duplicate(MPI_COMM_WORLD));
  before_finalize([] {});
}

Relay::~Relay() {
  session_.before_finalize(nullptr);
  leave();
}

void Relay::listen(Handler handler) {
  if (ranks_ == 1) return;
  handler_ = std::move(handler);
  wake();
  thread_ = std::thread([this] { run(); });
}

void Relay::before_finalize(std::function<void()> last_words) {
  session_.before_finalize([this, say = std::move(last_words)] {
    say();
    leave();
  });
}

void Relay::leave() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<detail::Transport> transport = std::move(transport_);
  woken_.notify_all();
  lock.unlock();
  std::call_once(joined_, [this] {
    if (thread_.joinable()) thread_.join();
  });
  if (!transport) return;
  transport->begin_drain();
  detail::MpiSession::retire(std::move(transport));
}

void Relay::wake() {
  const std::lock_guard lock(mutex_);
  active_at_ = detail::now_seconds();
  woken_.notify_all();
}

void Relay::post(int to, const detail::Packet& packet) {
  if (!transport_) return;
  transport_->send(to, packet);
  const double now = detail::now_seconds();
  // It is still taking its shortest naps otherwise.
  if (now - std::exchange(active_at_, now) > 1e-3) woken_.notify_all();
}

void Relay::pass_down(const detail::Packet& packet) {
  constexpr int fan_out = 16;
  for (int child = rank_ * fan_out + 1; child <= (rank_ + 1) * fan_out && child < ranks_; ++child)
    post(child, packet);
}

std::optional<detail::Arrival> Relay::next_message() {
  while (!early_.contains(broadcasts_ + 1)) {
    std::optional<detail::Arrival> arrival = transport_->receive();
    if (!arrival) return std::nullopt;
    if (arrival->lost_bytes > 0) {
      detail::abort_job(1, fmt::format("rank {} has no memory for a message of {} bytes", rank_,
                                       arrival->lost_bytes));
    }
    detail::Reader reader(*arrival->packet);
    const auto number = read<std::uint64_t>(reader);
    if (number == 0) return arrival;
    pass_down(arrival->packet);
    early_.emplace(number, std::move(*arrival));
  }
  return std::move(early_.extract(++broadcasts_).mapped());
}

// MPI cannot wake a thread, so this one naps. Its naps grow with the silence, so that their delay
// is a small share of it.
void Relay::run() try {
  std::unique_lock lock(mutex_);
  while (transport_) {
    if (const std::optional<detail::Arrival> arrival = next_message()) {
      lock.unlock();
      detail::Reader reader(ByteView(*arrival->packet).subspan(sizeof broadcasts_));
      handler_(arrival->from, reader);
      lock.lock();
      active_at_ = detail::now_seconds();
      continue;
    }
    const double longest = transport_->is_transferring() ? 100e-6 : awaits_replies ? 1e-3 : 20e-3;
    const double nap = std::clamp((detail::now_seconds() - active_at_) / 32, 20e-6, longest);
    woken_.wait_for(lock, std::chrono::duration<double>(nap));
  }
} catch (const std::exception& error) {
  detail::abort_job(1, fmt::format("rank {} cannot go on: {}", rank_, error.what()));
}

}  // namespace rivno::python
