#include "cluster.hpp"

#include "mpi/launcher.hpp"

namespace rivno::python {

Cluster::Cluster() {
  detail::refuse_foreign_launcher();
  relay_.before_finalize([this] { let_others_go(); });
  relay_.listen([this](int /*from*/, detail::Reader& message) {
    const std::lock_guard lock(mutex_);
    orders_.push_back(read<Order>(message));
    has_orders_.notify_one();
  });
}

Cluster::~Cluster() {
  kept_engine_.reset();
  let_others_go();
}

void Cluster::let_others_go() {
  if (rank() == 0) relay_.broadcast(Order{.ends = true});
}

void Cluster::note_failure() {
  if (kept_engine_) kept_engine_->note_failure();
}

std::shared_ptr<Pool> Cluster::open(const PoolSettings& settings, const Command& command) {
  const std::lock_guard lock(mutex_);
  const Order order{.reuses_engine = kept_engine_.use_count() == 1, .settings = settings};
  relay_.broadcast(order);
  return make_pool(order, command);
}

std::shared_ptr<Pool> Cluster::make_pool(const Order& order, const Command& command) {
  if (order.reuses_engine) return std::make_shared<Pool>(kept_engine_, order.settings, command);
  const Keywords& keywords = order.settings.keywords;
  auto engine = std::make_shared<HeldEngine>(MPI_COMM_WORLD, keywords);
  const Options& in_force = (*engine)->options();
  const bool has_file_of_variable = in_force.checkpoint != keywords.checkpoint ||
                                    in_force.report != keywords.report ||
                                    in_force.trace != keywords.trace;
  if (has_file_of_variable && !kept_engine_) kept_engine_ = engine;
  return std::make_shared<Pool>(std::move(engine), order.settings, command);
}

void Cluster::serve(const Command& command) {
  std::list<std::shared_ptr<Pool>> pools;
  while (true) {
    std::unique_lock lock(mutex_);
    has_orders_.wait_for(lock, std::chrono::milliseconds(250), [this] { return !orders_.empty(); });
    const std::deque<Order> orders = std::exchange(orders_, {});
    lock.unlock();
    pools.remove_if([](const std::shared_ptr<Pool>& pool) { return pool->is_closed(); });
    for (const Order& order : orders) {
      if (order.ends) return;
      try {
        pools.push_back(make_pool(order, command));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): rank 0 has the same, and tells.
      }
    }
  }
}

}  // namespace rivno::python
