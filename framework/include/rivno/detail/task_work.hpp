// A user's task and root, as work for the runtime.
#pragma once

#include <rivno/detail/task_executor.hpp>
#include <rivno/error.hpp>
#include <rivno/options.hpp>
#include <typeinfo>

namespace rivno::detail {

template <class T>
concept AddsNumbers = T::rivno_adds_numbers;

template <class T, class S>
class TaskWork final : public TypedWork<S, Result<T, S>> {
  using R = Result<T, S>;
  static constexpr bool has_size = TaskMeasures<T, S> || MeasuresItself<S>;
  static constexpr bool cut_by_rivno = is_built_in<S> && !TaskSplits<T, S>;

 public:
  TaskWork(const T& task, const S& root, const RunOptions& options, Start how = Start::shared_root)
      : TypedWork<S, R>(
            {.sized = has_size,
             .commutative = Commutative<T>,
             .has_priorities = GivesPriority<const T, S>,
             .splits_on_any_thread = !SingleThreaded<T> || (cut_by_rivno && !TaskMeasures<T, S>),
             .has_needs = HasNeeds<T, S>,
             .result_varies_in_size = VariesInSize<R>},
            {.type_name = user_type_name(task),
             .start = how,
             .thread_safe = !SingleThreaded<T>,
             .has_gpu_form = GpuForm<T, S>::exists,
             .user_splits = !cut_by_rivno,
             .halves_evenly = std::same_as<S, Interval> && cut_by_rivno && !TaskMeasures<T, S> &&
                              !GivesPriority<const T, S> && options.min_size <= 1 &&
                              options.alignment <= 1,
             .adds_numbers = AddsNumbers<T>,
             .accumulates = Tally<T>,
             .heavy_result = is_heavy<R>,
             .only_writes = std::same_as<R, Nothing>,
             .empty_result = std::is_empty_v<R>,
             .idle_ranks = options.idle_ranks}),
        task_(task),
        root_(root),
        min_size_(options.min_size),
        alignment_(options.alignment) {
    this->stamp(typeid(T));
    this->stamp_value(std::array{min_size_, alignment_});
    this->stamp(std::as_bytes(std::span(options.idle_ranks)));
  }

  void prepare() override {
    if (alignment_ > 1 && !cut_by_rivno) {
      throw Error("alignment applies only to an Interval or a Box that the task does not split");
    }
    if (min_size_ > 1 && !has_size) throw Error("min_size applies only to pieces that have a size");
    if constexpr (requires { task_.rivno_validate(); }) task_.rivno_validate();
    this->prepare_for(task_, root_);
  }
  [[nodiscard]] Digest parameters() const override { return fingerprint_of(task_); }
  void add_task_data(DataDigester& to) const override { add_task(task_, to); }
  void add_root_data(DataDigester& to) const override { this->add_root(root_, to); }
  Piece root() override { return ranked_piece(task_, this->shared, root_, measure(root_)); }

  std::unique_ptr<Executor> open_cpu() override {
    return std::make_unique<TaskExecutor<T, S>>(task_, this->tallies());
  }

  void list_needs([[maybe_unused]] const Piece& piece,
                  [[maybe_unused]] std::vector<Need>& list) const override {
    if constexpr (HasNeeds<T, S>) {
      Needs needs(list);
      const S& subproblem = piece.value.as<S>();
      guarded("needs", subproblem, piece.path, [&] { task_.needs(subproblem, needs); });
    }
  }

  [[nodiscard]] GpuList list_gpus() const override {
    if constexpr (GpuForm<T, S>::exists) {
      return GpuForm<T, S>::list(task_);
    } else {
      return Work::list_gpus();
    }
  }

  GpuOffer open_gpu(int number, Opaque& cache) override {
    if constexpr (GpuForm<T, S>::exists) {
      return GpuForm<T, S>::open(task_, *this, number, cache);
    } else {
      return Work::open_gpu(number, cache);
    }
  }

 private:
  static const char* user_type_name([[maybe_unused]] const T& task) {
    if constexpr (requires { typename T::RivnoUserType; }) {
      return typeid(typename T::RivnoUserType).name();
    } else {
      return typeid(task).name();
    }
  }

  void divide(const Piece& piece, std::vector<Piece>& parts) const override {
    Halves<S> halves = halve(piece);
    if (!halves) return;
    const std::uint64_t left = measure(halves->first);
    const std::uint64_t right = measure(halves->second);
    if (min_size_ > 1 && std::min(left, right) < min_size_) return;
    parts.push_back(ranked_piece(task_, this->shared, std::move(halves->first), left));
    parts.push_back(ranked_piece(task_, this->shared, std::move(halves->second), right));
  }

  [[nodiscard]] Halves<S> halve(const Piece& piece) const {
    if constexpr (cut_by_rivno) {
      return piece.value.as<S>().split(TaskMeasures<T, S> ? 1 : min_size_, alignment_);
    } else {
      return split_piece(task_, piece.value.as<S>(), piece.path);
    }
  }

  [[nodiscard]] std::uint64_t measure([[maybe_unused]] const S& piece) const {
    const auto size = guarded("size", [&] {
      if constexpr (TaskMeasures<T, S>) {
        return task_.size(piece);
      } else if constexpr (MeasuresItself<S>) {
        return piece.size();
      } else {
        return 1;
      }
    });
    return size > 0 ? static_cast<std::uint64_t>(size) : 0;
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    return this->merge_with([&](R&& a, R&& b) { return task_.merge(std::move(a), std::move(b)); },
                            std::move(left), std::move(right));
  }

  const T& task_;
  const S& root_;
  std::uint64_t min_size_;
  std::uint64_t alignment_;
};

}  // namespace rivno::detail
