// A Runtime's distributed arrays, by the numbers that other ranks ask for them with.
#pragma once

#include <map>
#include <mutex>

#include "source.hpp"

namespace rivno::detail {

/// Safe for all threads. An array goes when its last handle does.
class Store {
 public:
  [[nodiscard]] std::uint64_t unused_id() const { return last_id_ + 1; }

  void add(const SharedSource& array) {
    const std::lock_guard lock(mutex_);
    std::erase_if(arrays_, [](const auto& entry) { return entry.second.expired(); });
    arrays_[array->id] = array;
    last_id_ = array->id;
  }

  /// Null if it has gone.
  [[nodiscard]] SharedSource find(std::uint64_t id) const {
    const std::lock_guard lock(mutex_);
    const auto found = arrays_.find(id);
    return found == arrays_.end() ? nullptr : found->second.lock();
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::weak_ptr<const Source>> arrays_;
  std::uint64_t last_id_ = 0;
};

}  // namespace rivno::detail
