// `for_each` over the user's own types.
#pragma once

#include <memory>
#include <rivno/detail/cell_work.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/task_data.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/detail/workspace.hpp>
#include <rivno/fields.hpp>
#include <rivno/options.hpp>
#include <typeinfo>

namespace rivno::detail {

template <class Parameter>
concept IsWritten =
    std::is_reference_v<Parameter> && !std::is_const_v<std::remove_reference_t<Parameter>>;

template <std::size_t Place, class Function, class... Parameters, std::size_t... I>
constexpr bool takes_temporary_at(std::index_sequence<I...> /*places*/) {
  return std::invocable<
      const Function&,
      std::conditional_t<I == Place, std::remove_reference_t<Parameters>&&, Parameters>...>;
}

/// Whether `F` takes the parameters, and can change those that it should.
template <class F, class... Parameters, std::size_t... I>
constexpr bool changes_cells([[maybe_unused]] std::index_sequence<I...> places) {
  using Function = WorkerFunction<F, Parameters...>;
  // A function that also accepts a temporary takes its cell by value or as const, and would change
  // nothing. A generic one cannot be asked without being compiled for it.
  if constexpr (!std::invocable<const Function&, Parameters...>) {
    return false;
  } else if constexpr (std::is_function_v<F> || requires { &F::operator(); }) {
    return !((IsWritten<Parameters> && takes_temporary_at<I, Function, Parameters...>(places)) ||
             ...);
  } else {
    return true;
  }
}

template <class F, class... Parameters>
constexpr Flaw fields_flaw(Flaw wrong_call) {
  if constexpr (changes_cells<F, Parameters...>(std::index_sequence_for<Parameters...>{})) {
    return Flaw::none;
  } else {
    return TakesWorkspace<F, Parameters...> ? wrong_call : call_flaw<F>(wrong_call);
  }
}

/// `Out` is void where cells change in place.
template <class In, class Out, class F>
constexpr Flaw cell_flaw() {
  if constexpr (std::is_void_v<Out>) {
    return first_flaw({unless(!std::is_const_v<In>, Flaw::cell_function),
                       fields_flaw<F, In&>(Flaw::cell_function), subproblem_flaw<In>()});
  } else if constexpr (requires(const WorkerFunction<F, In&>& f, In& in, Out& out) {
                         out = f(in);
                       }) {
    return first_flaw({subproblem_flaw<std::remove_const_t<In>>(), result_flaw<Out>()});
  } else {
    return call_flaw<F>(Flaw::cell_output);
  }
}

/// The function of `for_each(input, output, f)`, as one that takes both cells.
template <class F, class In>
struct Assigning {
  template <class Out>
  [[gnu::always_inline]] void operator()(In& input, Out& output) const {
    output = f(input);
  }
  Assigning(const F& its_f, WorkspaceStore& store) : f(its_f, store) {}

  WorkerFunction<F, In&> f;
};
template <class Function>
inline constexpr bool is_assigning = false;
template <class F, class In>
inline constexpr bool is_assigning<Assigning<F, In>> = true;

/// The parameter that each cell of a slice has for one field.
template <class Parameter>
struct FieldCursor {
  Parameter operator[](std::int64_t cell) const {
    if constexpr (std::is_reference_v<Parameter>) {
      return static_cast<std::remove_reference_t<Parameter>*>(first)[cell];
    } else {
      return {static_cast<typename Parameter::pointer>(first) + cell * width, std::size_t(width)};
    }
  }

  void* first;
  std::int64_t width;
};

/// `Function` is the program's `F` as a worker calls it.
template <class F, class Function, class... Parameters>
class TypedCellWork final : public CellWork {
 public:
  TypedCellWork(const Fields<Parameters...>& fields, const F& f, WorkspaceStore& store, int rank,
                int ranks, const RunOptions& options)
      : CellWork({.type_name = typeid(F).name(),
                  .rank = rank,
                  .ranks = ranks,
                  .thread_safe = !SingleThreaded<F>,
                  .cells_are_values = options.cells_are_values,
                  .assigns_output = is_assigning<Function>,
                  .min_size = options.min_size,
                  .alignment = options.alignment},
                 fields.arrays),
        f_(f),
        store_(store) {
    stamp(typeid(TypedCellWork));
    stamp_value(lends);
  }

  void add_task_data(DataDigester& to) const override { add_function(f_, to); }

 private:
  class Body final : public CellBody {
   public:
    explicit Body(const TypedCellWork& work) : fields_(work.fields()), f_(work.f_, work.store_) {}

    void apply(const CellSlice& slice) override {
      apply_at(slice, std::index_sequence_for<Parameters...>{});
    }

   private:
    template <std::size_t... I>
    void apply_at(const CellSlice& slice, std::index_sequence<I...> /*places*/) {
      loop(slice, cursor_at<Parameters>(slice, I)...);
    }
    // A function, since nvcc 13.0 loses the expansion of a pack of braced initialisers.
    template <class Parameter>
    FieldCursor<Parameter> cursor_at(const CellSlice& slice, std::size_t field) const {
      return {slice.values[field], fields_[field].width};
    }

    void loop(const CellSlice& slice, const FieldCursor<Parameters>... cursors) {
      const std::int64_t first = slice.range.begin;
      std::int64_t current = first;
      try {
        for_each_item(slice.range, [&](std::int64_t i) {
          current = i;
          f_(cursors[i - first]...);
        });
      } catch (...) {
        blame("for_each", name_cells({current, current + 1}, slice.owner));
      }
    }

    std::span<const FieldArray> fields_;
    const Function f_;
  };

  [[nodiscard]] std::unique_ptr<CellBody> open_body() const override {
    return std::make_unique<Body>(*this);
  }

  const F& f_;
  WorkspaceStore& store_;
};

}  // namespace rivno::detail
