#include "loaded_objects.hpp"

#include <dlfcn.h>
#include <link.h>

#include <span>

namespace rivno::detail {
namespace {

struct Search {
  const void* function = nullptr;
  AddressRange code{};
  /// Null for the program itself.
  const char* path = nullptr;
};

Search find_object(const void* function) {
  const auto visit = [](dl_phdr_info* object, std::size_t, void* data) {
    Search& search = *static_cast<Search*>(data);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const AddressRange code{object->dlpi_addr + segment.p_vaddr, segment.p_memsz};
      if (segment.p_type != PT_LOAD || !code.contains(search.function)) continue;
      if (*object->dlpi_name != '\0') search = {search.function, code, object->dlpi_name};
      return 1;
    }
    return 0;
  };
  Search search{function};
  dl_iterate_phdr(visit, &search);
  return search;
}

}  // namespace

void keep_own_code_loaded() {
  if (const char* const path = find_object(reinterpret_cast<const void*>(&find_object)).path)
    dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

AddressRange code_of_library(const void* function) { return find_object(function).code; }

}  // namespace rivno::detail
