// What `rivno.Executor` calls.
#include <nanobind/ndarray.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "cluster.hpp"

namespace rivno::python {
namespace {

/// It lasts from the first pool to the script's end.
Cluster* cluster = nullptr;

/// A reference that Python holds. A forked child never lets it go.
template <class T>
struct Held : boost::noncopyable {
  explicit Held(std::shared_ptr<T> its_value) : value(std::move(its_value)) {}
  ~Held() {
    if (is_forked()) static_cast<void>(new std::shared_ptr<T>(std::move(value)));
  }
  std::shared_ptr<T> value;
};
using HeldPool = Held<Pool>;
using HeldMap = Held<Map>;
using HeldBlob = Held<Blob>;

/// Of `bytes`, or of a list of buffers.
SharedBytes joined(nb::handle parts) {
  if (!nb::isinstance<nb::list>(parts)) return SharedBytes(BufferView(parts).bytes());
  std::deque<BufferView> views;
  std::size_t size = 0;
  for (const nb::handle part : parts) size += views.emplace_back(part).bytes().size();
  Bytes all;
  detail::reserve_large(all, size);
  for (const BufferView& view : views)
    all.insert(all.end(), view.bytes().begin(), view.bytes().end());
  return SharedBytes(std::move(all));
}

/// Large bytes are not copied, and the arrays in them use that memory.
nb::object to_python(const SharedBytes& bytes) {
  constexpr std::size_t most_copied_bytes = 4096;
  const ByteView view = bytes.view();
  if (view.size() <= most_copied_bytes) return nb::bytes(view.data(), view.size());
  const nb::capsule owner(new SharedBytes(bytes),
                          [](void* kept) noexcept { delete static_cast<SharedBytes*>(kept); });
  return nb::ndarray<nb::memview, std::uint8_t, nb::ndim<1>>(bytes.owner->data(), {view.size()},
                                                             owner)
      .cast();
}

/// Some values of a list, as machine numbers. None unless `convert` takes them all.
template <class Number, class Convert>
nb::object as_numbers(std::span<PyObject* const> values, const char* code, const Convert& convert) {
  std::vector<Number> numbers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!convert(values[i], numbers[i])) return nb::none();
  }
  return nb::make_tuple(code, nb::bytes(numbers.data(), numbers.size() * sizeof(Number)));
}

/// The arguments of `array.array`, if those values are all floats or all integers of 64 bits.
nb::object numbers_of(const nb::list& list, std::size_t begin, std::size_t end) {
  if (begin >= end || end > list.size()) return nb::none();
  const std::span<PyObject* const> values(PySequence_Fast_ITEMS(list.ptr()) + begin, end - begin);
  if (PyFloat_CheckExact(values.front())) {
    return as_numbers<double>(values, "d", [](PyObject* value, double& number) {
      if (!PyFloat_CheckExact(value)) return false;
      number = PyFloat_AS_DOUBLE(value);
      return true;
    });
  }
  return as_numbers<long long>(values, "q", [](PyObject* value, long long& number) {
    if (!PyLong_CheckExact(value)) return false;
    int overflow = 0;
    number = PyLong_AsLongLongAndOverflow(value, &overflow);
    return overflow == 0;
  });
}

Command command_of(const nb::list& arguments, const nb::list& environment) {
  const auto words = [](const nb::list& list) {
    std::vector<std::string> all;
    for (const nb::handle word : list) {
      const auto bytes = nb::cast<nb::bytes>(word);
      all.emplace_back(bytes.c_str(), bytes.size());
    }
    return all;
  };
  return {words(arguments), words(environment)};
}

int join_cluster() {
  hold_mpi();
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (cluster == nullptr) cluster = new Cluster;
  return cluster->rank();
}

void serve(const nb::list& arguments, const nb::list& environment) {
  const Command command = command_of(arguments, environment);
  const nb::gil_scoped_release released;
  cluster->serve(command);
}

void open_pool(HeldPool* self, const Keywords& keywords, int retries, double timeout_seconds,
               const nb::list& arguments, const nb::list& environment) {
  const Command command = command_of(arguments, environment);
  const nb::gil_scoped_release released;
  new (self) HeldPool(cluster->open({keywords, {retries, timeout_seconds}}, command));
}

HeldBlob* share(HeldPool& pool, nb::handle data) {
  const BufferView view(data);
  const nb::gil_scoped_release released;
  return new HeldBlob(pool.value->share(view.bytes()));
}

nb::list take_finished(HeldPool& pool) {
  Calls::Finished finished;
  {
    const nb::gil_scoped_release released;
    finished = pool.value->calls().take_finished();
  }
  nb::list all;
  for (const auto& [id, outcome] : finished)
    all.append(nb::make_tuple(id, static_cast<int>(outcome.ending), to_python(outcome.bytes)));
  return all;
}

/// A map's inputs, as Python pickles them one chunk after another.
struct InputsBuilder {
  MapInputs inputs;
};

HeldMap* start_map(HeldPool& pool, const std::string& name, std::int64_t count, nb::handle function,
                   InputsBuilder& builder, const std::string& fingerprint) {
  MapSpec spec{
      .name = name, .count = count, .function = joined(function), .fingerprint = fingerprint};
  return new HeldMap(pool.value->map(std::move(spec), std::move(builder.inputs)));
}

nb::list take_segments(HeldMap& map, double seconds) {
  std::vector<Segment> segments;
  {
    const nb::gil_scoped_release released;
    segments = map.value->take(seconds);
  }
  nb::list all;
  for (const Segment& segment : segments) {
    all.append(nb::make_tuple(segment.items.end, static_cast<int>(segment.outcome.ending),
                              to_python(segment.outcome.bytes)));
  }
  return all;
}

void bind_pool(nb::module_& module) {
  nb::class_<HeldPool>(module, "Pool")
      .def("__init__", open_pool)
      .def_prop_ro("size", [](HeldPool& pool) { return pool.value->size(); })
      .def_prop_ro("has_checkpoint", [](HeldPool& pool) { return pool.value->has_checkpoint(); })
      .def("start", [](HeldPool& pool, nb::handle setup) { pool.value->start(joined(setup)); })
      .def("share", share)
      .def("submit",
           [](HeldPool& pool, CallId id, nb::handle function, nb::handle arguments) {
             pool.value->submit(id, joined(function), joined(arguments));
           })
      .def("cancel", [](HeldPool& pool, CallId id) { return pool.value->calls().cancel(id); })
      .def("is_waiting",
           [](HeldPool& pool, CallId id) { return pool.value->calls().is_waiting(id); })
      .def("take_finished", take_finished)
      .def("map", start_map)
      .def("cancel_map",
           [](HeldPool& pool, HeldMap& map) { pool.value->cancel_map(map.value->spec.id); })
      .def("cancel_all", [](HeldPool& pool) { pool.value->cancel_all(); })
      .def("interrupt", [](HeldPool& pool) { pool.value->interrupt(); })
      .def("expect_no_more", [](HeldPool& pool) { pool.value->calls().expect_no_more(); })
      .def("close", [](HeldPool& pool, bool failed) { pool.value->close(failed); }, WithoutGil());
}

}  // namespace

void end_executors(bool has_failed) {
  if (cluster != nullptr && has_failed) cluster->note_failure();
  delete std::exchange(cluster, nullptr);
}

void bind_executor(nb::module_& module) {
  module.def("join_cluster", join_cluster, WithoutGil());
  module.def("serve", serve);
  module.def("numbers_of", numbers_of);
  nb::class_<HeldBlob>(module, "Blob", nb::is_weak_referenceable())
      .def_prop_ro("id", [](HeldBlob& blob) { return blob.value->id; })
      .def_prop_ro("bytes", [](HeldBlob& blob) { return blob.value->bytes; });
  nb::class_<InputsBuilder>(module, "Inputs")
      .def(nb::init<>())
      .def("add_chunk",
           [](InputsBuilder& builder, std::int64_t first, nb::handle parts) {
             builder.inputs.chunks.push_back({first, joined(parts)});
             return builder.inputs.chunks.back().bytes.view().size();
           })
      .def("keep", [](InputsBuilder& builder,
                      HeldBlob& blob) { builder.inputs.blobs.push_back(blob.value); })
      .def("set_digests", [](InputsBuilder& builder, nb::handle digests) {
        builder.inputs.digests = joined(digests);
      });
  nb::class_<HeldMap>(module, "Map").def("take", take_segments);
  bind_pool(module);
}

}  // namespace rivno::python
