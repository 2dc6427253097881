#include "fork_copy.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

namespace rivno::detail {
namespace {

struct SharedPages {
  void* start;
  /// 0 in a child, whose own children need no help.
  std::size_t bytes;
  /// During a fork.
  void* copy = MAP_FAILED;
};

struct SharedPageList {
  /// Held during a fork.
  std::mutex mutex;
  std::list<SharedPages> all;
};

// Never destroyed, since an array may be static.
SharedPageList& shared_pages() {
  static auto* const instance = new SharedPageList;
  return *instance;
}

// The parent makes the copies, since it may change the memory as soon as `fork` has returned.
void copy_before_fork() {
  shared_pages().mutex.lock();
  for (SharedPages& pages : shared_pages().all) {
    if (pages.bytes == 0) continue;
    pages.copy = mmap(nullptr, pages.bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages.copy != MAP_FAILED) std::memcpy(pages.copy, pages.start, pages.bytes);
  }
}

void drop_copies_in_parent() {
  for (SharedPages& pages : shared_pages().all) {
    if (pages.copy != MAP_FAILED) munmap(std::exchange(pages.copy, MAP_FAILED), pages.bytes);
  }
  shared_pages().mutex.unlock();
}

void adopt_copies_in_child() {
  for (SharedPages& pages : shared_pages().all) {
    void* const copy = std::exchange(pages.copy, MAP_FAILED);
    // UCX replaces `mremap` with a function that ignores the new address.
    const bool has_moved =
        copy != MAP_FAILED && syscall(SYS_mremap, copy, pages.bytes, pages.bytes,
                                      MREMAP_MAYMOVE | MREMAP_FIXED, pages.start) != -1;
    // With no memory for a copy, a child that uses the pages crashes, and never reads wrong values.
    if (!has_moved) mprotect(pages.start, pages.bytes, PROT_NONE);
    pages.bytes = 0;
  }
  shared_pages().mutex.unlock();
}

}  // namespace

std::shared_ptr<void> copied_on_fork(const std::shared_ptr<void>& start, std::size_t bytes) {
  [[maybe_unused]] static const int has_handlers =
      pthread_atfork(copy_before_fork, drop_copies_in_parent, adopt_copies_in_child);
  const std::size_t in_page = reinterpret_cast<std::uintptr_t>(start.get()) % getpagesize();
  std::list<SharedPages> entry{{static_cast<std::byte*>(start.get()) - in_page, in_page + bytes}};
  const auto place = entry.begin();
  {
    const std::lock_guard lock(shared_pages().mutex);
    shared_pages().all.splice(shared_pages().all.end(), entry);
  }
  return {start.get(), [start, place](void* /*start*/) {
            const std::lock_guard lock(shared_pages().mutex);
            shared_pages().all.erase(place);
          }};
}

}  // namespace rivno::detail
