// An MPI communicator that frees itself, with the few collectives and queries that start-up needs.
#pragma once

#include <mpi.h>

#include <rivno/detail/opaque.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rivno::detail {

/// Its collectives sleep while they wait, where blocking MPI calls would spin.
class Communicator {
 public:
  static Communicator duplicate(MPI_Comm original);

  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  [[nodiscard]] MPI_Comm get() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// The lowest rank that shares memory with this one. Collective the first time.
  [[nodiscard]] int first_rank_on_host() const;

  /// Rank 0's bytes. MPI counts in `int`, so they travel in parts of `part_bytes`.
  void broadcast(Bytes& bytes, std::size_t part_bytes = 1 << 28) const;
  void barrier() const;

  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::vector<T> all_gather(const T& mine) const {
    std::vector<T> all(size_);
    gather_bytes(&mine, sizeof(T), all.data());
    return all;
  }
  /// Each is cut to the length of the longest processor name.
  [[nodiscard]] std::vector<std::string> all_gather_names(std::string_view own) const;

 private:
  explicit Communicator(MPI_Comm owned);
  void gather_bytes(const void* mine, int size, void* all) const;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  mutable int first_rank_on_host_ = -1;
};

/// Whether the request has completed.
bool test(MPI_Request& request);

/// Has MPI_Finalize call `step` while MPI still works. Steps run in the reverse of this order.
void call_in_finalize(void (*step)());
/// A rank's forked child, such as an isolated item's, must not finalise or abort in its name.
void exit_if_forked_child(const char* call, int status);

bool is_finalized();
/// Initialised, and not yet finalised.
bool is_mpi_running();
int rank_in_world();
int ranks_in_world();
std::string processor_name();

}  // namespace rivno::detail
