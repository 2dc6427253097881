// The parts of the module rivno._core. rivno/_core.pyi describes them to Python.
#pragma once

#include <nanobind/nanobind.h>

#include <boost/core/noncopyable.hpp>

#include "outcome.hpp"

namespace rivno::python {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// The memory of a contiguous Python buffer. It is made and destroyed with the GIL.
class BufferView : boost::noncopyable {
 public:
  explicit BufferView(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &buffer_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  ~BufferView() { PyBuffer_Release(&buffer_); }

  [[nodiscard]] ByteView bytes() const {
    return {static_cast<const std::byte*>(buffer_.buf), static_cast<std::size_t>(buffer_.len)};
  }

 private:
  Py_buffer buffer_{};
};

/// Starts MPI unless it runs, and keeps it running until the script ends.
void hold_mpi();
/// Threads and MPI do not survive a fork, so a forked child must leave its parent's objects alone.
[[nodiscard]] bool is_forked();

void bind_executor(nb::module_& module);
/// Once all pools are closed.
void end_executors(bool has_failed);
void bind_runtime(nb::module_& module);

}  // namespace rivno::python
