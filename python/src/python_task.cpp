#include "python_task.hpp"

#include <nanobind/stl/string.h>

#include <rivno/detail/task_executor.hpp>

namespace rivno::python {

Operators::Operators(const nb::handle& given)
    : name(nb::cast<std::string>(given.attr("name"))),
      commutative(nb::cast<bool>(given.attr("commutative"))),
      thread_safe(nb::cast<bool>(given.attr("thread_safe"))),
      min_size(nb::cast<std::uint64_t>(given.attr("min_size"))),
      compute_(given.attr("compute")),
      merge_(given.attr("merge")),
      split_(given.attr("split")),
      size_(given.attr("size")) {}

Object Operators::compute(const Subproblem& piece) const {
  return with_gil([&] {
    const nb::handle range(reinterpret_cast<PyObject*>(&PyRange_Type));
    return Object(piece.object ? compute_(piece.object.get())
                               : compute_(range(piece.items.begin, piece.items.end)));
  });
}

Object Operators::merge(const Object& left, const Object& right) const {
  return with_gil([&] { return Object(merge_(left.get(), right.get())); });
}

std::optional<std::pair<Subproblem, Subproblem>> Operators::split(const Subproblem& piece) const {
  using Halves = std::optional<std::pair<Subproblem, Subproblem>>;
  if (splits_intervals()) {
    const auto halves = piece.items.split(min_size);
    return halves ? Halves({{halves->first, {}}, {halves->second, {}}}) : std::nullopt;
  }
  return with_gil([&] {
    const nb::object halves = split_(piece.object.get());
    if (halves.is_none()) return Halves();
    return Halves({subproblem_of(nb::object(halves[0])), subproblem_of(nb::object(halves[1]))});
  });
}

std::uint64_t Operators::size(const Subproblem& piece) const {
  if (splits_intervals()) return piece.items.size();
  if (!has_sizes()) return 1;
  return with_gil([&] { return nb::cast<std::uint64_t>(size_(piece.object.get())); });
}

Subproblem Operators::subproblem_of(nb::handle whole) const {
  if (!splits_intervals()) return {{}, Object(nb::borrow(whole))};
  return {{nb::cast<std::int64_t>(whole.attr("start")), nb::cast<std::int64_t>(whole.attr("stop"))},
          {}};
}

PythonTask::PythonTask(const Operators& operators, Subproblem whole, std::uint64_t digest)
    : TypedWork({.sized = operators.has_sizes(),
                 .commutative = operators.commutative,
                 .splits_on_any_thread = operators.thread_safe || operators.splits_intervals(),
                 .result_varies_in_size = true},
                {.type_name = operators.name.c_str(),
                 .thread_safe = operators.thread_safe,
                 .user_splits = !operators.splits_intervals(),
                 .heavy_result = true}),
      operators_(operators),
      whole_(std::move(whole)) {
  root_digest.hash = digest;
  stamp(std::as_bytes(std::span(operators.name)));
  stamp_value(std::array<std::uint64_t, 5>{digest, operators.min_size, sized ? 1U : 0U,
                                           commutative ? 1U : 0U, thread_safe ? 1U : 0U});
}

std::unique_ptr<detail::Executor> PythonTask::open_cpu() {
  return std::make_unique<detail::TaskExecutor<Operators, Subproblem>>(operators_, false);
}

std::span<const Interval> PythonTask::sides_of(const detail::Opaque& piece) const {
  return {&piece.as<Subproblem>().items, operators_.splits_intervals() ? 1U : 0U};
}

detail::Piece PythonTask::piece_of(Subproblem subproblem) const {
  const std::uint64_t size = detail::guarded("size", [&] { return operators_.size(subproblem); });
  return detail::piece_of(std::move(subproblem), size);
}

void PythonTask::divide(const detail::Piece& piece, std::vector<detail::Piece>& parts) const {
  auto halves = detail::split_piece(operators_, piece.value.as<Subproblem>(), piece.path);
  if (!halves) return;
  detail::Piece left = piece_of(std::move(halves->first));
  detail::Piece right = piece_of(std::move(halves->second));
  if (operators_.min_size > 1 && std::min(left.size, right.size) < operators_.min_size) return;
  parts.push_back(std::move(left));
  parts.push_back(std::move(right));
}

detail::Opaque PythonTask::combine(detail::Opaque left, detail::Opaque right) const {
  return merge_with([this](const Object& a, const Object& b) { return operators_.merge(a, b); },
                    std::move(left), std::move(right));
}

}  // namespace rivno::python
