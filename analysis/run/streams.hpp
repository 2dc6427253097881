// The program's standard input and output, which last across its starts.
#pragma once

#include <atomic>
#include <filesystem>
#include <thread>
#include <vector>

#include "system.hpp"

namespace run {

/// Gives each start all of this process's standard input. What comes from a pipe or a terminal is
/// kept in a file for that, and read only as fast as the launcher takes it.
class Input {
 public:
  explicit Input(const std::filesystem::path& folder);

  /// The standard input of a new start.
  cli::Descriptor rewind();
  void add_events(std::vector<pollfd>& events) const;
  void advance();

 private:
  [[nodiscard]] bool wants_more() const;

  /// Negative unless standard input is a file.
  const off_t first_offset_;
  cli::Descriptor kept_;
  off_t kept_bytes_ = 0;
  bool has_ended_ = false;
  cli::Descriptor to_launcher_;
  off_t given_bytes_ = 0;
};

/// Copies what comes through a pipe to one of this process's streams, on a thread of its own, since
/// that may block.
class Output {
 public:
  explicit Output(int stream);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() { finish(); }

  [[nodiscard]] int descriptor() const { return pipe_.writer.get(); }
  /// It has written since the last call, or is waiting to.
  bool is_busy();
  /// The errno of a failed write, after which it drops the output; or 0.
  [[nodiscard]] int error() const { return error_; }
  /// Does nothing while bytes are waiting, which must go where they were meant to.
  void divert_to(int stream);
  void end_diversion() { diversion_ = -1; }
  /// While it is muted, it drops what comes.
  void mute(bool is_muted) { is_muted_ = is_muted; }
  /// Writes what has come, and stops.
  void finish();

 private:
  void copy();

  const int stream_;
  cli::Pipe pipe_;
  cli::Pipe stop_;
  std::atomic<int> diversion_ = -1;
  std::atomic<bool> is_muted_ = false;
  std::atomic<bool> is_writing_ = false;
  std::atomic<bool> has_written_ = false;
  std::atomic<int> error_ = 0;
  std::thread thread_;
};

}  // namespace run
