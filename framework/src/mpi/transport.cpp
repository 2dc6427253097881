#include "transport.hpp"

#include <algorithm>
#include <cstring>
#include <rivno/detail/large_buffer.hpp>

namespace rivno::detail {
namespace {

constexpr int packet_tag = 0;
constexpr int part_tag = 1;

// Within the eager limit of common networks, so that a short packet needs nothing more of its
// sender.
constexpr std::size_t inbox_bytes = 8000;

}  // namespace

bool Transport::Transfer::finished() { return std::ranges::all_of(requests, test); }

Transport::Transport(Communicator comm, std::size_t part_bytes)
    : comm_(std::move(comm)),
      part_bytes_(part_bytes),
      inbox_(inbox_bytes),
      payloads_(comm_.get(), part_tag + 1),
      sent_to_(comm_.size()) {
  listen();
}

Transport::~Transport() {
  MPI_Cancel(&listening_);
  while (!test(listening_)) {
  }
}

// A posted receive, where a probe would see a packet only on the call after the one that fetched
// it.
void Transport::listen() {
  MPI_Irecv(inbox_.data(), inbox_bytes, MPI_BYTE, MPI_ANY_SOURCE, packet_tag, comm_.get(),
            &listening_);
}

void Transport::send(int to, const Packet& packet) {
  ++sent_to_[to];
  Transfer& transfer = outgoing_.emplace_back(Transfer{to, packet, 0, {}});
  const auto post = [&](const void* data, std::size_t size, int tag) {
    MPI_Isend(data, static_cast<int>(size), MPI_BYTE, to, tag, comm_.get(),
              &transfer.requests.emplace_back());
  };
  if (packet->size() <= inbox_bytes) {
    post(packet->data(), packet->size(), packet_tag);
  } else {
    transfer.announced_size = packet->size();
    post(&transfer.announced_size, sizeof transfer.announced_size, packet_tag);
    for (std::size_t at = 0; at < packet->size(); at += part_bytes_) {
      post(packet->data() + at, std::min(part_bytes_, packet->size() - at), part_tag);
    }
  }
  if (transfer.finished()) outgoing_.pop_back();
}

std::optional<Arrival> Transport::receive() {
  outgoing_.remove_if([](Transfer& transfer) { return transfer.finished(); });
  while (true) {
    int arrived = 0;
    MPI_Status status;
    MPI_Test(&listening_, &arrived, &status);
    if (arrived == 0) break;
    if (auto arrival = take_inbox(status)) return arrival;
  }
  const auto whole = std::ranges::find_if(incoming_, &Transfer::finished);
  if (whole == incoming_.end()) return std::nullopt;
  Arrival arrival{whole->peer, std::move(whole->packet)};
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
    // MPI keeps one sender's parts in order, and so pairs them with the right announcement.
    std::memcpy(&announced_size, inbox_.data(), sizeof announced_size);
    const auto bytes = std::make_shared<Bytes>();
    reserve_large(*bytes, announced_size);
    bytes->resize(announced_size);
    Transfer& transfer =
        incoming_.emplace_back(Transfer{status.MPI_SOURCE, bytes, announced_size, {}});
    for (std::size_t at = 0; at < announced_size; at += part_bytes_) {
      MPI_Irecv(bytes->data() + at, static_cast<int>(std::min(part_bytes_, bytes->size() - at)),
                MPI_BYTE, transfer.peer, part_tag, comm_.get(), &transfer.requests.emplace_back());
    }
  }
  listen();
  return arrival;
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
