// The fork server's own side: it forks children, reaps them, and kills what they leave.
#pragma once

#include <array>
#include <csignal>

#include "fork_server.hpp"

namespace rivno::detail {

/// The memory that the rank, the server and one child share.
struct ChildSlot {
  /// The server sets it before it shuts the child's socket.
  ChildEnding ending;
  alignas(4 << 10) std::array<std::byte, ForkServer::memory_bytes> memory;
};

/// From the rank to the server.
struct ServerOrder {
  int slot = 0;
  /// The socket of a child to be forked. With -1, the slot's child is to be killed.
  int socket = -1;
};

/// False where the server has gone.
bool send_order(int control, ServerOrder order);

struct ServerStart {
  const ForkServer::Setup& setup;
  std::span<ChildSlot> slots;
  int control;
  pid_t rank;
  /// The server has all signals blocked, and a child gets this mask back.
  sigset_t mask;
};

/// Serves until the rank closes `control` or dies.
[[noreturn]] void run_fork_server(const ServerStart& start) noexcept;

}  // namespace rivno::detail
