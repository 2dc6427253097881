// `map` and `transform` as work for the runtime: rank 0 hands out inputs, and rows come back to it.
#pragma once

#include <algorithm>
#include <iterator>
#include <memory>
#include <rivno/detail/members.hpp>
#include <rivno/detail/row_inputs.hpp>
#include <rivno/detail/row_stream.hpp>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/task_data.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/detail/workspace.hpp>
#include <rivno/options.hpp>
#include <rivno/outcome.hpp>
#include <typeinfo>

namespace rivno::detail {

template <class F, class Input = std::int64_t>
using RowValue = std::remove_cvref_t<std::invoke_result_t<const WorkerFunction<F, Input>&, Input>>;

template <class F, class Sink>
concept SinksValues = std::invocable<Sink&, std::int64_t, RowValue<F>>;

template <class F, class Sink>
constexpr Flaw row_flaw() {
  if constexpr (!requires { requires std::is_object_v<RowValue<F>>; }) {
    return call_flaw<F>(Flaw::row_function);
  } else if constexpr (SinksValues<F, Sink>) {
    return result_flaw<RowValue<F>>();
  } else {
    return first_flaw(
        {unless(std::invocable<Sink&, std::int64_t, Outcome<RowValue<F>>>, Flaw::row_sink),
         result_flaw<RowValue<F>>()});
  }
}

template <class Range, class F>
constexpr Flaw transform_flaw() {
  if constexpr (!requires { typename InputsOf<Range>::Argument; }) {
    return Flaw::transform_inputs;
  } else if constexpr (!requires {
                         requires std::is_object_v<RowValue<F, typename InputsOf<Range>::Argument>>;
                       }) {
    return call_flaw<F>(Flaw::transform_function);
  } else {
    using Argument = typename InputsOf<Range>::Argument;
    return first_flaw({unless(subproblem_flaw<std::remove_cvref_t<Argument>>() == Flaw::none,
                              Flaw::transform_inputs),
                       result_flaw<RowValue<F, Argument>>()});
  }
}

template <class Range, class F>
auto transformed_type() {
  if constexpr (transform_flaw<Range, F>() == Flaw::none) {
    return std::type_identity<RowValue<F, typename InputsOf<Range>::Argument>>{};
  } else {
    return std::type_identity<int>{};
  }
}
/// What `transform` makes of an input. A flawed call gets a stand-in.
template <class Range, class F>
using Transformed = typename decltype(transformed_type<Range, F>())::type;

/// Consecutive rows, as checkpoints hold them.
template <class Row>
struct Rows {
  [[nodiscard]] Interval items() const { return {first, first + std::ssize(list)}; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(first, list);
  }

  std::int64_t first = 0;
  std::vector<Row> list;
};

/// Estimates the memory that rows take, by what they would write.
class RowCounter {
 public:
  template <class Row>
  std::uint64_t bytes_of(const Row& row) {
    guarded("serialize", [&] { writer_(row); });
    return sizeof(Row) + std::exchange(written_, 0);
  }

 private:
  std::uint64_t written_ = 0;
  Writer writer_{written_};
};

enum class RowCall : std::uint8_t { map, transform };

/// `Row` is what `F` returns, or an `Outcome` of it. `sink(item, row)` is called on rank 0.
template <class Inputs, class F, class Row, class Sink>
class RowWork final : public TypedWork<Inputs, std::vector<Rows<Row>>>, private RowStream {
  /// A resumed job has gaps between its blocks.
  using Blocks = std::vector<Rows<Row>>;
  using Function = WorkerFunction<F, typename Inputs::Argument>;
  static constexpr bool catches = !std::same_as<Row, RowValue<F, typename Inputs::Argument>>;

 public:
  RowWork(RowCall call, Inputs inputs, const F& f, WorkspaceStore& store, Sink& sink,
          const RunOptions& options)
      : TypedWork<Inputs, Blocks>({.sized = true},
                                  {.type_name = typeid(F).name(),
                                   .start = Start::streamed_root,
                                   .thread_safe = options.isolate || !SingleThreaded<F>}),
        RowStream(inputs.items, call == RowCall::map, catches),
        inputs_(std::move(inputs)),
        f_(f),
        store_(store),
        sink_(sink),
        options_(options) {
    this->stamp_value(inputs_.items);
    if constexpr (requires { f.rivno_fork(); }) own_fork = [&f] { return f.rivno_fork(); };
  }

  [[nodiscard]] Digest parameters() const override { return fingerprint_of(f_); }
  void add_task_data(DataDigester& to) const override { add_function(f_, to); }
  Piece root() override { return piece_of(inputs_, inputs_.items.size()); }
  std::unique_ptr<Executor> open_cpu() override {
    return open_executor ? open_executor() : open_plain(nullptr);
  }
  Delivery* delivery() override { return this; }
  RowStream* row_stream() override { return this; }

  [[nodiscard]] std::span<const Interval> sides_of(const Opaque& piece) const override {
    return {&piece.as<Inputs>().items, 1};
  }

 private:
  class RowExecutor final : public Executor {
   public:
    RowExecutor(const RowWork& work, WorkspaceStore& store) : work_(work), f_(work.f_, store) {}

    void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
      for (const Piece& piece : batch) {
        const auto& inputs = piece.value.as<Inputs>();
        Blocks blocks(1);
        blocks.front().first = inputs.items.begin;
        std::vector<Row>& list = blocks.front().list;
        list.reserve(inputs.items.size());
        if (VariesInSize<Row> && row_meter != nullptr) {
          compute_metered(inputs, list);
        } else {
          for_each_item<UINT64_MAX>(
              inputs.items, [&](std::int64_t i) { list.push_back(work_.row(f_, inputs, i)); });
        }
        results.push_back(Opaque::of(std::move(blocks)));
      }
    }

   private:
    void compute_metered(const Inputs& inputs, std::vector<Row>& list) {
      RowMeter& meter = *row_meter;
      RowCounter counter;
      for_each_item<UINT64_MAX>(inputs.items, [&](std::int64_t i) {
        if (meter.bytes_left == 0) return;
        list.push_back(work_.row(f_, inputs, i));
        meter.last_row_bytes = counter.bytes_of<Row>(list.back());
        meter.bytes_left -= std::min(meter.bytes_left, meter.last_row_bytes);
      });
      const Interval rest{inputs.items.begin + std::ssize(list), inputs.items.end};
      if (rest.size() > 0) meter.rest = piece_of(inputs.part(rest), rest.size());
    }

    const RowWork& work_;
    const Function f_;
  };

  [[nodiscard]] Row row(const Function& f, const Inputs& inputs, std::int64_t i) const {
    try {
      if constexpr (catches) {
        return {f(inputs[i]), {}};
      } else {
        return f(inputs[i]);
      }
    } catch (...) {
      if constexpr (catches) return {std::nullopt, current_text()};
      blame(operation(), "item " + std::to_string(i));
    }
  }

  void divide(const Piece& piece, std::vector<Piece>& parts) const override {
    const auto& inputs = piece.value.as<Inputs>();
    if (const auto halves = inputs.items.split(options_.min_size, options_.alignment)) {
      parts.push_back(piece_of(inputs.part(halves->first), halves->first.size()));
      parts.push_back(piece_of(inputs.part(halves->second), halves->second.size()));
    }
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    Blocks& blocks = left.as<Blocks>();
    for (Rows<Row>& more : right.as<Blocks>()) {
      if (blocks.back().items().end != more.first) {
        blocks.push_back(std::move(more));
        continue;
      }
      std::vector<Row>& list = blocks.back().list;
      list.insert(list.end(), std::move_iterator(more.list.begin()),
                  std::move_iterator(more.list.end()));
    }
    return left;
  }

  [[nodiscard]] Digest digest_of_inputs(std::uint64_t count) const override {
    return guarded("serialize", [&] { return inputs_.digest(count); });
  }

  static std::vector<std::int64_t> failed_in([[maybe_unused]] const Rows<Row>& rows) {
    std::vector<std::int64_t> failed;
    if constexpr (catches) {
      for (std::int64_t i = 0; i < std::ssize(rows.list); ++i) {
        if (!rows.list[i].value) failed.push_back(rows.first + i);
      }
    }
    return failed;
  }
  [[nodiscard]] std::vector<std::int64_t> failed_items(const Opaque& rows) const override {
    return failed_in(rows.as<Rows<Row>>());
  }
  [[nodiscard]] bool has_failed_row(const Opaque& result) const override {
    return !failed_in(result.as<Blocks>().front()).empty();
  }

  void save_rows(Writer& writer, const Opaque& rows) const override {
    save_opaque<Rows<Row>>(writer, rows);
  }
  Opaque load_rows(Reader& reader) const override { return load_opaque<Rows<Row>>(reader); }

  [[nodiscard]] Piece piece_of_items(Interval items) const override {
    return piece_of(inputs_.part(items), items.size());
  }

  [[nodiscard]] Interval items_of(const Piece& piece) const override {
    return piece.value.as<Inputs>().items;
  }

  [[nodiscard]] std::unique_ptr<Executor> open_plain(WorkspaceStore* store) const override {
    return std::make_unique<RowExecutor>(*this, store != nullptr ? *store : store_);
  }

  [[nodiscard]] Piece part_of(const Piece& piece, Interval items) const override {
    return piece_of(piece.value.as<Inputs>().part(items), items.size());
  }

  [[nodiscard]] Opaque result_at(std::int64_t item,
                                 [[maybe_unused]] const std::string* error) const override {
    Blocks blocks(1);
    blocks.front().first = item;
    if constexpr (catches) {
      if (error != nullptr) blocks.front().list.push_back({std::nullopt, *error});
    }
    return Opaque::of(std::move(blocks));
  }

  [[nodiscard]] std::vector<RowBlock> blocks_of(Opaque result) const override {
    std::vector<RowBlock> blocks;
    for (Rows<Row>& rows : result.as<Blocks>()) {
      blocks.push_back({rows.items(), Opaque::of(std::move(rows))});
    }
    return blocks;
  }

  [[nodiscard]] BlockBytes bytes_of(const Opaque& rows) const override {
    const std::vector<Row>& list = rows.as<Rows<Row>>().list;
    RowCounter counter;
    const std::uint64_t last = counter.bytes_of<Row>(list.back());
    if constexpr (VariesInSize<Row>) {
      std::uint64_t all = last;
      for (const Row& row : std::span(list).first(list.size() - 1)) all += counter.bytes_of(row);
      return {all, last};
    } else {
      return {list.size() * last, last};
    }
  }

  void emit(Opaque& rows, Interval items, std::uint64_t& passed) override {
    auto& [first, list] = rows.as<Rows<Row>>();
    std::int64_t i = items.begin;
    try {
      for (; i < items.end; ++i, ++passed) {
        sink_(std::int64_t{i}, static_cast<Row&&>(list.at(i - first)));
      }
    } catch (...) {
      blame("the sink", "item " + std::to_string(i));
    }
  }

  Inputs inputs_;
  const F& f_;
  WorkspaceStore& store_;
  Sink& sink_;
  RunOptions options_;
};

}  // namespace rivno::detail
