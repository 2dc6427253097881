// The threads that fill buffers from files, so that no worker waits in a read.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "buffer_cache.hpp"

namespace rivno::detail {

class FileReaders {
 public:
  explicit FileReaders(BufferCache& cache) : cache_(cache) {}
  FileReaders(const FileReaders&) = delete;
  FileReaders& operator=(const FileReaders&) = delete;
  ~FileReaders();

  /// Starts them the first time. They sleep while there is nothing to read.
  void create();

 private:
  void live();

  BufferCache& cache_;
  std::once_flag hired_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace rivno::detail
