// The folder beside a checkpoint in which a job keeps what lasts across its starts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "connection.hpp"
#include "files/fence.hpp"

namespace run {

/// The address of the job that has this checkpoint. Throws `cli::UsageError` if there is none.
Address address_of_job(const std::string& checkpoint);

/// While one lasts, no other `rivno run` can have the checkpoint.
class StateFolder {
 public:
  /// Throws `cli::UsageError` where the checkpoint is in use or cannot be written.
  StateFolder(const std::string& checkpoint, const Address& address);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  ~StateFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return fence_.state; }
  [[nodiscard]] std::uint64_t start() const { return fence_.start; }

  /// Fences off the ranks of the start before, and sets the variables for those of a new one.
  void begin_start();
  /// Whether a file that shows progress has grown since the last call.
  bool has_progress_files_grown();

 private:
  void lock(const std::string& name);

  std::filesystem::path checkpoint_;
  bool had_checkpoint_ = false;
  rivno::detail::Fence fence_;
  cli::Descriptor lock_;
  std::map<std::string, off_t> sizes_;
};

}  // namespace run
