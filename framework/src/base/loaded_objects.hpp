// The shared objects that hold Rivno's code, MPI's, and the program's other libraries.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string_view>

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

/// From now on, the shared object that holds `address` calls `replacement` in place of the C
/// function of that name. Calls from other objects stay as they are.
void redirect_import(const void* address, std::string_view name, void* replacement);

}  // namespace rivno::detail
