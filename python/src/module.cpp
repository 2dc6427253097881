// The module rivno._core, and MPI's lifetime in a Python process.
#include <nanobind/stl/string.h>
#include <unistd.h>

#include <cstdlib>

#include "base/hash.hpp"
#include "bindings.hpp"
#include "held_engine.hpp"
#include "mpi/abort.hpp"
#include "mpi/monitor_link.hpp"

namespace rivno::python {
namespace {

pid_t process_with_mpi = 0;
/// No destructor may finalise MPI, since a forked child would run it too.
detail::MpiSession* held_session = nullptr;

void flush_python() {
  if (Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire gil;
  for (const char* name : {"stdout", "stderr"}) {
    PyObject* const stream = PySys_GetObject(name);
    if (stream != nullptr) Py_XDECREF(PyObject_CallMethod(stream, "flush", nullptr));
    PyErr_Clear();
  }
}

// After a signal's checkpoint, the runtime ends the process while the interpreter is running.
void flush_before_early_end() {
  static const auto* const before_abort = new detail::BeforeAbort(flush_python);
  static_cast<void>(before_abort);
  const auto at_exit = [](int status, void* /*argument*/) {
    if (Py_IsInitialized() == 0 || is_forked() || !detail::is_finalized()) return;
    flush_python();
    detail::tell_monitor(detail::rank_note::exits, 1);
    std::_Exit(status);
  };
  on_exit(at_exit, nullptr);
}

void finish(bool has_failed) {
  if (is_forked()) return;
  end_executors(has_failed);
  delete std::exchange(held_session, nullptr);
}

std::uint64_t digest(nb::handle data) {
  const BufferView view(data);
  return detail::hash_bytes(view.bytes());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto set = [](const char* type, const Error& error) {
    PyErr_SetString(nb::module_::import_("rivno._errors").attr(type).ptr(), error.what());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Stopped& error) {
    set("StoppedError", error);
  } catch (const CheckpointError& error) {
    set("CheckpointError", error);
  } catch (const Error& error) {
    set("Error", error);
  }
}

}  // namespace

bool is_forked() { return process_with_mpi != 0 && process_with_mpi != getpid(); }

void hold_mpi() {
  if (is_forked()) {
    throw Error(
        "Rivno cannot run in a fork of a process that has used it; start this process with "
        "multiprocessing's 'spawn' method");
  }
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (held_session != nullptr) return;
  held_session = new detail::MpiSession;
  if (std::exchange(process_with_mpi, getpid()) == 0) flush_before_early_end();
}

}  // namespace rivno::python

NB_MODULE(_core, module) {
  using namespace rivno::python;
  // Daemon threads may still hold its objects when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  nb::class_<Keywords>(module, "Keywords")
      .def(nb::init<>())
      .def_rw("threads", &Keywords::threads)
      .def_rw("progress", &Keywords::progress)
      .def_rw("stats", &Keywords::stats)
      .def_rw("report", &Keywords::report)
      .def_rw("trace", &Keywords::trace)
      .def_rw("checkpoint", &Keywords::checkpoint)
      .def_rw("resume", &Keywords::resume)
      .def_rw("resume_anyway", &Keywords::resume_anyway)
      .def_rw("reproducible", &Keywords::reproducible);
  module.def("digest", digest);
  module.def("finish", finish, WithoutGil());
  bind_executor(module);
  bind_runtime(module);
}
