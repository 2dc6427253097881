// Loads, uses and unloads a plugin twice, and only then finalises MPI. Usage: plugin-host PLUGIN
#include <dlfcn.h>
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  bool is_right = true;
  for (int turn = 0; turn < 2; ++turn) {
    void* const plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == nullptr) return 2;
    is_right &= reinterpret_cast<long (*)()>(dlsym(plugin, "sum_of_items"))() == 4950;
    dlclose(plugin);
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
