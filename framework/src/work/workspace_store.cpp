#include "workspace_store.hpp"

#include <algorithm>

namespace rivno::detail {
namespace {

// Where a digest would leave a part out, the plain bytes stand in. Equal values may differ in
// those, which costs a new workspace, but different values never agree.
std::uint64_t hash_of_fingerprint(const std::function<void(Writer&)>& write) {
  Digest digest;
  Writer to_digest(digest);
  write(to_digest);
  if (digest.is_whole) return digest.hash;
  Bytes bytes;
  Writer to_bytes(bytes);
  write(to_bytes);
  digest.add(bytes);
  return digest.hash;
}

struct BorrowedWorkspace {
  ~BorrowedWorkspace() {
    if (workspace) store.give_back(type, fingerprint, std::move(workspace));
  }

  WorkspaceStore& store;
  std::type_index type;
  std::uint64_t fingerprint;
  std::shared_ptr<void> workspace{};
};

}  // namespace

std::shared_ptr<void> WorkspaceStore::take(std::type_index type, std::uint64_t fingerprint) {
  const std::lock_guard lock(mutex_);
  Kept& kept = kept_[type];
  // Under the lock, so that no worker makes a new workspace before the old ones have gone.
  if (std::exchange(kept.fingerprint, fingerprint) != fingerprint) kept.spares.clear();
  if (kept.spares.empty()) return nullptr;
  auto spare = std::ranges::find(kept.spares, std::this_thread::get_id(), &Spare::last_user);
  if (spare == kept.spares.end()) spare = kept.spares.begin();
  std::shared_ptr<void> workspace = std::move(spare->workspace);
  kept.spares.erase(spare);
  return workspace;
}

void WorkspaceStore::give_back(std::type_index type, std::uint64_t fingerprint,
                               std::shared_ptr<void> workspace) try {
  const std::lock_guard lock(mutex_);
  Kept& kept = kept_[type];
  if (kept.fingerprint == fingerprint)
    kept.spares.push_back({std::move(workspace), std::this_thread::get_id()});
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next call makes another.
}

std::shared_ptr<void> borrow_workspace(WorkspaceStore& store, const std::type_info& type,
                                       const std::function<void(Writer&)>& write_fingerprint,
                                       const std::function<std::shared_ptr<void>()>& make) {
  const std::shared_ptr<BorrowedWorkspace> borrowed(
      new BorrowedWorkspace{store, type, hash_of_fingerprint(write_fingerprint)});
  borrowed->workspace = store.take(type, borrowed->fingerprint);
  if (!borrowed->workspace) borrowed->workspace = make();
  return {borrowed, borrowed->workspace.get()};
}

}  // namespace rivno::detail
