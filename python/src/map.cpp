#include "map.hpp"

namespace rivno::python {

void Map::deliver(Segment segment) {
  const std::int64_t first = segment.items.begin;
  std::unique_lock lock(mutex_);
  arrived_.emplace(first, std::move(segment));
  if (first != next_item_) return;
  lock.unlock();
  changed_.notify_all();
}

void Map::end(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  failure_ = std::move(failure);
  changed_.notify_all();
}

std::vector<Segment> Map::take(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [this] { return has_ended_ || arrived_.contains(next_item_); });
  std::vector<Segment> ready;
  while (auto node = arrived_.extract(next_item_)) {
    next_item_ = node.mapped().items.end;
    ready.push_back(std::move(node.mapped()));
  }
  if (!ready.empty() || !has_ended_) return ready;
  if (failure_) std::rethrow_exception(failure_);
  return {{{next_item_, spec.count}, {}}};
}

}  // namespace rivno::python
