// The checkpoint on disk, which rank 0 keeps locked. Records are appended, and count only once they
// are durable and the header covers them, so a crash at any moment leaves a whole checkpoint.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <filesystem>
#include <memory>
#include <string>

#include "files/fence.hpp"
#include "index.hpp"

namespace rivno::detail {

/// `read` is safe for all threads, and the rest for one at a time.
class CheckpointStore : boost::noncopyable {
 public:
  /// Throws Error where the path cannot be written, is in use, or holds what must not be replaced.
  CheckpointStore(const std::string& path, bool resume);
  ~CheckpointStore();

  /// What the program goes on from.
  [[nodiscard]] const CheckpointIndex& saved() const { return saved_; }
  /// Takes the places of that index, also after the file has been replaced.
  [[nodiscard]] Bytes read(FileRange place) const { return original_->read(place); }

  // Where these two throw, the last checkpoint stands.
  void append(ByteView records);
  /// `snapshots` are records that the next commit is likely to replace.
  void commit(ByteView snapshots, bool program_ended);

 private:
  /// False if the file is still locked by a rank of an earlier start.
  bool open_and_lock(const std::string& name);
  void read_saved();
  /// Replaces the file with a copy, which no rank of an earlier start has open.
  void take_over(bool is_locked);
  [[nodiscard]] std::shared_ptr<PosixFile> open_draft() const;
  /// Replaces the file with one that has only the records of the index.
  void rewrite(const CheckpointIndex& index);

  const std::optional<Fence> fence_ = Fence::of_process();
  std::filesystem::path path_;
  std::filesystem::path draft_;
  bool has_locks_ = true;
  bool was_created_ = false;
  std::shared_ptr<PosixFile> original_;
  CheckpointIndex saved_;

  std::shared_ptr<PosixFile> file_;
  /// It covers all that has been appended. Empty while the file has no log to append to.
  std::optional<CheckpointHeader> appended_;
  /// About how much of the file is not old snapshots.
  std::uint64_t lasting_bytes_ = 0;
  /// A sync has failed, after which what was appended may never reach the disk.
  bool is_in_doubt_ = false;
};

}  // namespace rivno::detail
