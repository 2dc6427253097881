// The shared objects that hold Rivno's code, MPI's, and the program's other libraries.
#pragma once

#include <dlfcn.h>

#include <cstdint>

namespace rivno::detail {

/// Makes `dlclose` leave in place the shared object that Rivno is linked into, if it is in one.
void keep_own_code_loaded();

/// Null unless the program has loaded a library with this C function.
template <class Function>
Function* loaded_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

struct AddressRange {
  [[nodiscard]] bool contains(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - begin < bytes;
  }

  std::uintptr_t begin = 0;
  std::uintptr_t bytes = 0;
};

/// The code of the shared library that has this function. Empty where the program itself has it.
AddressRange code_of_library(const void* function);

}  // namespace rivno::detail
