#include "transport.hpp"

#include <algorithm>
#include <cstring>
#include <rivno/detail/large_buffer.hpp>

#include "library.hpp"

namespace rivno::detail {
namespace {

constexpr int packet_tag = 0;
constexpr int part_tag = 1;

// The first part of a long packet, which is kept even where the rest is lost.
constexpr std::size_t start_bytes = 256;

// A posted receive is the quicker way. But in MPICH 5 with UCX, one from any source loses a message
// when another arrives at once, one from this host and one from the network. MPICH 4.0 does not.
bool must_probe() {
  static const bool loses_messages = is_mpich_with_ucx() && !is_mpich_with_ucx("4.0");
  return loses_messages;
}

// A probe may see a packet only on the call after the one that fetched it.
bool probe_and_receive(MPI_Comm comm, Bytes& inbox, MPI_Status& status) {
  int arrived = 0;
  for (int call = 0; call < 2 && arrived == 0; ++call)
    MPI_Iprobe(MPI_ANY_SOURCE, packet_tag, comm, &arrived, &status);
  if (arrived == 0) return false;
  MPI_Recv(inbox.data(), int(inbox.size()), MPI_BYTE, status.MPI_SOURCE, packet_tag, comm, &status);
  return true;
}

bool has_received(MPI_Request& request, MPI_Status& status) {
  int arrived = 0;
  MPI_Test(&request, &arrived, &status);
  return arrived != 0;
}

}  // namespace

bool Transport::Transfer::finished() { return std::ranges::all_of(requests, test); }

Transport::Transport(Communicator comm, std::size_t part_bytes)
    : comm_(std::move(comm)),
      part_bytes_(part_bytes),
      inbox_(most_short_bytes),
      // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page.
      discarded_(std::make_unique_for_overwrite<std::byte[]>(part_bytes)),
      payloads_(comm_.get(), part_tag + 1),
      sent_to_(comm_.size()) {
  listen();
}

Transport::~Transport() {
  if (must_probe()) return;
  MPI_Cancel(&listening_);
  while (!test(listening_)) {
  }
}

void Transport::listen() {
  if (must_probe()) return;
  MPI_Irecv(inbox_.data(), most_short_bytes, MPI_BYTE, MPI_ANY_SOURCE, packet_tag, comm_.get(),
            &listening_);
}

template <class Post>
void Transport::for_each_part(std::size_t size, const Post& post) const {
  post(0, start_bytes);
  for (std::size_t at = start_bytes; at < size; at += part_bytes_)
    post(at, std::min(part_bytes_, size - at));
}

void Transport::send(int to, const Packet& packet) {
  ++sent_to_[to];
  Transfer& transfer = outgoing_.emplace_back(Transfer{to, packet, 0, {}});
  const auto post = [&](const void* data, std::size_t size, int tag) {
    MPI_Isend(data, static_cast<int>(size), MPI_BYTE, to, tag, comm_.get(),
              &transfer.requests.emplace_back());
  };
  if (packet->size() <= most_short_bytes) {
    post(packet->data(), packet->size(), packet_tag);
  } else {
    transfer.announced_size = packet->size();
    post(&transfer.announced_size, sizeof transfer.announced_size, packet_tag);
    for_each_part(packet->size(), [&](std::size_t at, std::size_t part) {
      post(packet->data() + at, part, part_tag);
    });
  }
  if (transfer.finished()) outgoing_.pop_back();
}

std::optional<Arrival> Transport::receive() noexcept {
  outgoing_.remove_if([](Transfer& transfer) { return transfer.finished(); });
  // A stream of short packets must not leave long ones to pile up.
  if (auto arrival = take_long()) return arrival;
  MPI_Status status;
  while (must_probe() ? probe_and_receive(comm_.get(), inbox_, status)
                      : has_received(listening_, status)) {
    if (auto arrival = take_inbox(status)) return arrival;
  }
  return take_long();
}

std::optional<Arrival> Transport::take_long() {
  const auto whole = std::ranges::find_if(incoming_, &Transfer::finished);
  if (whole == incoming_.end()) return std::nullopt;
  const bool is_lost = whole->packet->size() < whole->announced_size;
  Arrival arrival{whole->peer, std::move(whole->packet), is_lost ? whole->announced_size : 0};
  incoming_.erase(whole);
  return arrival;
}

std::optional<Arrival> Transport::take_inbox(const MPI_Status& status) {
  ++received_;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  std::optional<Arrival> arrival;
  std::uint64_t announced_size = 0;
  if (size != sizeof announced_size) {
    arrival = {status.MPI_SOURCE, std::make_shared<Bytes>(inbox_.begin(), inbox_.begin() + size)};
  } else {
    std::memcpy(&announced_size, inbox_.data(), sizeof announced_size);
    expect_long(status.MPI_SOURCE, announced_size);
  }
  listen();
  return arrival;
}

// MPI keeps one sender's parts in order, and so pairs them with the right announcement.
void Transport::expect_long(int from, std::uint64_t size) {
  const auto bytes = std::make_shared<Bytes>();
  try {
    reserve_large(*bytes, size);
    bytes->resize(size);
  } catch (const std::bad_alloc&) {
    bytes->resize(start_bytes);
  }
  Transfer& transfer = incoming_.emplace_back(Transfer{from, bytes, size, {}});
  for_each_part(size, [&](std::size_t at, std::size_t part) {
    MPI_Irecv(at < bytes->size() ? bytes->data() + at : discarded_.get(), static_cast<int>(part),
              MPI_BYTE, from, part_tag, comm_.get(), &transfer.requests.emplace_back());
  });
}

void Transport::ship(int to, int tag, Payload payload) {
  ++sent_to_[to];
  payloads_.send(to, tag, std::move(payload));
}

bool Transport::is_sending(const Packet& packet) const {
  return std::ranges::find(outgoing_, packet, &Transfer::packet) != outgoing_.end();
}

bool Transport::is_transferring() const {
  return !incoming_.empty() || payloads_.is_moving() ||
         std::ranges::any_of(outgoing_, [](const Transfer& t) { return t.announced_size > 0; });
}

void Transport::begin_drain() {
  MPI_Ireduce_scatter_block(sent_to_.data(), &expected_, 1, MPI_UINT64_T, MPI_SUM, comm_.get(),
                            &counting_);
}

bool Transport::drained() {
  while (receive()) {
  }
  payloads_.poll();
  return test(counting_) && received_ + payloads_.received() == expected_ &&
         !payloads_.is_sending() && incoming_.empty() && outgoing_.empty();
}

}  // namespace rivno::detail
