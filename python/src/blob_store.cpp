#include "blob_store.hpp"

#include <sys/mman.h>

namespace rivno::python {

BlobFile make_blob_file(ByteView bytes) {
  constexpr const char* action = "cannot copy data to shared memory";
  auto file =
      std::make_shared<Descriptor>(checked(memfd_create("rivno-data", MFD_CLOEXEC), action));
  while (!bytes.empty()) {
    bytes = bytes.subspan(
        checked(TEMP_FAILURE_RETRY(write(file->get(), bytes.data(), bytes.size())), action));
  }
  return file;
}

void BlobStore::add(BlobId id, BlobFile file) {
  const std::lock_guard lock(mutex_);
  files_.emplace(id, std::move(file));
  last_id_ = id;
}

void BlobStore::drop(BlobId id) {
  const std::lock_guard lock(mutex_);
  files_.erase(id);
  ++drops_;
}

BlobFile BlobStore::find(BlobId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(id);
  return found != files_.end() ? found->second : nullptr;
}

bool BlobStore::is_dropped(BlobId id) const {
  const std::lock_guard lock(mutex_);
  return id <= last_id_ && !files_.contains(id);
}

}  // namespace rivno::python
