// A task whose operators are Python functions, as work for the runtime.
#pragma once

#include <rivno/detail/typed_work.hpp>
#include <rivno/interval.hpp>

#include "python_object.hpp"

namespace rivno::python {

/// An interval, which Rivno splits without Python, or else an object.
struct Subproblem {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(items, object);
  }

  Interval items;
  Object object;
};

/// It is made with the GIL, and its functions take the GIL themselves.
class Operators {
 public:
  /// Of a `rivno._runtime.Operators`.
  explicit Operators(const nb::handle& given);

  [[nodiscard]] Object compute(const Subproblem& piece) const;
  [[nodiscard]] Object merge(const Object& left, const Object& right) const;
  [[nodiscard]] std::optional<std::pair<Subproblem, Subproblem>> split(
      const Subproblem& piece) const;
  [[nodiscard]] std::uint64_t size(const Subproblem& piece) const;
  [[nodiscard]] Subproblem subproblem_of(nb::handle whole) const;

  const std::string name;
  const bool commutative;
  const bool thread_safe;
  const std::uint64_t min_size;

  [[nodiscard]] bool splits_intervals() const { return split_.is_none(); }
  [[nodiscard]] bool has_sizes() const { return splits_intervals() || !size_.is_none(); }

 private:
  nb::object compute_;
  nb::object merge_;
  nb::object split_;
  nb::object size_;
};

class PythonTask final : public detail::TypedWork<Subproblem, Object> {
 public:
  /// Equal problems may have different pickles, so ranks and checkpoints compare `digest`.
  PythonTask(const Operators& operators, Subproblem whole, std::uint64_t digest);

  detail::Piece root() override { return piece_of(whole_); }
  std::unique_ptr<detail::Executor> open_cpu() override;
  [[nodiscard]] std::span<const Interval> sides_of(const detail::Opaque& piece) const override;

 private:
  [[nodiscard]] detail::Piece piece_of(Subproblem subproblem) const;
  void divide(const detail::Piece& piece, std::vector<detail::Piece>& parts) const override;
  [[nodiscard]] detail::Opaque combine(detail::Opaque left, detail::Opaque right) const override;

  const Operators& operators_;
  Subproblem whole_;
};

}  // namespace rivno::python
