// A rank's Python processes. Maps and single calls borrow them in turn, for one request at a time.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <list>

#include "worker_process.hpp"

namespace rivno::python {

/// How many times the pool had been interrupted when some work was given to it.
using Epoch = std::uint64_t;

struct ItemLimits {
  int retries = 0;
  /// 0 is no limit.
  double timeout_seconds = 0;
};

/// Safe for all threads.
class Workers : boost::noncopyable {
 public:
  /// Says that the caller no longer wants what it waits for.
  using GivesUp = std::function<bool()>;
  class Lease;

  /// With `has_spares`, a map gets a further process while all are in long single calls.
  Workers(Command command, int count, ItemLimits its_limits, bool has_spares);
  ~Workers() { close(); }

  void start(SharedBytes setup);
  /// Once no lease is left. It waits for abandoned requests, and then for the processes to exit.
  void close();

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }
  /// Kills the processes that work for an earlier epoch.
  void interrupt() { ++epoch_; }

  const ItemLimits limits;
  BlobStore blobs;

 private:
  WorkerProcess* take(const WorkerProcess* preferred, const GivesUp& gives_up);
  void give_back(WorkerProcess& process, Epoch epoch, bool was_for_map);
  void make_idle(WorkerProcess& process);
  std::optional<Reply> wait(WorkerProcess& process, Epoch epoch, const GivesUp& gives_up) const;

  Command command_;
  int count_;
  bool has_spares_;
  SharedBytes setup_;
  std::atomic<Epoch> epoch_ = 0;

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<WorkerProcess> processes_;
  std::vector<WorkerProcess*> idle_;
  /// The threads that wait for a process, in the order of their coming.
  std::list<std::thread::id> waiting_;
  int map_leases_ = 0;
  /// Each waits for a process to end a request that was abandoned.
  std::list<std::future<void>> abandoned_;
};

/// The use of one process.
class Workers::Lease : boost::noncopyable {
 public:
  /// For single calls.
  explicit Lease(Workers& workers) : Lease(workers, nullptr, nullptr) {}
  /// For a map. It has no process if the map gave up first.
  Lease(Workers& workers, const WorkerProcess* preferred, GivesUp gives_up);
  ~Lease();

  [[nodiscard]] const WorkerProcess* process() const { return process_; }

  /// Nothing where the pool was interrupted or the caller gave up. In the second case the running
  /// item goes on to its end, and the process is free only then.
  std::optional<Reply> exchange(const Request& request, Epoch epoch);

 private:
  bool make_ready();

  Workers& workers_;
  GivesUp gives_up_;
  WorkerProcess* process_;
  Epoch epoch_ = 0;
};

}  // namespace rivno::python
