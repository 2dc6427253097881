#include "streams.hpp"

#include <fmt/format.h>

namespace run {
namespace {

constexpr std::size_t stream_block_bytes = 1 << 16;

/// Sets errno where it returns false.
bool write_all(int descriptor, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    std::array room{pollfd{descriptor, POLLOUT, 0}};
    if (count < 0) cli::poll_for(room, INFINITY);
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

Input::Input(const std::filesystem::path& folder)
    : first_offset_(isatty(STDIN_FILENO) != 0 ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  if (first_offset_ >= 0) return;
  kept_ = cli::Descriptor(
      cli::checked(open((folder / "input").c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                   fmt::format("cannot write in '{}'", folder.string())));
}

cli::Descriptor Input::rewind() {
  if (first_offset_ >= 0) {
    lseek(STDIN_FILENO, first_offset_, SEEK_SET);
    return cli::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  }
  cli::Pipe pipe;
  to_launcher_ = std::move(pipe.writer);
  fcntl(to_launcher_.get(), F_SETFL, O_NONBLOCK);
  given_bytes_ = 0;
  return std::move(pipe.reader);
}

bool Input::wants_more() const {
  // Reading its terminal would stop a job that is in the background.
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return to_launcher_.get() >= 0 && given_bytes_ == kept_bytes_ && !has_ended_ &&
         (foreground <= 0 || foreground == getpgrp());
}

void Input::add_events(std::vector<pollfd>& events) const {
  if (wants_more()) events.push_back(cli::readable(STDIN_FILENO));
  if (given_bytes_ < kept_bytes_) events.push_back({to_launcher_.get(), POLLOUT, 0});
}

void Input::advance() {
  if (to_launcher_.get() < 0) return;
  std::vector<char> block(stream_block_bytes);
  if (std::array event{cli::readable(STDIN_FILENO)}; wants_more() && cli::poll_for(event, 0) > 0) {
    const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
    has_ended_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
    if (count > 0 && !write_all(kept_.get(), std::span(block).first(count)))
      cli::checked(-1, "cannot keep the standard input for a restart");
    kept_bytes_ += std::max<ssize_t>(count, 0);
  }
  if (given_bytes_ < kept_bytes_) {
    const ssize_t count = cli::checked(pread(kept_.get(), block.data(), block.size(), given_bytes_),
                                       "cannot read the kept standard input");
    const ssize_t given = write(to_launcher_.get(), block.data(), count);
    if (given < 0 && errno == EPIPE) to_launcher_ = cli::Descriptor();
    given_bytes_ += std::max<ssize_t>(given, 0);
  }
  if (has_ended_ && given_bytes_ == kept_bytes_) to_launcher_ = cli::Descriptor();
}

Output::Output(int stream) : stream_(stream), thread_([this] { copy(); }) {}

bool Output::is_busy() { return has_written_.exchange(false) || is_writing_; }

void Output::divert_to(int stream) {
  std::array event{cli::readable(pipe_.reader.get())};
  if (cli::poll_for(event, 0) == 0) diversion_ = stream;
}

void Output::finish() {
  stop_.writer = cli::Descriptor();
  if (thread_.joinable()) thread_.join();
}

void Output::copy() {
  std::vector<char> block(stream_block_bytes);
  while (true) {
    std::array events{cli::readable(pipe_.reader.get()), cli::readable(stop_.reader.get())};
    if (cli::poll_for(events, INFINITY) <= 0) continue;
    if (events[0].revents == 0) return;
    const int diversion = diversion_;
    const ssize_t count = read(pipe_.reader.get(), block.data(), block.size());
    if (count <= 0 || error_ != 0 || is_muted_) continue;
    is_writing_ = has_written_ = true;
    if (!write_all(diversion >= 0 ? diversion : stream_, std::span(block).first(count)))
      error_ = errno;
    is_writing_ = false;
  }
}

}  // namespace run
