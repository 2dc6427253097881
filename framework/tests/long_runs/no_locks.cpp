// With the variable NO_LOCKS, the program's file system refuses locks, as some Lustre mounts do.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" int fcntl(int descriptor, int command, ...) {
  if (command == F_OFD_SETLK && std::getenv("NO_LOCKS") != nullptr) {
    errno = ENOLCK;
    return -1;
  }
  std::va_list rest;
  va_start(rest, command);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  return static_cast<int>(syscall(SYS_fcntl, descriptor, command, argument));
}
