// A plugin that has its own Runtime, for plugin_host.cpp.
#include <rivno/rivno.hpp>

extern "C" [[gnu::visibility("default")]] long sum_of_items() {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  return runtime.reduce({0, 100}, 0L, std::identity{});
}
