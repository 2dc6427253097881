// One rank's part of an Executor. Rank 0's takes the script's work, and directs the others.
#pragma once

#include "calls.hpp"
#include "held_engine.hpp"
#include "map.hpp"

namespace rivno::python {

struct PoolSettings {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(keywords, limits);
  }

  Keywords keywords;
  ItemLimits limits;
};

/// Safe for all threads.
class Pool : public std::enable_shared_from_this<Pool>, boost::noncopyable {
 public:
  /// Collective.
  Pool(std::shared_ptr<HeldEngine> engine, const PoolSettings& settings, Command command);
  ~Pool();

  /// The workers of all ranks.
  [[nodiscard]] int size() const;
  [[nodiscard]] bool has_checkpoint() const { return has_checkpoint_; }
  Calls& calls() { return calls_; }

  // These are for rank 0.
  /// Each worker's process gets `setup` before anything else.
  void start(const SharedBytes& setup);
  std::shared_ptr<Blob> share(ByteView bytes);
  void submit(CallId id, SharedBytes function, SharedBytes arguments);
  /// It sets the spec's id and epoch. Maps run one after another.
  std::shared_ptr<Map> map(MapSpec spec, MapInputs inputs);
  void cancel_map(std::int64_t id);
  /// Cancels all work that has not started, and leaves the running calls alone.
  void cancel_all();
  /// Cancels all work, and kills the processes that are in it.
  void interrupt();
  /// Once no call is left. It waits for the maps, and until every rank's processes have exited.
  void close(bool has_failed);

  /// For the other ranks: rank 0 needs nothing more of this one.
  [[nodiscard]] bool is_closed();

 private:
  void handle(int from, detail::Reader& message);
  void enqueue(std::shared_ptr<Map> map, MapInputs inputs);
  void run_maps();
  void note_closing();
  void note_closed(int ranks);

  std::shared_ptr<HeldEngine> engine_;
  const bool has_checkpoint_;
  const std::vector<int> workers_of_ranks_;
  Relay relay_;
  Workers workers_;
  Calls calls_;

  /// Keeps what is numbered in the order of its broadcasts. It is taken before `mutex_`.
  std::mutex order_mutex_;
  BlobId last_blob_ = 0;
  std::int64_t last_map_ = 0;

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first is running.
  std::deque<std::pair<std::shared_ptr<Map>, MapInputs>> maps_;
  bool is_closing_ = false;
  int closed_ranks_ = 0;
  std::thread thread_;
};

}  // namespace rivno::python
