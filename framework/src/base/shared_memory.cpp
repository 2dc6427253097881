#include "shared_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

namespace rivno::detail {
namespace {

/// Gives a descriptor, or -1.
int open_memory_file(int process, const std::string& name) {
  namespace fs = std::filesystem;
  const std::string wanted = fmt::format("/memfd:{} (deleted)", name);
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", process), error);
       entry != fs::directory_iterator(); entry.increment(error)) {
    if (fs::read_symlink(entry->path(), error) == wanted)
      return open(entry->path().c_str(), O_RDWR | O_CLOEXEC);
  }
  return -1;
}

}  // namespace

SharedMemory::SharedMemory(const std::string& name, std::size_t bytes)
    : descriptor_(memfd_create(name.c_str(), MFD_CLOEXEC)) {
  // Past `ulimit -f`, the process would get a signal.
  rlimit most{};
  getrlimit(RLIMIT_FSIZE, &most);
  if (descriptor_ >= 0 &&
      (bytes > most.rlim_cur || ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0))
    close(std::exchange(descriptor_, -1));
}

SharedMemory::~SharedMemory() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::shared_ptr<void> map_shared_memory(int process, const std::string& name, std::size_t bytes) {
  const int descriptor = open_memory_file(process, name);
  if (descriptor < 0) return nullptr;
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, [bytes](void* start) { munmap(start, bytes); }};
}

}  // namespace rivno::detail
