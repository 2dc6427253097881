#include "store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <rivno/error.hpp>
#include <system_error>

namespace rivno::detail {

namespace fs = std::filesystem;

CheckpointStore::CheckpointStore(const std::string& path, bool resume) {
  const auto refusal = [&](std::string_view why) {
    return Error(fmt::format("the checkpoint '{}' {}", path, why));
  };
  const char* verb = "written";
  try {
    // So that neither a link nor the program's change of folder matters.
    path_ = fs::weakly_canonical(fs::absolute(path));
    draft_ = fence_ ? fence_->draft_of(path_).string() : path_.string() + ".rivno-draft";
    if (fence_) fence_->remove_older_drafts(path_);
    const bool is_locked = open_and_lock(path);
    static_cast<void>(open_draft());
    unlink(draft_.c_str());

    verb = "read";
    read_saved();
    verb = "written";
    if (fence_ && fence_->is_restart()) take_over(is_locked);
  } catch (const std::system_error& error) {
    throw refusal(fmt::format("cannot be {}: {}", verb, error.code().message()));
  } catch (const std::runtime_error& error) {
    throw refusal(error.what());
  }

  if (!resume) {
    if (!saved_.header.program_ended && !saved_.runs.empty()) {
      throw refusal("holds unfinished work; add --resume to go on from it, or remove it");
    }
    saved_ = {};
    appended_.reset();
  }
  lasting_bytes_ = 0;
  saved_.list([this](RecordKind, std::uint64_t, FileRange place) { lasting_bytes_ += place.size; });
}

CheckpointStore::~CheckpointStore() {
  // Under `rivno run` the name may be a later start's by now.
  if (was_created_ && file_ == original_ && !fence_) unlink(path_.c_str());
}

void CheckpointStore::read_saved() {
  // A rank of an earlier start may be writing the header at this moment.
  for (int tries_left = fence_ && fence_->is_restart() ? 3 : 0;; --tries_left) {
    const std::uint64_t bytes = file_->status().st_size;
    if (bytes == 0) return;
    try {
      saved_ = read_index([this](FileRange place) { return read(place); }, bytes);
      if (saved_.version == checkpoint_version) appended_ = saved_.header;
      return;
    } catch (const Error&) {
      if (tries_left == 0) throw;
    }
  }
}

// A free lock proves little, since some file systems lock only within a host.
void CheckpointStore::take_over(bool is_locked) {
  try {
    rewrite(saved_);
  } catch (const std::system_error& error) {
    const bool lacks_room = error.code().value() == ENOSPC || error.code().value() == EDQUOT;
    if (!lacks_room || !is_locked || !has_locks_) throw;
  }
}

bool CheckpointStore::open_and_lock(const std::string& name) {
  // Another job may replace the file between its opening and its locking.
  for (bool is_current = false; !is_current;) {
    was_created_ = !fs::exists(path_);
    if (!was_created_ && !fs::is_regular_file(path_)) throw Error("is not a regular file");
    file_ = original_ = std::make_shared<PosixFile>(path_, O_RDWR | O_CREAT);
    try {
      if (!file_->try_lock()) {
        if (fence_ && fence_->is_restart()) return false;
        throw Error(
            "is in use by another job; wait for that to end, or give each job its own file");
      }
    } catch (const std::system_error& error) {
      has_locks_ = false;
      std::cerr << fmt::format(
          "rivno: warning: the checkpoint '{}' cannot be locked ({}), so take care that no other "
          "job uses it\n",
          name, error.code().message());
    }
    struct stat named{};
    is_current =
        !has_locks_ || (stat(path_.c_str(), &named) == 0 && named.st_ino == file_->status().st_ino);
  }
  was_created_ &= file_->status().st_size == 0;
  return true;
}

std::shared_ptr<PosixFile> CheckpointStore::open_draft() const {
  unlink(draft_.c_str());
  auto draft = std::make_shared<PosixFile>(draft_, O_RDWR | O_CREAT | O_EXCL);
  try {
    if (fence_) fence_->check();
  } catch (...) {
    unlink(draft_.c_str());
    throw;
  }
  return draft;
}

void CheckpointStore::append(ByteView records) {
  if (!appended_) rewrite(saved_);
  file_->write(appended_->end, records);
  appended_->cover(records);
  lasting_bytes_ += records.size();
}

void CheckpointStore::commit(ByteView snapshots, bool program_ended) {
  append(snapshots);
  lasting_bytes_ -= snapshots.size();
  appended_->program_ended = program_ended;

  // A rewrite then costs no more than the old snapshots did.
  constexpr std::uint64_t spare_bytes = 8 << 10;
  if (is_in_doubt_ || appended_->end > 2 * (lasting_bytes_ + snapshots.size()) + spare_bytes) {
    try {
      return rewrite(
          read_index([this](FileRange place) { return file_->read(place); }, *appended_));
    } catch (const std::system_error&) {
      // The disk may have no room for a second copy.
      if (is_in_doubt_) throw;
    }
  }
  is_in_doubt_ = true;
  file_->sync();
  file_->write(0, encode(*appended_));
  file_->sync();
  is_in_doubt_ = false;
}

void CheckpointStore::rewrite(const CheckpointIndex& index) {
  const std::shared_ptr<PosixFile> draft = open_draft();
  CheckpointHeader header;
  header.program_ended = index.header.program_ended;
  try {
    Bytes records;
    const auto flush = [&] {
      draft->write(header.end, records);
      header.cover(records);
      records.clear();
    };
    index.list([&](RecordKind kind, std::uint64_t run, FileRange place) {
      append_record(records, kind, run, file_->read(place));
      if (records.size() > 1 << 20) flush();
    });
    flush();
    draft->write(0, encode(header));
    draft->set_permissions(file_->status().st_mode);
    draft->sync();
    if (has_locks_) static_cast<void>(draft->try_lock());
    fs::rename(draft_, path_);
  } catch (...) {
    unlink(draft_.c_str());
    throw;
  }
  file_ = draft;
  appended_ = header;
  lasting_bytes_ = header.end;
  is_in_doubt_ = false;

  try {
    PosixFile(path_.parent_path(), O_RDONLY).sync();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // A power cut may then bring back the checkpoint before, which is whole too.
  }
}

}  // namespace rivno::detail
