// A program that initialises MPI itself. Its first argument says how it makes its Runtime.
#include <iostream>
#include <rivno/runtime.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string how = argv[1];
  const auto show = [&](const rivno::Runtime& runtime) {
    if (runtime.is_root())
      std::cout << "grain " << runtime.options().grain.items << ", argc " << argc << '\n';
  };
  try {
    if (how == "passes") show(rivno::Runtime(MPI_COMM_WORLD, argc, argv));
    if (how == "sets") show(rivno::Runtime(MPI_COMM_WORLD, {.grain = 7}));
    if (how == "owns") show(rivno::Runtime(MPI_COMM_WORLD, {.bare_flags = false}));
    for (int i = 0; i < 2 && (how == "forgets" || how == "passes"); ++i) {
      const rivno::Runtime another(MPI_COMM_WORLD);
    }
  } catch (const rivno::Error& error) {
    std::cout << std::string(error.what()) + '\n';
  }
  MPI_Finalize();
}
