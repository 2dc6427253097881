// Packets of any size between ranks, by two-sided MPI calls that never block.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "communicator.hpp"
#include "payloads.hpp"

namespace rivno::detail {

/// Longer than 8 bytes, which is how a packet is told from the announcement of a long one.
using Packet = std::shared_ptr<const Bytes>;

struct Arrival {
  int from = 0;
  Packet packet;
  /// The size of a long packet for which there was no memory. `packet` then holds only its start.
  std::uint64_t lost_bytes = 0;
};

/// One thread at a time.
class Transport {
 public:
  /// Within the eager limit of common networks, so that a short packet needs nothing more of its
  /// sender. A short packet is never lost.
  static constexpr std::size_t most_short_bytes = 8000;

  /// A long packet travels in parts of `part_bytes`, since MPI counts in `int`, and so that a rank
  /// with no memory for it can still take it off the network.
  explicit Transport(Communicator comm, std::size_t part_bytes = 1 << 22);
  /// Only once `drained`.
  ~Transport();

  void send(int to, const Packet& packet);
  /// A rank that cannot allocate even a short packet can tell nobody, so that ends the program.
  std::optional<Arrival> receive() noexcept;

  /// Sends to a rank that has called `payloads().expect` and told this one the tag.
  void ship(int to, int tag, Payload payload);
  Payloads& payloads() { return payloads_; }

  /// Whether MPI still needs this rank's calls in order to send that packet.
  [[nodiscard]] bool is_sending(const Packet& packet) const;
  /// A long packet is on its way in or out, and moves only as fast as this rank polls.
  [[nodiscard]] bool is_transferring() const;

  /// Collective, without blocking. Nothing may be sent afterwards.
  void begin_drain();
  /// Drops what arrives, and is true once every packet to and from this rank has.
  bool drained();

 private:
  struct Transfer {
    int peer = 0;
    Packet packet;
    std::uint64_t announced_size = 0;
    std::vector<MPI_Request> requests;

    bool finished();
  };

  void listen();
  std::optional<Arrival> take_inbox(const MPI_Status& status);
  std::optional<Arrival> take_long();
  void expect_long(int from, std::uint64_t size);
  /// Calls `post(offset, size)` for each.
  template <class Post>
  void for_each_part(std::size_t size, const Post& post) const;

  Communicator comm_;
  std::size_t part_bytes_;
  Bytes inbox_;
  /// The parts of a lost packet all land here, and nothing reads them.
  std::unique_ptr<std::byte[]> discarded_;  // NOLINT(modernize-avoid-c-arrays)
  MPI_Request listening_ = MPI_REQUEST_NULL;
  std::list<Transfer> outgoing_;
  std::list<Transfer> incoming_;
  Payloads payloads_;

  std::vector<std::uint64_t> sent_to_;
  std::uint64_t received_ = 0;
  std::uint64_t expected_ = 0;
  MPI_Request counting_ = MPI_REQUEST_NULL;
};

}  // namespace rivno::detail
