// A rank's one copy of the large data that many calls use. Its workers map that copy.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "cli/system.hpp"
#include "outcome.hpp"

namespace rivno::python {

using cli::checked;
using cli::Descriptor;

using BlobId = std::int64_t;
using BlobFile = std::shared_ptr<const Descriptor>;

/// A file in memory with those bytes.
BlobFile make_blob_file(ByteView bytes);

/// Safe for all threads.
class BlobStore {
 public:
  /// Ids must rise.
  void add(BlobId id, BlobFile file);
  void drop(BlobId id);

  /// Null where it has been dropped, or has not come yet.
  [[nodiscard]] BlobFile find(BlobId id) const;
  [[nodiscard]] bool is_dropped(BlobId id) const;
  [[nodiscard]] std::uint64_t drops() const { return drops_; }

 private:
  mutable std::mutex mutex_;
  std::map<BlobId, BlobFile> files_;
  BlobId last_id_ = 0;
  std::atomic<std::uint64_t> drops_ = 0;
};

/// While it lasts, every rank keeps the blob.
struct Blob {
  BlobId id = 0;
  std::uint64_t bytes = 0;
};
using Blobs = std::vector<std::shared_ptr<Blob>>;

}  // namespace rivno::python
