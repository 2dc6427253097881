// The one object that a program needs: it owns the ranks' workers and runs tasks on them.
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <rivno/array.hpp>
#include <rivno/detail/loop_tasks.hpp>
#include <rivno/detail/rank_work.hpp>
#include <rivno/detail/record_readers.hpp>
#include <rivno/detail/row_work.hpp>
#include <rivno/detail/submission.hpp>
#include <rivno/detail/task_work.hpp>
#include <rivno/detail/tree_work.hpp>
#include <rivno/detail/typed_cell_work.hpp>
#include <rivno/error.hpp>
#include <rivno/fields.hpp>
#include <rivno/file.hpp>
#include <rivno/future.hpp>
#include <rivno/options.hpp>
#include <rivno/region.hpp>
#include <rivno/run_record.hpp>
#include <rivno/task.hpp>
#include <span>

namespace rivno {

namespace detail {
class Engine;
}

/// Construction and every call that runs work are collective: all ranks make them, in one order.
/// Such a call either completes on every rank or throws `Error` on every rank. The destructor waits
/// for the tasks that were submitted.
class Runtime {
 public:
  /// Takes Rivno's flags out of `argv`. On a bad value it prints one message and exits with 2.
  Runtime(int& argc, char**& argv, Options defaults = {});

  /// Runs on a duplicate of `communicator`. On a bad value it throws on every rank.
  explicit Runtime(MPI_Comm communicator, Options options = {});

  /// The same, and it takes Rivno's flags out of `argv`.
  Runtime(MPI_Comm communicator, int& argc, char**& argv, Options defaults = {});

  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  /// This rank's CPU workers, for sizing the program's own parallel loops alike.
  [[nodiscard]] int threads() const;

  /// The options in force, after flags and variables.
  [[nodiscard]] const Options& options() const;

  /// The last run that completed, or the sum of the tasks that `wait` last waited for. Only rank
  /// 0's record has `per_rank`.
  template <class Reader = void>
  [[nodiscard]] const RunRecord& last_run() const {
    static_cast<void>(&detail::reads_records<Reader>);
    return last_record();
  }

  /// Marks the program's own work until the result is destroyed. It is not collective, and any
  /// thread may call it.
  [[nodiscard]] Region region(std::string name) const;

  /// Computes `root` and returns the whole result on every rank.
  template <class T, class S>
  detail::Returned<T, S> run(const T& task, const S& root, const RunOptions& options = {}) {
    if constexpr (detail::explain<detail::task_flaw<T, S>()>()) {
      detail::TaskWork<T, S> work(task, root, options);
      return std::move(execute(work, options).template as<detail::Returned<T, S>>());
    } else {
      return {};
    }
  }

  /// Like `run`, but where the run is cut short it returns what there is, and does not throw.
  template <class T, class S>
  Partial<detail::Returned<T, S>> run_partial(const T& task, const S& root,
                                              const RunOptions& options = {}) {
    if constexpr (detail::explain<detail::task_flaw<T, S>()>()) {
      detail::TaskWork<T, S> work(task, root, options);
      return partial<detail::Returned<T, S>>(work, options);
    } else {
      return {};
    }
  }

  /// Like `run`, but it returns at once, and keeps copies of the task and the root until it ends.
  template <class T, class S>
  Future<detail::Returned<std::remove_cvref_t<T>, S>> submit(T&& task, S root,
                                                             RunOptions options = {}) {
    return submit_after({}, std::forward<T>(task), std::move(root), std::move(options));
  }

  /// The task starts when those in `after` have succeeded, and fails if any of them does.
  template <class T, class S>
    requires(!std::same_as<S, RunOptions>)
  Future<detail::Returned<std::remove_cvref_t<T>, S>> submit_after(
      const std::vector<AnyFuture>& after, T&& task, S root, RunOptions options = {}) {
    using Plain = std::remove_cvref_t<T>;
    if (typeid(task) != typeid(Plain)) {
      throw Error("submit copies its task, so it cannot take one through a base class");
    }
    return submit_after(after, detail::Given<Plain, S>{{std::forward<T>(task), std::move(root)}},
                        std::move(options));
  }

  /// The same, for a task that is made from their results: `make()` is called at that point, on any
  /// thread, and returns a `std::pair` of the task and its root.
  template <std::invocable Make>
  Future<detail::Returned<detail::MadeTask<Make>, detail::MadeRoot<Make>>> submit_after(
      const std::vector<AnyFuture>& after, Make make, RunOptions options = {}) {
    using T = detail::MadeTask<Make>;
    using S = detail::MadeRoot<Make>;
    if constexpr (detail::explain<detail::task_flaw<T, S>()>()) {
      return Future<detail::Returned<T, S>>(enqueue(
          std::make_unique<detail::TaskSubmission<Make>>(std::move(make), std::move(options)),
          after));
    } else {
      return {};
    }
  }

  /// Returns when every submitted task has ended on this rank. It is not collective, and their
  /// failures are for their futures to throw.
  void wait();

  /// Calls `body(i)` once for each `i`, on whichever rank. What it writes to memory stays there, so
  /// on several ranks it is refused unless the options have `external_effects`.
  template <class Body>
  void parallel_for(Interval range, const Body& body, RunOptions options = {}) {
    require_external_effects(options);
    run(detail::Loop<Body>{body, workspaces()}, range, named("parallel_for", std::move(options)));
  }

  /// Merges `first_value` and then each `item(i)`, from left to right. An item must have no side
  /// effects, since a few may be computed twice.
  template <class R, class Item, class Merge = std::plus<>>
  R reduce(Interval range, const R& first_value, const Item& item, const Merge& merge = {},
           RunOptions options = {}) {
    using Task = detail::Reduction<R, Item, Merge>;
    if constexpr (detail::explain<detail::task_flaw<Task, Interval>()>()) {
      const Task task{first_value, range.begin, item, merge, workspaces()};
      detail::TaskWork<Task, Interval> work(task, range, options);
      const detail::CallTraits call{.pure_function = detail::identity_of(item)};
      return std::move(execute(work, named("reduce", std::move(options)), call).template as<R>());
    } else {
      return first_value;
    }
  }

  /// Returns `f(input)` for each input, in order and on every rank. Only rank 0's inputs count.
  template <class Range = Interval, class F>
  std::vector<detail::Transformed<Range, F>> transform(Range&& inputs, const F& f,
                                                       RunOptions options = {}) {
    return transform_to<detail::Transformed<Range, F>, Range>(inputs, f, std::move(options));
  }

  /// The same, but an item that fails gives an `Outcome` with its error, and the others go on.
  template <class Range = Interval, class F>
  std::vector<Outcome<detail::Transformed<Range, F>>> try_transform(Range&& inputs, const F& f,
                                                                    RunOptions options = {}) {
    return transform_to<Outcome<detail::Transformed<Range, F>>, Range>(inputs, f,
                                                                       std::move(options));
  }

  /// Merges the values of all nodes at and below `root`, each node before its children.
  template <class T, class Node>
  detail::TreeReturned<T, Node> search(const T& tree, const Node& root,
                                       const RunOptions& options = {}) {
    if constexpr (detail::explain<detail::tree_flaw<T, Node>()>()) {
      detail::TreeWork<T, Node> work(tree, root);
      return std::move(execute(work, options).template as<detail::TreeReturned<T, Node>>());
    } else {
      return {};
    }
  }

  /// What `run_partial` is to `run`.
  template <class T, class Node>
  Partial<detail::TreeReturned<T, Node>> search_partial(const T& tree, const Node& root,
                                                        const RunOptions& options = {}) {
    if constexpr (detail::explain<detail::tree_flaw<T, Node>()>()) {
      detail::TreeWork<T, Node> work(tree, root);
      return partial<detail::TreeReturned<T, Node>>(work, options);
    } else {
      return {};
    }
  }

  /// Applies `f(Cell&)` to every rank's cells. Stolen cells travel, and come back in place.
  template <class Cell, std::size_t Extent, class F>
  void for_each(std::span<Cell, Extent> mine, const F& f, RunOptions options = {}) {
    if constexpr (detail::explain<detail::cell_flaw<Cell, void, F>()>()) {
      apply<detail::WorkerFunction<F, Cell&>>(rivno::fields(rivno::inout(mine)), f,
                                              std::move(options));
    }
  }

  /// Sets `output[i] = f(input[i])` on every rank. Only input goes out, and only output comes back.
  template <class In, std::size_t InExtent, class Out, std::size_t OutExtent, class F>
  void for_each(std::span<In, InExtent> input, std::span<Out, OutExtent> output, const F& f,
                RunOptions options = {}) {
    if constexpr (detail::explain<detail::cell_flaw<const In, Out, F>()>()) {
      const Field<Out&> results{detail::array_of<Out>(detail::Access::write, output)};
      apply<detail::Assigning<F, const In>>(rivno::fields(rivno::in(input), results), f,
                                            std::move(options));
    }
  }

  /// The same for cells whose values lie in separate arrays. `f` takes one parameter for each
  /// field.
  template <class... Parameters, class F>
  void for_each(const Fields<Parameters...>& cells, const F& f, RunOptions options = {}) {
    if constexpr (detail::explain<detail::fields_flaw<F, Parameters...>(
                      detail::Flaw::field_function)>()) {
      apply<detail::WorkerFunction<F, Parameters...>>(cells, f, std::move(options));
    }
  }

  /// Computes `f(i)` anywhere, and calls `sink(i, value)` on rank 0's calling thread, in order,
  /// while the run goes on. A sink that takes an `Outcome` is also told of items that failed.
  template <class F, class Sink>
  void map(Interval range, const F& f, Sink&& sink, RunOptions options = {}) {
    if constexpr (detail::explain<detail::row_flaw<F, Sink>()>()) {
      using Value = detail::RowValue<F>;
      using Row = std::conditional_t<detail::SinksValues<F, Sink>, Value, Outcome<Value>>;
      detail::RowWork<detail::IndexInputs, F, Row, std::remove_reference_t<Sink>> work(
          detail::RowCall::map, {range}, f, workspaces(), sink, options);
      execute(work, named("map", std::move(options)));
    }
  }

  /// Calls `f()` on rank 0's calling thread and returns its value, if any, on every rank.
  template <class F>
  auto from_root(F&& f) {
    using R = std::remove_cvref_t<std::invoke_result_t<F&>>;
    if constexpr (std::is_void_v<R>) {
      from_root([&] { return f(), detail::Nothing{}; });
    } else if constexpr (detail::explain<detail::result_flaw<R>()>()) {
      detail::RootValue<R> work(is_root(), f);
      return R(std::move(execute(work, {}, {.is_from_root = true}).template as<R>()));
    }
  }

  /// A distributed array, all of whose bytes are zero.
  template <class T>
  Array<T> array(std::int64_t length, const Blocks& blocks = {}) {
    return Array<T>(spread(detail::shape_of<std::remove_cv_t<T>>, length, 1, blocks));
  }
  template <class T>
  Array<T, 2> matrix(std::int64_t rows, std::int64_t columns, const Blocks& blocks = {}) {
    return Array<T, 2>(spread(detail::shape_of<std::remove_cv_t<T>>, rows, columns, blocks));
  }

  /// A read-only copy of rank 0's `values` on every rank.
  template <class T>
  Array<const T> replicate(std::vector<T> values) {
    const auto copy =
        std::make_shared<std::vector<T>>(from_root([&] { return std::move(values); }));
    return Array<const T>(detail::replica({copy, copy->data()}, sizeof(T), std::ssize(*copy), 1));
  }
  /// A read-only copy on every rank of all that `array` holds now.
  template <class T, std::size_t D>
  Array<const T, D> replicate(const Array<T, D>& array) {
    return Array<const T, D>(gather(*array.source_));
  }

  /// A file that every rank can open by this name.
  File file(const std::string& path);

 private:
  [[nodiscard]] const RunRecord& last_record() const;
  detail::WorkspaceStore& workspaces();

  template <class Function, class... Parameters, class F>
  void apply(const Fields<Parameters...>& cells, const F& f, RunOptions options) {
    detail::TypedCellWork<F, Function, Parameters...> work(cells, f, workspaces(), rank(), ranks(),
                                                           options);
    execute(work, named("for_each", std::move(options)));
  }

  template <class Row, class Range, class F>
  std::vector<Row> transform_to(Range& range, const F& f, RunOptions options) {
    std::vector<Row> rows;
    if constexpr (detail::explain<detail::transform_flaw<Range, F>()>()) {
      using Inputs = detail::InputsOf<Range>;
      // A range may be the output of submitted tasks.
      wait();
      Inputs inputs;
      inputs.items = broadcast("transform", [&] {
        if constexpr (std::same_as<Inputs, detail::IndexInputs>) {
          inputs.items = range;
        } else {
          inputs = Inputs::of(range);
        }
        rows.resize(inputs.items.size());
        return inputs.items;
      });
      auto sink = [&, first = inputs.items.begin](std::int64_t i, Row row) {
        rows[i - first] = std::move(row);
      };
      detail::RowWork<Inputs, F, Row, decltype(sink)> work(detail::RowCall::transform, inputs, f,
                                                           workspaces(), sink, options);
      work.stamp_value(options.root_only);
      execute(work, named("transform", options));
      if (!options.root_only) return broadcast("transform", [&] { return std::move(rows); });
    }
    return rows;
  }

  /// Like `from_root`, for a value that is no input of the program's.
  template <class F>
  auto broadcast(const char* operation, F f) {
    using R = decltype(f());
    detail::RootValue<R> work(is_root(), f, operation);
    return R(std::move(execute(work, {}).template as<R>()));
  }

  void require_external_effects(const RunOptions& options) const;

  template <class R>
  Partial<R> partial(detail::Work& work, const RunOptions& options) {
    detail::Opaque result = execute(work, options, {.takes_partial = true});
    Partial<R> made{{}, work.shared.why(), work.shared.final_bound(), work.shared.open_bound()};
    if (result) made.result = std::move(result.as<R>());
    return made;
  }

  detail::SharedSource spread(const detail::Shape& element, std::int64_t rows, std::int64_t columns,
                              const Blocks& blocks);
  detail::SharedSource gather(const detail::Source& source);
  std::shared_ptr<detail::Promise> enqueue(std::unique_ptr<detail::Submission> submission,
                                           const std::vector<AnyFuture>& after);
  static RunOptions named(const char* name, RunOptions options);
  detail::Opaque execute(detail::Work& work, const RunOptions& options,
                         detail::CallTraits call = {});

  std::unique_ptr<detail::Engine> engine_;
};

}  // namespace rivno
