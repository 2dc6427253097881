// What `rivno.Runtime` calls. Its operators run in the rank's own process.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <rivno/detail/cell_work.hpp>

#include "held_engine.hpp"
#include "python_task.hpp"

namespace rivno::python {
namespace {

/// `for_each` over the rows of arrays. `body(count, addresses)` gets consecutive rows.
class PythonCells final : public detail::CellWork {
 public:
  PythonCells(const Loop& loop, std::span<const detail::FieldArray> arrays, nb::handle body)
      : CellWork(loop, arrays), body_(body) {
    stamp(std::as_bytes(std::span(std::string_view(loop.type_name))));
    stamp_value(std::array{thread_safe, lends});
  }
  using CellWork::Loop;

 private:
  struct Body final : detail::CellBody {
    explicit Body(nb::handle its_function) : function(its_function) {}

    void apply(const detail::CellSlice& slice) override try {
      if (slice.range.size() == 0) return;
      with_gil([&] {
        nb::list addresses;
        for (void* const values : slice.values)
          addresses.append(reinterpret_cast<std::uintptr_t>(values));
        function(slice.range.size(), addresses);
      });
    } catch (...) {
      detail::blame("for_each", detail::name_cells(slice.range, slice.owner));
    }

    nb::handle function;
  };

  [[nodiscard]] std::unique_ptr<detail::CellBody> open_body() const override {
    return std::make_unique<Body>(body_);
  }

  nb::handle body_;
};

/// Of a `rivno._runtime.Field`.
detail::FieldArray field_of(nb::handle field) {
  return {.type = {.bytes = nb::cast<std::size_t>(field.attr("row_bytes")),
                   .is_integer = nb::cast<bool>(field.attr("is_integer"))},
          .access = nb::cast<bool>(field.attr("is_written")) ? detail::Access::update
                                                             : detail::Access::read,
          .values = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(field.attr("address"))),
          .length = nb::cast<std::int64_t>(field.attr("rows"))};
}

class PythonRuntime : boost::noncopyable {
 public:
  /// `handle` is a communicator as Fortran knows it.
  PythonRuntime(std::optional<int> handle, const Keywords& keywords) {
    const nb::gil_scoped_release released;
    hold_mpi();
    engine_ =
        std::make_shared<HeldEngine>(handle ? MPI_Comm_f2c(*handle) : MPI_COMM_WORLD, keywords);
  }
  ~PythonRuntime() { close(false); }

  void close(bool has_failed) {
    std::shared_ptr<HeldEngine> engine = std::move(engine_);
    if (!engine) return;
    if (is_forked()) return static_cast<void>(new std::shared_ptr<HeldEngine>(std::move(engine)));
    const nb::gil_scoped_release released;
    if (has_failed) engine->note_failure();
    engine.reset();
  }

  [[nodiscard]] std::shared_ptr<HeldEngine> engine() const {
    if (!engine_) throw Error("this Runtime is closed");
    return engine_;
  }

  [[nodiscard]] nb::object run(nb::handle given, nb::handle whole, std::uint64_t digest,
                               const std::string& fingerprint) const {
    const Operators operators(given);
    PythonTask task(operators, operators.subproblem_of(whole), digest);
    return nb::borrow(execute(task, fingerprint).as<Object>().get());
  }

  void for_each(const std::string& name, const nb::list& fields, nb::handle body, bool thread_safe,
                bool cells_are_values, const std::string& fingerprint) const {
    std::vector<detail::FieldArray> arrays;
    for (const nb::handle field : fields) arrays.push_back(field_of(field));
    PythonCells cells({.type_name = name.c_str(),
                       .rank = (*engine())->rank(),
                       .ranks = (*engine())->ranks(),
                       .thread_safe = thread_safe,
                       .cells_are_values = cells_are_values},
                      arrays, body);
    static_cast<void>(execute(cells, fingerprint));
  }

 private:
  [[nodiscard]] detail::Opaque execute(detail::Work& work, const std::string& fingerprint) const {
    const std::shared_ptr<HeldEngine> held = engine();
    const nb::gil_scoped_release released;
    return (*held)->execute(work, {.name = work.type_name, .fingerprint = fingerprint}, {});
  }

  std::shared_ptr<HeldEngine> engine_;
};

}  // namespace

void bind_runtime(nb::module_& module) {
  nb::class_<PythonRuntime>(module, "Runtime", nb::is_weak_referenceable())
      .def(nb::init<std::optional<int>, const Keywords&>(), nb::arg("handle").none(),
           nb::arg("keywords"))
      .def_prop_ro("rank", [](PythonRuntime& self) { return (*self.engine())->rank(); })
      .def_prop_ro("ranks", [](PythonRuntime& self) { return (*self.engine())->ranks(); })
      .def_prop_ro("threads", [](PythonRuntime& self) { return (*self.engine())->threads(); })
      .def_prop_ro(
          "has_checkpoint",
          [](PythonRuntime& self) { return !(*self.engine())->options().checkpoint.empty(); })
      .def("run", &PythonRuntime::run, nb::arg("operators"), nb::arg("whole").none(),
           nb::arg("digest"), nb::arg("fingerprint"))
      .def("for_each", &PythonRuntime::for_each)
      .def("close", &PythonRuntime::close);
}

}  // namespace rivno::python
