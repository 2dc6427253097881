#include "posix_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

namespace rivno::detail {
namespace {

void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// A forked child closes these, or it would keep their locks for as long as it lives.
struct LockedDescriptors {
  // Never destroyed, since a Runtime may be static.
  static LockedDescriptors& all() {
    static auto* const instance = new LockedDescriptors;
    return *instance;
  }

  LockedDescriptors() {
    pthread_atfork([] { all().mutex.lock(); }, [] { all().mutex.unlock(); },
                   [] {
                     for (int* const descriptor : all().list) close(std::exchange(*descriptor, -1));
                     all().mutex.unlock();
                   });
  }

  void add(int& descriptor) {
    const std::lock_guard lock(mutex);
    list.insert(&descriptor);
  }
  int forget(int& descriptor) {
    const std::lock_guard lock(mutex);
    list.erase(&descriptor);
    return descriptor;
  }

  std::mutex mutex;
  std::set<int*> list;
};

}  // namespace

PosixFile::PosixFile(const std::filesystem::path& path, int flags)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  check_call(descriptor_ >= 0);
}

PosixFile::~PosixFile() { close(LockedDescriptors::all().forget(descriptor_)); }

struct stat PosixFile::status() const {
  struct stat status{};
  check_call(fstat(descriptor_, &status) == 0);
  return status;
}

Bytes PosixFile::read(FileRange range) const {
  Bytes bytes(range.size);
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count =
        pread(descriptor_, &bytes[done], bytes.size() - done, range.offset + done);
    if (count == 0) break;
    check_call(count > 0 || errno == EINTR);
    if (count > 0) done += count;
  }
  bytes.resize(done);
  return bytes;
}

void PosixFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  // A write past this limit would kill the process with SIGXFSZ.
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur) {
    throw std::system_error(EFBIG, std::generic_category());
  }
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + done);
    check_call(count >= 0 || errno == EINTR);
    if (count > 0) done += count;
  }
}

void PosixFile::sync() const { check_call(fsync(descriptor_) == 0); }

// Some file systems have no permissions, and the file is as good without.
void PosixFile::set_permissions(mode_t mode) const { fchmod(descriptor_, mode & 0777); }

bool PosixFile::try_lock() const {
  // Unlike F_SETLK's, this lock also keeps out other users of the file within this process.
  struct flock whole{};
  whole.l_type = F_WRLCK;
  LockedDescriptors::all().add(descriptor_);
  if (fcntl(descriptor_, F_OFD_SETLK, &whole) == 0) return true;
  check_call(errno == EAGAIN || errno == EACCES);
  return false;
}

}  // namespace rivno::detail
