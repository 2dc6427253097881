// The job's ranks, as the pools of one script use them. Rank 0 opens pools, and the others follow.
#pragma once

#include <deque>

#include "pool.hpp"

namespace rivno::python {

class Cluster : boost::noncopyable {
 public:
  /// Collective.
  Cluster();
  /// On rank 0, once its pools are closed. It lets the other ranks go.
  ~Cluster();

  [[nodiscard]] int rank() const { return relay_.rank(); }

  /// On rank 0. `command` starts a worker on this rank.
  std::shared_ptr<Pool> open(const PoolSettings& settings, const Command& command);
  /// On the other ranks: takes part in each of rank 0's pools, until that rank ends.
  void serve(const Command& command);

  /// The script has not run to its end.
  void note_failure();

 private:
  struct Order {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(ends, reuses_engine, settings);
    }

    bool ends = false;
    bool reuses_engine = false;
    PoolSettings settings{};
  };

  std::shared_ptr<Pool> make_pool(const Order& order, const Command& command);
  void let_others_go();

  /// A variable such as RIVNO_CHECKPOINT names one file for the whole script, so the pools that
  /// follow one another then share an engine.
  std::shared_ptr<HeldEngine> kept_engine_;
  std::mutex mutex_;
  std::condition_variable has_orders_;
  std::deque<Order> orders_;
  Relay relay_;
};

}  // namespace rivno::python
