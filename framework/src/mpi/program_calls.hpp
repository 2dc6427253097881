// What the program's own MPI calls wait for. The wrappers of MPI's functions write it, and
// `EndWatch` reads it from another thread, without calling MPI.
#pragma once

#include <mpi.h>

#include <array>
#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <functional>

namespace rivno::detail {

/// A rank may return from the last three without the others. They are counted apart, or one of them
/// would hide that a call of another kind was left out.
enum class Collective : std::uint8_t { among_all, to_root, from_root, scan };
using CollectiveCounts = std::array<std::int64_t, 4>;

/// A rank of MPI_COMM_WORLD, or one of those below.
using Awaited = int;
/// The thread is in no call, or in one that may wait for something outside MPI_COMM_WORLD.
constexpr Awaited awaits_no_rank = -1;
constexpr Awaited awaits_unknown_ranks = -2;
constexpr Awaited awaits_any_sender = -3;
constexpr Awaited awaits_collective(Collective kind) { return -4 - static_cast<int>(kind); }

/// From now on, every thread's collectives are counted, and this thread's waits are noted. If there
/// is a `while_waiting`, this thread waits for messages by polling, and calls it now and then.
void begin_watching_calls(std::function<void()> while_waiting);
void end_watching_calls();

struct ProgramWait {
  bool operator==(const ProgramWait&) const = default;

  /// It differs from that of the last wait.
  std::uint32_t number = 0;
  Awaited awaited = awaits_no_rank;
};

/// Of the watched thread.
[[nodiscard]] ProgramWait current_wait();
/// Such as "MPI_Recv".
[[nodiscard]] const char* name_of_current_wait();

/// How many blocking collectives this rank has entered on communicators that hold the other. In a
/// correct program, the other's count for this rank ends as the same number.
[[nodiscard]] CollectiveCounts collectives_with(int world_rank);

/// The program has used a way of sending that may go on after all its calls have returned.
void note_unawaited_sends();
[[nodiscard]] bool has_unawaited_sends();

/// While one of MPI's files is open, an unknown request may wait for a disk.
void count_open_files(int more);
[[nodiscard]] bool has_open_files();

/// Before any call that may complete these, since MPI then gives their handles to other requests.
void forget_requests(int count, const MPI_Request* requests);

/// Lasts as long as one MPI call. It notes nothing inside another, which a profiler or MPI made.
class ProgramCall : boost::noncopyable {
 public:
  /// With no name, it notes nothing and leaves that to the calls inside it.
  explicit ProgramCall(const char* name);
  ~ProgramCall();

  void wait_for(Awaited awaited) const;
  void enter_collective(MPI_Comm comm, Collective kind) const;
  void wait_for_peer(MPI_Comm comm, int peer) const;
  /// False, with nothing noted, if its peer is unknown.
  bool wait_for_request(MPI_Request request) const;
  void wait_for_unknown_ranks() const;
  void note_request(MPI_Request request, MPI_Comm comm, int peer) const;

  [[nodiscard]] bool is_watched() const { return is_watched_; }
  /// Whether the call is to wait by `poll`, and not inside MPI.
  [[nodiscard]] bool polls() const;

  /// Repeats `test(&done)` until it is done or returns an error code. Returns the last code.
  template <class Test>
  int poll(const Test& test) const {
    for (unsigned turn = 1;; ++turn) {
      int done = 0;
      if (const int code = test(&done); code != MPI_SUCCESS || done != 0) return code;
      if (turn % 256 == 0) pause_polling();
    }
  }

 private:
  void pause_polling() const;

  const char* name_;
  bool is_counted_;
  bool is_watched_;
};

}  // namespace rivno::detail
