// The macros that wrap an MPI function, through MPI's profiling interface.
#pragma once

#include <utility>

#include "call.hpp"

namespace tracer {

/// Marks a thread as inside MPI, which may build one call from others that must not count again.
class ReentryGuard {
 public:
  ReentryGuard() : is_outer_(!std::exchange(inside_, true)) {}
  ReentryGuard(const ReentryGuard&) = delete;
  ReentryGuard& operator=(const ReentryGuard&) = delete;
  ~ReentryGuard() { inside_ = !is_outer_; }

  [[nodiscard]] bool is_outer() const { return is_outer_; }

  /// Null if the call does not count.
  [[nodiscard]] Recorder* recorder_for(int status) const {
    return is_outer_ && status == MPI_SUCCESS ? recorder.load(std::memory_order_acquire) : nullptr;
  }

 private:
  static inline thread_local bool inside_ = false;
  bool is_outer_;
};

}  // namespace tracer

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and types.

#define RIVNO_LIST(...) __VA_ARGS__

/// Fortran's bindings, and any other profiler that comes before this one, call the `PMPI_` name.
#define RIVNO_ALIAS(name) \
  extern "C" decltype(PMPI_##name) PMPI_##name __attribute__((alias("MPI_" #name)));

/// `record` is a statement that has the arguments and `call`. It comes after MPI's own function,
/// which has then checked them, and whose message is by then on its way.
#define RIVNO_WRAP(name, parameters, arguments, kind, persistent, record) \
  extern "C" int MPI_##name parameters {                                  \
    const tracer::ReentryGuard guard;                                     \
    const int outcome = RIVNO_REAL(name) arguments;                       \
    if (tracer::Recorder* const owner = guard.recorder_for(outcome)) {    \
      tracer::Call call(*owner, tracer::Kind::kind, comm, persistent);    \
      record;                                                             \
    }                                                                     \
    return outcome;                                                       \
  }                                                                       \
  RIVNO_ALIAS(name)

/// `calls(suffix, Count, Offset)` for the usual forms, and for those with large counts.
#if MPI_VERSION >= 4
#define RIVNO_BOTH_SIZES(calls) calls(, int, int) calls(_c, MPI_Count, MPI_Aint)
#define RIVNO_IF_MPI_4(...) __VA_ARGS__
#else
#define RIVNO_BOTH_SIZES(calls) calls(, int, int)
#define RIVNO_IF_MPI_4(...)
#endif

/// Open MPI 5 has MPI 4's persistent collectives and partitioned sends, though not the rest.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define RIVNO_IF_NEW_REQUESTS(...) __VA_ARGS__
#else
#define RIVNO_IF_NEW_REQUESTS(...)
#endif

// NOLINTEND(bugprone-macro-parentheses)
