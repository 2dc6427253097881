// Packets of every length, with parts small enough to stand for those of a packet over 2 GiB.
#include "mpi/transport.hpp"

#include <map>

#include "support.hpp"

namespace rivno::detail {
namespace {

Packet letter_of(std::size_t size, int from) {
  auto bytes = std::make_shared<Bytes>(size);
  for (std::size_t i = 0; i < size; ++i) (*bytes)[i] = std::byte((i + size + from) % 251);
  return bytes;
}

TEST(Transport, DeliversLongPacketsInPartsAndDrainsWhatIsNeverRead) {
  Transport transport(Communicator::duplicate(MPI_COMM_WORLD), 5000);
  const std::vector<std::size_t> sizes{9, 8000, 8001, 10'000, 123'457};
  for (int to = 0; to < support::world_ranks(); ++to) {
    for (const std::size_t size : sizes) transport.send(to, letter_of(size, support::world_rank()));
  }
  std::map<std::size_t, int> arrived;
  for (std::size_t due = sizes.size() * support::world_ranks(); due > 0;) {
    if (const auto arrival = transport.receive()) {
      EXPECT_EQ(*arrival->packet, *letter_of(arrival->packet->size(), arrival->from));
      ++arrived[arrival->packet->size()];
      --due;
    }
    std::this_thread::yield();
  }
  for (const std::size_t size : sizes) EXPECT_EQ(arrived[size], support::world_ranks());

  MPI_Barrier(MPI_COMM_WORLD);
  transport.send(0, letter_of(50'000, 0));
  transport.begin_drain();
  while (!transport.drained()) std::this_thread::yield();
  EXPECT_FALSE(transport.is_transferring());
}

TEST(Transport, LosesNoPacketThatWaitsBesideOthersFromThisHostAndAnother) {
  Transport transport(Communicator::duplicate(MPI_COMM_WORLD));
  constexpr int rounds = 20;
  for (int round = 0; round < rounds; ++round) {
    for (int copy = 0; copy < 2; ++copy) transport.send(0, letter_of(100, support::world_rank()));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (int due = support::world_rank() == 0 ? 2 * support::world_ranks() : 0; due > 0;) {
      if (const auto arrival = transport.receive()) {
        EXPECT_EQ(*arrival->packet, *letter_of(100, arrival->from));
        --due;
      }
      std::this_thread::yield();
    }
  }
  transport.begin_drain();
  while (!transport.drained()) std::this_thread::yield();
}

TEST(Transport, BroadcastsInParts) {
  const Communicator comm = Communicator::duplicate(MPI_COMM_WORLD);
  for (const std::size_t size : {0, 5000, 12'345}) {
    Bytes bytes = *letter_of(comm.rank() == 0 ? size : 7, comm.rank());
    comm.broadcast(bytes, 5000);
    EXPECT_EQ(bytes, *letter_of(size, 0));
  }
}

}  // namespace
}  // namespace rivno::detail
