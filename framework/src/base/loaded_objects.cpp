#include "loaded_objects.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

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

// 0 where the object's dynamic section lacks it.
std::uintptr_t dynamic_entry(const link_map& object, std::int64_t tag) {
  const auto* entry = object.l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_un.d_val;
}

template <class T>
T* at_address(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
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

// The loader keeps each imported function's address in a slot that a relocation names.
void redirect_import(const void* address, std::string_view name, void* replacement) {
  const link_map* const object = object_with(address);
  if (object == nullptr) return;
  const auto entry = [&](std::int64_t tag) { return dynamic_entry(*object, tag); };
  const auto* const symbols = at_address<Elf64_Sym>(entry(DT_SYMTAB));
  const char* const names = at_address<char>(entry(DT_STRTAB));
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  for (const auto& [table, bytes] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (const Elf64_Rela& relocation :
         std::span(at_address<Elf64_Rela>(entry(table)), entry(bytes) / sizeof(Elf64_Rela))) {
      if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name != name) continue;
      const std::uintptr_t slot = object->l_addr + relocation.r_offset;
      if (mprotect(at_address<void>(slot / page * page), page, PROT_READ | PROT_WRITE) == 0)
        *at_address<void*>(slot) = replacement;
    }
  }
}

}  // namespace rivno::detail
