#include "nested_threads.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <initializer_list>
#include <mutex>
#include <rivno/cores.hpp>
#include <string_view>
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

// rivno-farm sets OMP_NUM_THREADS to all of a job's cores, and says so in a variable of its own.
bool is_set_by_user(const char* name) {
  const char* const value = std::getenv(name);
  const char* const of_farm =
      name == std::string_view("OMP_NUM_THREADS") ? std::getenv("RIVNO_FARM_THREADS") : nullptr;
  return value != nullptr && (of_farm == nullptr || std::string_view(value) != of_farm);
}

/// Null while the library is not loaded, or where the user has set a number.
std::atomic<const ThreadCount*> openmp_threads = nullptr;
std::atomic<const ThreadCount*> openblas_threads = nullptr;

void find_thread_count(std::atomic<const ThreadCount*>& found, ThreadCount& room, const char* get,
                       const char* set, std::initializer_list<const char*> variables) {
  if (found != nullptr || std::ranges::any_of(variables, is_set_by_user)) return;
  room = {loaded_function<int()>(get), loaded_function<void(int)>(set)};
  if (room.get != nullptr && room.set != nullptr) found = &room;
}

// An OpenBLAS that is built on OpenMP follows the calling thread's number there.
bool openblas_has_own_threads() {
  const auto threading = loaded_function<int()>("openblas_get_parallel");
  return threading != nullptr && threading() == 1;
}

// Under `openblas_mutex`. A program may load either library between two runs.
void find_libraries() {
  static std::uint64_t loads = 0;
  static ThreadCount openmp{};
  static ThreadCount openblas{};
  if (const std::uint64_t now = count_of_loads(); std::exchange(loads, now) == now) return;
  find_thread_count(openmp_threads, openmp, "omp_get_max_threads", "omp_set_num_threads",
                    {"OMP_NUM_THREADS"});
  if (!openblas_has_own_threads()) return;
  find_thread_count(openblas_threads, openblas, "openblas_get_num_threads",
                    "openblas_set_num_threads",
                    {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"});
}

std::mutex openblas_mutex;
int openblas_limits = 0;
int openblas_threads_before = 0;

}  // namespace

OpenMpLimit::OpenMpLimit(int cores) : outer_cores_(std::exchange(own_cores, cores)) {
  if (const ThreadCount* const count = openmp_threads) threads_before_ = count->lower_to(cores);
}

OpenMpLimit::~OpenMpLimit() {
  if (threads_before_ > 0) openmp_threads.load()->set(threads_before_);
  own_cores = outer_cores_;
}

OpenBlasLimit::OpenBlasLimit(int cores) {
  const std::lock_guard lock(openblas_mutex);
  find_libraries();
  ++openblas_limits;
  if (const ThreadCount* const count = openblas_threads)
    openblas_threads_before = std::max(openblas_threads_before, count->lower_to(cores));
}

OpenBlasLimit::~OpenBlasLimit() {
  const std::lock_guard lock(openblas_mutex);
  if (--openblas_limits == 0 && openblas_threads_before > 0)
    openblas_threads.load()->set(std::exchange(openblas_threads_before, 0));
}

}  // namespace detail

int cores_of_worker() { return detail::own_cores; }

}  // namespace rivno
