#include "loaded_objects.hpp"

#include <link.h>

namespace rivno::detail {
namespace {

const link_map* object_with(const void* address) {
  Dl_info info{};
  void* object = nullptr;
  dladdr1(address, &info, &object, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(object);
}

const link_map* own_object() { return object_with(reinterpret_cast<const void*>(&object_with)); }

// Null where Rivno is linked into the program itself.
void* open_own_library(int flags) {
  const link_map* const own = own_object();
  if (own == nullptr || *own->l_name == '\0') return nullptr;
  return dlopen(own->l_name, RTLD_LAZY | RTLD_NOLOAD | flags);
}

}  // namespace

void keep_own_code_loaded() { open_own_library(RTLD_NODELETE); }

std::uint64_t count_of_loads() {
  std::uint64_t count = 0;
  const auto read_first = [](dl_phdr_info* object, std::size_t /*bytes*/, void* result) {
    *static_cast<std::uint64_t*>(result) = object->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read_first, &count);
  return count;
}

// A library that hides Rivno's definition gets its own calls ahead of any preloaded library.
void* next_definition(const char* name) {
  void* const library = open_own_library(0);
  const bool is_hidden = library != nullptr && object_with(dlsym(library, name)) != own_object();
  if (library != nullptr) dlclose(library);
  void* const next = dlsym(is_hidden ? RTLD_DEFAULT : RTLD_NEXT, name);
  // MPI's library may also have been loaded before the one that holds Rivno.
  return next != nullptr ? next : dlsym(RTLD_DEFAULT, name);
}

}  // namespace rivno::detail
