// Keeps the workspaces of function objects between a Runtime's calls.
#pragma once

#include <memory>
#include <mutex>
#include <rivno/detail/workspace.hpp>
#include <thread>
#include <typeindex>
#include <unordered_map>
#include <vector>

namespace rivno::detail {

/// For each type of function object, it keeps only the workspaces of the latest fingerprint. Safe
/// for all threads.
class WorkspaceStore {
 public:
  /// Null where there is none to spare.
  std::shared_ptr<void> take(std::type_index type, std::uint64_t fingerprint);
  void give_back(std::type_index type, std::uint64_t fingerprint, std::shared_ptr<void> workspace);

 private:
  struct Spare {
    std::shared_ptr<void> workspace;
    /// It probably has the workspace in its cache, and in its NUMA domain.
    std::thread::id last_user;
  };
  struct Kept {
    std::uint64_t fingerprint = 0;
    std::vector<Spare> spares;
  };

  std::mutex mutex_;
  std::unordered_map<std::type_index, Kept> kept_;
};

}  // namespace rivno::detail
