#include "entries.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <rivno/detail/guard.hpp>
#include <rivno/error.hpp>

#include "config/flags.hpp"
#include "foreign_cells.hpp"
#include "foreign_reduction.hpp"
#include "runtime/engine.hpp"

struct rivno_runtime : rivno::detail::Engine {  // NOLINT(readability-identifier-naming)
  using Engine::Engine;
};

namespace rivno::detail {
namespace {

thread_local std::string last_message;

/// No exception gets past this.
template <class Action>
int status_of(const Action& action) noexcept {
  const TrapMask mask;
  try {
    if (CallbackScope::current() != nullptr) {
      throw Error("a callback may call rivno_fail, and nothing else of Rivno's");
    }
    action(mask);
    last_message.clear();
    return RIVNO_SUCCESS;
  } catch (const Stopped& stopped) {
    last_message = stopped.what();
    return RIVNO_STOPPED;
  } catch (...) {
    last_message = current_text();
    return RIVNO_ERROR;
  }
}

// A loop that kept large arrays on the main thread's stack must find as much room on a worker's.
// Left alone, TBB gives a thread 4 MiB, and under `ulimit -s unlimited` glibc gives it 2 MiB.
Options foreign_defaults(const std::vector<std::string>& flags) {
  constexpr std::uint64_t unlimited_bytes = 256 << 20;
  Options defaults;
  try {
    if (apply_flags(defaults, flags).backend == Backend::serial) return defaults;
  } catch (const std::exception&) {
    // The Engine reports it, on every rank, if this is rank 0.
    return defaults;
  }
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_STACK, &limit);
  defaults.stack_size =
      limit.rlim_cur == RLIM_INFINITY
          ? unlimited_bytes
          : std::clamp<std::uint64_t>(limit.rlim_cur, least_stack_bytes, most_stack_bytes);
  return defaults;
}

Engine& engine_of(rivno_runtime* runtime) {
  if (runtime == nullptr) throw Error("there is no runtime: rivno_create must succeed first");
  return *runtime;
}

}  // namespace

int create_foreign(const std::function<ForeignStart()>& start, rivno_runtime** runtime) noexcept {
  if (runtime != nullptr) *runtime = nullptr;
  return status_of([&](const TrapMask&) {
    const auto session = std::make_shared<MpiSession>();
    const auto [comm, flags, own_arguments] = start();
    auto made = std::make_unique<rivno_runtime>(session, comm, foreign_defaults(flags), flags,
                                                own_arguments);
    // Only now, so that other ranks see this one leave, and do not wait for it.
    if (runtime == nullptr) throw Error("rivno_create needs a place for the runtime, not NULL");
    *runtime = made.release();
  });
}

int reduce_foreign(rivno_runtime* runtime, const rivno_reduction* loop, void* total,
                   std::int64_t count, Dialect dialect) noexcept {
  if (loop == nullptr) dialect.objection = "the loop is NULL";
  return status_of([&](const TrapMask& mask) {
    const rivno_reduction given = loop != nullptr ? *loop : rivno_reduction{};
    const ForeignLoop foreign("reduction", given.name,
                              ForeignReduction::objection(given, total, count), dialect, mask);
    ForeignReduction work(foreign, given, total, count);
    work.deliver(engine_of(runtime).execute(work, {.name = foreign.name}, {}));
  });
}

// A loop over whole cells is one over a single field.
int for_each_foreign(rivno_runtime* runtime, const rivno_cell_loop* loop, void* cells,
                     std::int64_t count, Dialect dialect) noexcept {
  rivno_cell_loop given = loop != nullptr ? *loop : rivno_cell_loop{};
  if (dialect.objection == nullptr) dialect.objection = objection_to_cells(given, cells, count);
  const auto body = [](void* const* values, void* data) {
    const auto& cell_loop = *static_cast<const rivno_cell_loop*>(data);
    return cell_loop.body(values[0], cell_loop.data);
  };
  const rivno_field_loop over_field{given.name, body, &given, given.thread_safe,
                                    given.cells_are_values};
  const rivno_field field{RIVNO_INOUT, cells, given.cell_bytes, count, 1, 0};
  return for_each_foreign(runtime, loop != nullptr ? &over_field : nullptr, &field, 1, dialect);
}

int for_each_foreign(rivno_runtime* runtime, const rivno_field_loop* loop,
                     const rivno_field* fields, int count, Dialect dialect) noexcept {
  if (loop == nullptr) dialect.objection = "the loop is NULL";
  return status_of([&](const TrapMask& mask) {
    Engine& engine = engine_of(runtime);
    const rivno_field_loop given = loop != nullptr ? *loop : rivno_field_loop{};
    const ForeignLoop foreign("cell loop", given.name, objection_to_fields(given, fields, count),
                              dialect, mask);
    const std::vector<FieldArray> arrays = arrays_of(foreign, fields, count);
    ForeignCells work(foreign, given, arrays, engine.rank(), engine.ranks());
    engine.execute(work, {.name = foreign.name}, {});
  });
}

}  // namespace rivno::detail

int rivno_create(MPI_Comm comm, int* argc, char** argv, rivno_runtime** runtime) {
  const auto start = [&] {
    rivno::detail::ForeignStart given{comm};
    if (argc != nullptr && argv != nullptr) {
      auto [flags, own_arguments] = rivno::detail::take_command_line(*argc, argv, true);
      given = {comm, std::move(flags), std::move(own_arguments)};
    }
    return given;
  };
  return rivno::detail::create_foreign(std::cref(start), runtime);
}

int rivno_destroy(rivno_runtime* runtime) {
  return rivno::detail::status_of([&](const rivno::detail::TrapMask&) { delete runtime; });
}

int rivno_reduce(rivno_runtime* runtime, const rivno_reduction* loop, void* total, int64_t count) {
  return rivno::detail::reduce_foreign(runtime, loop, total, count, {});
}

int rivno_for_each(rivno_runtime* runtime, const rivno_cell_loop* loop, void* cells,
                   int64_t count) {
  return rivno::detail::for_each_foreign(runtime, loop, cells, count, {});
}

int rivno_for_each_fields(rivno_runtime* runtime, const rivno_field_loop* loop,
                          const rivno_field* fields, int field_count) {
  return rivno::detail::for_each_foreign(runtime, loop, fields, field_count, {});
}

int rivno_fail(const char* text) {
  if (text == nullptr) text = "no reason given";
  if (auto* const scope = rivno::detail::CallbackScope::current()) {
    scope->fail(text);
  } else {
    std::fprintf(stderr,
                 "rivno: warning: rivno_fail does nothing outside a callback's thread: %s\n", text);
  }
  return RIVNO_ERROR;
}

const char* rivno_message() { return rivno::detail::last_message.c_str(); }
