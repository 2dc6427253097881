// A Python object that the runtime's threads can hold, copy and send without the GIL.
#pragma once

#include <stdexcept>

#include "bindings.hpp"

namespace rivno::python {

/// Calls `body` with the GIL. A Python exception comes out as a plain text, and rivno/_runtime.py
/// keeps the exception itself.
template <class Body>
auto with_gil(const Body& body) {
  const nb::gil_scoped_acquire gil;
  try {
    return body();
  } catch (const nb::python_error& error) {
    const nb::str text(nb::module_::import_("rivno._runtime").attr("note_failure")(error.value()));
    throw std::runtime_error(text.c_str());
  }
}

class Object {
 public:
  Object() = default;
  /// With the GIL.
  explicit Object(nb::object object)
      : object_(object.release().ptr(), [](PyObject* last) {
          const nb::gil_scoped_acquire gil;
          Py_DECREF(last);
        }) {}

  [[nodiscard]] nb::handle get() const { return object_.get(); }
  explicit operator bool() const { return object_ != nullptr; }

  template <class Archive>
  void save(Archive& archive) const {
    archive(!object_ ? SharedBytes() : with_gil([this] {
      return SharedBytes(
          BufferView(nb::module_::import_("rivno._runtime").attr("dumps")(get())).bytes());
    }));
  }
  template <class Archive>
  void load(Archive& archive) {
    SharedBytes pickled;
    archive(pickled);
    const ByteView bytes = pickled.view();
    *this = bytes.empty() ? Object() : with_gil([&] {
      return Object(
          nb::module_::import_("pickle").attr("loads")(nb::bytes(bytes.data(), bytes.size())));
    });
  }

 private:
  std::shared_ptr<PyObject> object_;
};

}  // namespace rivno::python
