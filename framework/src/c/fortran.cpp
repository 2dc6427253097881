// What <rivno/rivno.F90> calls beside the C API. Only the module of the same release may.
#include <chrono>
#include <cstring>
#include <thread>

#include "config/flags.hpp"
#include "entries.hpp"
#include "mpi/abort.hpp"
#include "mpi/communicator.hpp"

namespace rivno::detail {
namespace {

// The module passes `first - 1` and `last`, so that no bound can overflow.
Dialect fortran_dialect(const char* objection) {
  return {1, *objection != '\0' ? objection : nullptr};
}

ForeignStart start_with(MPI_Comm comm, char* words, int count, bool only_flags) {
  std::vector<char*> argv{nullptr};
  for (; count > 0; --count, words += std::strlen(words) + 1) argv.push_back(words);
  int argc = static_cast<int>(argv.size());
  std::vector<std::string> flags = take_flags(argc, argv.data(), true);
  for (int i = 1; only_flags && i < argc; ++i) {
    // The Engine then refuses it by name, on every rank.
    const std::string word = argv[i];
    if (!word.empty()) flags.push_back(word.starts_with("--") ? word : "--" + word);
  }
  if (only_flags) return {comm, flags};
  return {comm, flags, {{argv.begin() + 1, argv.begin() + argc}}};
}

}  // namespace

extern "C" {

/// Each of the `count` words ends with a zero. `rank` is set even where the call fails.
int rivno_fortran_create(int handle, char* words, int count, bool only_flags,
                         rivno_runtime** runtime, int* rank) {
  const auto start = [&] {
    MPI_Comm comm = MPI_Comm_f2c(handle);
    if (comm != MPI_COMM_NULL) MPI_Comm_rank(comm, rank);
    return start_with(comm, words, count, only_flags);
  };
  return create_foreign(std::cref(start), runtime);
}

int rivno_fortran_reduce(rivno_runtime* runtime, const rivno_reduction* loop, void* total,
                         std::int64_t count, const char* objection) {
  return reduce_foreign(runtime, loop, total, count, fortran_dialect(objection));
}

int rivno_fortran_for_each(rivno_runtime* runtime, const rivno_cell_loop* loop, void* cells,
                           std::int64_t count, const char* objection, bool has_integer_cells) {
  Dialect dialect = fortran_dialect(objection);
  dialect.has_integer_cells = has_integer_cells;
  return for_each_foreign(runtime, loop, cells, count, dialect);
}

int rivno_fortran_for_each_fields(rivno_runtime* runtime, const rivno_field_loop* loop,
                                  const rivno_field* fields, int count, const char* objection,
                                  bool has_integer_cells) {
  Dialect dialect = fortran_dialect(objection);
  dialect.has_integer_cells = has_integer_cells;
  return for_each_foreign(runtime, loop, fields, count, dialect);
}

/// A descriptor's layout is its compiler's, but Fortran 2018 fixes these first members.
struct DescriptorHead {
  void* base_address;
  std::size_t element_bytes;
};

std::size_t rivno_fortran_element_bytes(const DescriptorHead* array) {
  return array->element_bytes;
}

/// Only for gfortran's descriptors, which go on with a version, a rank, an attribute and the type.
int rivno_gfortran_element_type(const DescriptorHead* array) {
  return reinterpret_cast<const unsigned char*>(array + 1)[sizeof(int) + 2];
}

/// For a failed call with no `stat`. Ranks outside the communicator know nothing of it, so only an
/// abort ends the job. Rank 0 prints the message; another rank does only if rank 0's abort has not
/// come.
[[noreturn]] void rivno_fortran_abort(int rank) {
  if (rank > 0) std::this_thread::sleep_for(std::chrono::seconds(5));
  abort_job(1, rivno_message());
}
}

}  // namespace rivno::detail
