#include "worker_process.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <thread>

#include "base/clock.hpp"

namespace rivno::python {
namespace {

struct ReplyHeader {
  /// Not 0 where this is no reply yet, but asks for that blob.
  std::int64_t wanted_blob;
  std::int64_t count;
  std::int64_t result_bytes;
  std::int64_t exception_bytes;
};

iovec part_of(ByteView bytes) { return {const_cast<std::byte*>(bytes.data()), bytes.size()}; }

}  // namespace

void WorkerProcess::start(const Command& command, ByteView setup) {
  try {
    constexpr const char* action = "cannot connect to a new worker";
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), action);
    socket_ = Descriptor(ends[0]);
    const Descriptor other_end(ends[1]);
    const timeval tick{0, static_cast<suseconds_t>(tick_seconds * 1e6)};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      checked(setsockopt(socket_.get(), SOL_SOCKET, option, &tick, sizeof tick), action);

    const BlobFile file = make_blob_file(Bytes(sizeof(Shared)));
    void* const memory =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file->get(), 0);
    checked(memory == MAP_FAILED ? -1 : 0, action);
    shared_.reset(new (memory) Shared{-1, 0}, [](Shared* old) { munmap(old, sizeof(Shared)); });
    child_.emplace(command, std::array{other_end.get(), file->get()});
  } catch (const std::system_error& error) {
    throw Lost(error.what());
  }
  send({.kind = Request::Kind::set_up, .frames = {{0, setup}}});
}

void WorkerProcess::send(const Request& request) {
  shared_->item = -1;
  shared_->stops = 0;
  first_item_ = request.items.begin;
  if (seen_drops_ != blobs_.drops()) forget_dropped_blobs();
  write_request(request);
  is_busy_ = true;
}

void WorkerProcess::forget_dropped_blobs() {
  seen_drops_ = blobs_.drops();
  std::vector<BlobId> dropped;
  for (const BlobId id : given_blobs_) {
    if (blobs_.is_dropped(id)) dropped.push_back(id);
  }
  if (dropped.empty()) return;
  for (const BlobId id : dropped) given_blobs_.erase(id);
  write_request({.kind = Request::Kind::forget, .frames = {{0, as_bytes(std::span(dropped))}}});
}

void WorkerProcess::write_request(const Request& request) {
  std::vector<std::int64_t> header{static_cast<std::int64_t>(request.kind), request.map,
                                   request.items.begin, request.items.end,
                                   std::ssize(request.frames)};
  for (const Frame& frame : request.frames)
    header.insert(header.end(), {frame.first, std::ssize(frame.bytes)});
  std::vector<iovec> parts{part_of(as_bytes(std::span(header)))};
  for (const Frame& frame : request.frames) parts.push_back(part_of(frame.bytes));

  for (std::span<iovec> rest = parts; !rest.empty();) {
    msghdr message{};
    message.msg_iov = rest.data();
    message.msg_iovlen = std::min<std::size_t>(rest.size(), IOV_MAX);
    const ssize_t result = sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
    check_transfer(result);
    std::size_t sent = std::max<ssize_t>(result, 0);
    for (; !rest.empty() && sent >= rest.front().iov_len; rest = rest.subspan(1))
      sent -= rest.front().iov_len;
    if (sent == 0) continue;
    rest.front().iov_base = static_cast<std::byte*>(rest.front().iov_base) + sent;
    rest.front().iov_len -= sent;
  }
}

std::optional<Reply> WorkerProcess::poll() {
  if (wanted_blob_) give_blob();
  if (wanted_blob_) return std::nullopt;
  // Most replies come whole with their header.
  std::array<std::byte, 4096> room;
  ByteView received = std::span(room).first(receive_some(room));
  if (received.empty()) return std::nullopt;

  ReplyHeader header{};
  std::memcpy(&header, receive_all(received, sizeof header).view().data(), sizeof header);
  if (header.wanted_blob != 0) {
    wanted_blob_ = header.wanted_blob;
    return std::nullopt;
  }
  Reply reply{header.count, receive_all(received, header.result_bytes)};
  if (header.exception_bytes > 0) {
    reply.failure = {Ending::raised, receive_all(received, header.exception_bytes)};
    reply.failed_item = first_item_ + header.count;
  }
  is_busy_ = false;
  return reply;
}

// A blob that has been dropped belongs to a call that nobody waits for. The worker then gets no
// file.
void WorkerProcess::give_blob() {
  const BlobFile file = blobs_.find(*wanted_blob_);
  if (!file && !blobs_.is_dropped(*wanted_blob_))
    return std::this_thread::sleep_for(std::chrono::milliseconds(1));

  std::byte letter{};
  iovec part{&letter, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &part;
  message.msg_iovlen = 1;
  if (file) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* const rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int descriptor = file->get();
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    given_blobs_.insert(*wanted_blob_);
  }
  const ssize_t result = sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
  check_transfer(result);
  if (result > 0) wanted_blob_.reset();
}

std::size_t WorkerProcess::receive_some(std::span<std::byte> room) {
  const ssize_t result = recv(socket_.get(), room.data(), room.size(), 0);
  check_transfer(result);
  return std::max<ssize_t>(result, 0);
}

SharedBytes WorkerProcess::receive_all(ByteView& received, std::size_t size) {
  const ByteView start = received.first(std::min(size, received.size()));
  received = received.subspan(start.size());
  Bytes bytes;
  detail::reserve_large(bytes, size);
  bytes.assign(start.begin(), start.end());
  bytes.resize(size);
  for (std::span rest = std::span(bytes).subspan(start.size()); !rest.empty();)
    rest = rest.subspan(receive_some(rest));
  return SharedBytes(std::move(bytes));
}

// A process that the worker has forked may keep the socket open after the worker's end.
void WorkerProcess::check_transfer(ssize_t result) {
  if (result > 0) return;
  if (result == 0 || (errno != EAGAIN && errno != EINTR) || child_->has_ended()) lose();
}

void WorkerProcess::lose() {
  // It closes the socket just before it ends, and killing it then would hide its own status.
  for (const detail::Backoff wait(0); !child_->has_ended() && wait.waited_seconds() < 1;)
    wait.pause();
  const std::string how = child_->end();
  kill();
  throw Lost("the worker's process " + how);
}

void WorkerProcess::ask_to_exit() {
  if (child_) shutdown(socket_.get(), SHUT_RDWR);
}

void WorkerProcess::kill() {
  child_.reset();
  socket_ = Descriptor();
  is_busy_ = false;
  wanted_blob_.reset();
  given_blobs_.clear();
}

}  // namespace rivno::python
