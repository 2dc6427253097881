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

/// It rises whenever the process loads a library.
std::uint64_t count_of_loads();

/// The C function that a call would have reached if Rivno had not defined one of that name.
void* next_definition(const char* name);

}  // namespace rivno::detail
