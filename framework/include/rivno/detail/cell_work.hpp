// `for_each` as work for the runtime: a piece points at its cells, and takes them along when lent.
#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <rivno/detail/addresses.hpp>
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
class CellWork final : public Work, private Delivery {
  static constexpr bool in_place = std::is_void_v<Out>;
  using Stored = std::remove_const_t<In>;
  using Product = std::conditional_t<in_place, Stored, Out>;

  // Arrays and not vectors, since a vector of bool has no elements to point at.
  template <class T>
  using Array = std::shared_ptr<T[]>;  // NOLINT(*-avoid-c-arrays)
  template <class T>
  static Array<T> make_array(std::size_t count) {
    return Array<T>(new T[count]);
  }

  /// A range of one rank's cells. Away from their owner they lie in `keep`.
  struct Block {
    int owner = 0;
    Interval range;
    In* cells = nullptr;
    Array<Stored> keep;
  };

  /// Finished cells on their way home.
  struct Parcel {
    Interval range;
    Product* products = nullptr;
    Array<Product> keep;
  };
  struct Parcels {
    int owner = 0;
    std::vector<Parcel> list;
  };

 public:
  CellWork(std::span<In> input, std::span<Product> output, const F& f, int rank, int ranks,
           const RunOptions& options)
      : input_(input), output_(output), f_(f), rank_(rank), ranks_(ranks), options_(options) {
    if constexpr (in_place) output_ = input;
    type_name = typeid(F).name();
    start = Start::own_root;
    stamp(typeid(CellWork));
    sized = true;
    item_bytes = sizeof(In) + sizeof(Product);
    mode = MergeMode::commutative;
    thread_safe = !SingleThreaded<F>;
    lends = !std::integral<Stored> || options.cells_are_values;
    stamp_value(lends);
  }

  Piece root() override {
    if (input_.size() != output_.size()) {
      throw std::length_error("for_each got " + std::to_string(input_.size()) + " inputs and " +
                              std::to_string(output_.size()) + " outputs");
    }
#ifndef __CUDA_ARCH__  // As in `add_named`.
    if constexpr (archive::GoesAsBytes<Stored>) {
      if (ranks_ > 1) require_no_pointer<Stored>();
      if (ranks_ > 1 && may_hide_pointer<Stored>())
        refuse_addresses(std::as_bytes(input_), sizeof(In));
    }
#endif
    return piece_of(Block{rank_, {0, std::ssize(input_)}, input_.data(), nullptr}, input_.size());
  }

  std::unique_ptr<Executor> open_cpu() override { return std::make_unique<CellExecutor>(*this); }
  Delivery* delivery() override { return this; }
  void add_task_data(DataDigester& to) const override { add_task(f_, to); }
  [[nodiscard]] std::string name_items(const Piece& piece, Interval items) const override {
    const auto& block = piece.value.as<Block>();
    return name_cells(items.size() > 0 ? items : block.range, block.owner);
  }

  void save_piece(Writer& writer, const Opaque& piece) const override {
    const auto& block = piece.as<Block>();
    writer(block.owner, block.range);
    guarded("serialize", [&] { write_all<Stored>(writer, {block.cells, block.range.size()}); });
  }

  Opaque load_piece(Reader& reader) const override {
    Block block;
    reader(block.owner, block.range);
    block.keep = make_array<Stored>(block.range.size());
    block.cells = block.keep.get();
    guarded("serialize", [&] { read_all<Stored>(reader, {block.keep.get(), block.range.size()}); });
    // Cells that are stolen back are still as they were lent.
    if (block.owner == rank_) block = {rank_, block.range, &input_[block.range.begin], nullptr};
    return Opaque::of(std::move(block));
  }

  void save_result(Writer& writer, const Opaque& result) const override {
    const auto& parcels = result.as<Parcels>();
    writer(parcels.list.size());
    for (const Parcel& parcel : parcels.list) {
      writer(parcel.range);
      guarded("serialize",
              [&] { write_all<Product>(writer, {parcel.products, parcel.range.size()}); });
    }
  }

  // Only the owner loads a result, and straight into its cells: a member that `serialize` leaves
  // out keeps its value, as it does in a cell that never left.
  Opaque load_result(Reader& reader) const override {
    std::size_t count = 0;
    reader(count);
    for (Interval range; count > 0; --count) {
      reader(range);
      guarded("serialize", [&] { read_all(reader, output_.subspan(range.begin, range.size())); });
    }
    return {};
  }

 private:
  class CellExecutor final : public Executor {
   public:
    explicit CellExecutor(const CellWork& work) : work_(work) {}
    void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
      for (const Piece& piece : batch) results.push_back(work_.apply(piece.value.as<Block>()));
    }

   private:
    const CellWork& work_;
  };

  [[nodiscard]] Opaque apply(const Block& block) const {
    [[maybe_unused]] const std::size_t count = block.range.size();
    Parcel parcel;
    parcel.range = block.range;
    if (block.owner == rank_) {
      parcel.products = output_.data() + block.range.begin;
    } else if constexpr (in_place) {
      parcel.products = block.cells;
      parcel.keep = block.keep;
    } else {
      parcel.keep = make_array<Product>(count);
      parcel.products = parcel.keep.get();
    }
    In* const cells = block.cells;
    Product* const products = parcel.products;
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
    if (block.owner == rank_) return {};
    return Opaque::of(Parcels{block.owner, std::vector<Parcel>(1, parcel)});
  }

  void divide(const Piece& piece, std::vector<Piece>& parts) const override {
    const auto& block = piece.value.as<Block>();
    if (const auto halves = block.range.split(options_.min_size, options_.alignment)) {
      for (const Interval half : std::array<Interval, 2>{halves->first, halves->second}) {
        In* const cells = block.cells + (half.begin - block.range.begin);
        parts.push_back(piece_of(Block{block.owner, half, cells, block.keep}, half.size()));
      }
    }
  }

  // A range holds the cells of one rank only, so both sides have the same owner.
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    std::ranges::move(right.as<Parcels>().list, std::back_inserter(left.as<Parcels>().list));
    return left;
  }

  [[nodiscard]] int addressee(const Opaque& result) const override {
    return result.as<Parcels>().owner;
  }

  std::span<In> input_;
  std::span<Product> output_;
  const F& f_;
  int rank_;
  int ranks_;
  RunOptions options_;
};

}  // namespace rivno::detail
