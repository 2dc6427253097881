#include "affinity.hpp"

#include <utility>
#include <vector>

#include "loaded_objects.hpp"

namespace rivno::detail {
namespace {

using Mask = UnpinnedThread::Mask;

struct OpenMpPlaces {
  Mask cores{};
  int (*own_place)() = loaded_function<int()>("omp_get_place_num");
};

std::optional<OpenMpPlaces> find_places() {
  const auto binding = loaded_function<int()>("omp_get_proc_bind");
  const auto count = loaded_function<int()>("omp_get_num_places");
  const auto size_of = loaded_function<int(int)>("omp_get_place_num_procs");
  const auto list = loaded_function<void(int, int*)>("omp_get_place_proc_ids");
  if (binding == nullptr || count == nullptr || binding() == 0 || count() == 0) return std::nullopt;
  OpenMpPlaces places;
  for (int place = 0; place < count(); ++place) {
    std::vector<int> cores(size_of(place));
    list(place, cores.data());
    for (const int core : cores) CPU_SET_S(core, sizeof(Mask), places.cores.data());
  }
  return places;
}

const std::optional<OpenMpPlaces>& openmp_places() {
  static const std::optional<OpenMpPlaces> places = find_places();
  return places;
}

void run_on(const Mask& cores) { sched_setaffinity(0, sizeof(Mask), cores.data()); }

// OpenMP pins a thread when it first needs its place, which must not be inside an operator.
void let_openmp_pin() { openmp_places()->own_place(); }

}  // namespace

void unpin_thread() {
  thread_local bool is_unpinned = false;
  if (!openmp_places() || std::exchange(is_unpinned, true)) return;
  let_openmp_pin();
  run_on(openmp_places()->cores);
}

UnpinnedThread::UnpinnedThread() {
  if (!openmp_places()) return;
  let_openmp_pin();
  if (Mask own{}; sched_getaffinity(0, sizeof(Mask), own.data()) == 0) before_ = own;
  run_on(openmp_places()->cores);
}

UnpinnedThread::~UnpinnedThread() {
  if (before_) run_on(*before_);
}

}  // namespace rivno::detail
