// The messages by which rank 0 directs the other ranks between and beside the runtime's runs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "mpi/session.hpp"
#include "outcome.hpp"

namespace rivno::python {

/// Safe for all threads. On a single rank it has no thread, and does nothing.
class Relay : boost::noncopyable {
 public:
  using Handler = std::function<void(int from, detail::Reader& message)>;

  /// Collective, on all of the job's ranks.
  Relay();
  ~Relay();

  /// The handler runs on the relay's own thread.
  void listen(Handler handler);
  /// Nothing is sent or handled afterwards. `last_words` is called first if it is MPI that ends.
  void leave();
  void before_finalize(std::function<void()> last_words);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }

  /// From rank 0, down a tree. The other ranks handle such messages in the order of their sending.
  template <class... Values>
  void broadcast(const Values&... values) {
    if (ranks_ == 1) return;
    const std::lock_guard lock(mutex_);
    pass_down(std::make_shared<const Bytes>(encode(++broadcasts_, values...)));
  }
  template <class... Values>
  void send(int to, const Values&... values) {
    const auto packet = std::make_shared<const Bytes>(encode(std::uint64_t{0}, values...));
    const std::lock_guard lock(mutex_);
    post(to, packet);
  }

  /// A message is likely to come soon.
  void wake();
  /// While this is set, the relay looks for messages at least once a millisecond.
  std::atomic<bool> awaits_replies = false;

 private:
  void run();
  std::optional<detail::Arrival> next_message();
  void pass_down(const detail::Packet& packet);
  void post(int to, const detail::Packet& packet);

  detail::MpiSession session_;
  int rank_ = 0;
  int ranks_ = 1;
  Handler handler_;
  std::once_flag joined_;
  std::thread thread_;

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable woken_;
  /// Null once it has left.
  std::unique_ptr<detail::Transport> transport_;
  double active_at_ = 0;
  /// Sent, or on the other ranks handled.
  std::uint64_t broadcasts_ = 0;
  /// A short packet may overtake a long one.
  std::map<std::uint64_t, detail::Arrival> early_;
};

}  // namespace rivno::python
