// Memory that several processes of one machine map. It is in no file system, so nothing is left
// behind however they end, and the size of /dev/shm does not limit it.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstddef>
#include <memory>
#include <string>

namespace rivno::detail {

/// While it lasts, other processes can map it. The memory lasts as long as any mapping does.
class SharedMemory : boost::noncopyable {
 public:
  /// Zeroed. Where the system refuses, `map_shared_memory` finds nothing.
  SharedMemory(const std::string& name, std::size_t bytes);
  ~SharedMemory();

 private:
  int descriptor_;
};

/// Of the SharedMemory by that name in `process`, which may be this one. Null where the system does
/// not allow it.
std::shared_ptr<void> map_shared_memory(int process, const std::string& name, std::size_t bytes);

}  // namespace rivno::detail
