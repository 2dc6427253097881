// `for_each` over the user's own types.
#pragma once

#include <algorithm>
#include <iterator>
#include <memory>
#include <rivno/detail/addresses.hpp>
#include <rivno/detail/cell_work.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/options.hpp>
#include <typeinfo>

namespace rivno::detail {

/// `Out` is void where cells change in place.
template <class In, class Out, class F>
constexpr Flaw cell_flaw() {
  if constexpr (std::is_void_v<Out>) {
    // A function that also accepts a temporary takes its cell by value or as const, and would
    // change nothing. A generic one cannot be asked without being compiled for it.
    constexpr bool changes = std::invocable<const F&, In&> && !std::is_const_v<In>;
    if constexpr (changes && (std::is_function_v<F> || requires { &F::operator(); })) {
      if (std::invocable<const F&, In&&>) return Flaw::cell_function;
    }
    return first_flaw({unless(changes, Flaw::cell_function), subproblem_flaw<In>()});
  } else {
    constexpr bool maps = requires(const F& f, In& in, Out& out) { out = f(in); };
    return first_flaw({unless(maps, Flaw::cell_output), subproblem_flaw<std::remove_const_t<In>>(),
                       result_flaw<Out>()});
  }
}

template <class In, class Out, class F>
class TypedCellWork final : public CellWork {
  static constexpr bool in_place = std::is_void_v<Out>;
  using Stored = std::remove_const_t<In>;
  using Product = std::conditional_t<in_place, Stored, Out>;

 public:
  TypedCellWork(std::span<In> input, std::span<Product> output, const F& f, int rank, int ranks,
                const RunOptions& options)
      : CellWork({.type_name = typeid(F).name(),
                  .thread_safe = !SingleThreaded<F>,
                  .lends = !std::integral<Stored> || options.cells_are_values,
                  .cell_bytes = sizeof(In) + sizeof(Product),
                  .cells_vary = VariesInSize<Stored> || VariesInSize<Product>,
                  .min_size = options.min_size,
                  .alignment = options.alignment},
                 {rank, {0, std::ssize(input)}, {input.data(), output.data()}}),
        input_(input),
        outputs_(in_place ? input.size() : output.size()),
        f_(f),
        ranks_(ranks) {
    stamp(typeid(TypedCellWork));
    stamp_value(lends);
  }

  Piece root() override {
    if (input_.size() != outputs_) {
      throw std::length_error("for_each got " + std::to_string(input_.size()) + " inputs and " +
                              std::to_string(outputs_) + " outputs");
    }
#ifndef __CUDA_ARCH__  // As in `add_named`.
    if constexpr (archive::GoesAsBytes<Stored>) {
      if (ranks_ > 1) require_no_pointer<Stored>();
      if (ranks_ > 1 && may_hide_pointer<Stored>())
        refuse_addresses(std::as_bytes(input_), sizeof(In));
    }
#endif
    return CellWork::root();
  }
  void add_task_data(DataDigester& to) const override { add_task(f_, to); }

 private:
  static std::span<Stored> inputs_of(const Block& block) {
    return {static_cast<Stored*>(const_cast<void*>(block.cells.inputs)) + block.offset(),
            block.range.size()};
  }
  static std::span<Product> outputs_of(const Block& block) {
    if constexpr (in_place) {
      return inputs_of(block);
    } else {
      return {static_cast<Product*>(block.cells.outputs) + block.offset(), block.range.size()};
    }
  }

  [[nodiscard]] Cells allocate(std::size_t count) const override {
    // Arrays and not vectors, since a vector of bool has no elements to point at.
    using Memory =
        std::pair<std::unique_ptr<Stored[]>, std::unique_ptr<Product[]>>;  // NOLINT(*-c-arrays)
    const auto memory = std::make_shared<Memory>();
    memory->first.reset(new Stored[count]);
    if constexpr (!in_place) memory->second.reset(new Product[count]);
    return {memory->first.get(), memory->second.get(), memory};
  }

  void save(Writer& writer, const Block& block, Side side) const override {
    side == Side::inputs ? write_all<Stored>(writer, inputs_of(block))
                         : write_all<Product>(writer, outputs_of(block));
  }
  void load(Reader& reader, const Block& block, Side side) const override {
    side == Side::inputs ? read_all<Stored>(reader, inputs_of(block))
                         : read_all<Product>(reader, outputs_of(block));
  }

  void apply(const Block& block) const override {
    In* const cells = inputs_of(block).data();
    [[maybe_unused]] Product* const products = outputs_of(block).data();
    const std::int64_t first = block.range.begin;
    std::int64_t current = first;
    try {
      for_each_item(block.range, [&](std::int64_t i) {
        current = i;
        if constexpr (in_place) {
          f_(cells[i - first]);
        } else {
          products[i - first] = f_(cells[i - first]);
        }
      });
    } catch (...) {
      blame("for_each", name_cells({current, current + 1}, block.owner));
    }
  }

  std::span<In> input_;
  std::size_t outputs_;
  const F& f_;
  int ranks_;
};

}  // namespace rivno::detail
