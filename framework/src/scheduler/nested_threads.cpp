#include "nested_threads.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <rivno/cores.hpp>
#include <utility>

#include "base/loaded_objects.hpp"

namespace rivno {
namespace detail {
namespace {

thread_local int own_cores = 0;

/// A library's number of threads.
struct ThreadCount {
  /// Gives the old number, or 0 if that was low enough.
  [[nodiscard]] int lower_to(int threads) const {
    const int before = get();
    if (before <= threads) return 0;
    set(threads);
    return before;
  }

  int (*get)();
  void (*set)(int);
};

/// Empty if the library is not loaded, or one of `variables` is set.
std::optional<ThreadCount> find_thread_count(const char* get, const char* set,
                                             std::initializer_list<const char*> variables) {
  const ThreadCount count{loaded_function<int()>(get), loaded_function<void(int)>(set)};
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (count.get == nullptr || count.set == nullptr || std::ranges::any_of(variables, is_set))
    return std::nullopt;
  return count;
}

const std::optional<ThreadCount>& openmp_threads() {
  static const auto count =
      find_thread_count("omp_get_max_threads", "omp_set_num_threads", {"OMP_NUM_THREADS"});
  return count;
}

// An OpenBLAS that is built on OpenMP follows the calling thread's number there.
bool openblas_has_own_threads() {
  const auto threading = loaded_function<int()>("openblas_get_parallel");
  return threading != nullptr && threading() == 1;
}

const std::optional<ThreadCount>& openblas_threads() {
  static const auto count =
      openblas_has_own_threads()
          ? find_thread_count("openblas_get_num_threads", "openblas_set_num_threads",
                              {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"})
          : std::nullopt;
  return count;
}

std::mutex openblas_mutex;
int openblas_limits = 0;
int openblas_threads_before = 0;

}  // namespace

OpenMpLimit::OpenMpLimit(int cores) : outer_cores_(std::exchange(own_cores, cores)) {
  if (openmp_threads()) threads_before_ = openmp_threads()->lower_to(cores);
}

OpenMpLimit::~OpenMpLimit() {
  if (threads_before_ > 0) openmp_threads()->set(threads_before_);
  own_cores = outer_cores_;
}

OpenBlasLimit::OpenBlasLimit(int cores) {
  if (!openblas_threads()) return;
  const std::lock_guard lock(openblas_mutex);
  ++openblas_limits;
  openblas_threads_before = std::max(openblas_threads_before, openblas_threads()->lower_to(cores));
}

OpenBlasLimit::~OpenBlasLimit() {
  if (!openblas_threads()) return;
  const std::lock_guard lock(openblas_mutex);
  if (--openblas_limits == 0 && openblas_threads_before > 0)
    openblas_threads()->set(std::exchange(openblas_threads_before, 0));
}

}  // namespace detail

int cores_of_worker() { return detail::own_cores; }

}  // namespace rivno
