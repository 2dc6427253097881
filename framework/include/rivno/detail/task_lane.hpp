// One CPU worker's hot loop over a task's own types, so that its operators inline.
#pragma once

#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/typed_work.hpp>

namespace rivno::detail {

template <class T, class S>
Halves<S> split_piece(const T& task, const S& piece, SplitPath path) {
  return guarded("split", piece, path, [&] {
    if constexpr (TaskSplits<T, S>) {
      return task.split(piece);
    } else {
      return piece.split();
    }
  });
}

template <class T, class S>
class TaskLane final : public Lane {
  using R = Result<T, S>;

 public:
  /// Without `one_tally`, a task that accumulates starts afresh for each piece.
  TaskLane(const T& task, bool one_tally)
      : task_(task),
        one_tally_(one_tally),
        workspace_(guarded("make_workspace", [&] { return detail::make_workspace(task); })) {
    if (one_tally) start_tally();
  }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      if constexpr (Tally<T>) {
        if (!one_tally_) start_tally();
        absorb(piece.value.as<S>(), piece.path);
        results.push_back(one_tally_ ? Opaque{} : take_tally());
      } else {
        results.push_back(Opaque::of(compute_one(piece.value.as<S>(), piece.path)));
      }
    }
  }

  void walk(std::span<Piece> pieces, Pace& pace, Opaque& total, std::vector<Piece>& rest) override {
    if constexpr (!Tally<T>) {
      if (total) total_ = std::move(total.as<R>());
    }

    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
      stack_.push_back({std::move(piece->value.as<S>()), piece->path});
    }
    do {
      Entry& top = stack_.back();
      if (auto halves = split_piece(task_, top.piece, top.path)) {
        const SplitPath path = top.path;
        top = {std::move(halves->second), path.right()};
        stack_.push_back({std::move(halves->first), path.left()});
      } else {
        absorb(top.piece, top.path);
        stack_.pop_back();
      }
    } while (pace.step() && !stack_.empty());
    for (; !stack_.empty(); stack_.pop_back()) {
      rest.push_back(piece_of(std::move(stack_.back().piece), 1, stack_.back().path));
    }
    if constexpr (!Tally<T>) total = take_tally();
  }

  Opaque take_tally() override {
    if (!total_) return {};
    Opaque total = Opaque::of(std::move(*total_));
    total_.reset();
    return total;
  }

 private:
  struct Entry {
    S piece;
    SplitPath path;
  };

  void start_tally() {
    if constexpr (Tally<T>) total_ = guarded("identity", [&] { return task_.identity(); });
  }

  R compute_one(const S& piece, SplitPath path) {
    return guarded("compute", piece, path, [&] {
      return call_with_extras(ComputeCall<T, S>{task_, piece}, workspace_, context_at(path));
    });
  }

  void absorb(const S& piece, SplitPath path) {
    if constexpr (Tally<T>) {
      guarded("accumulate", piece, path, [&] {
        call_with_extras(AccumulateCall<T, S, R>{task_, piece, *total_}, workspace_,
                         context_at(path));
      });
    } else if (R result = compute_one(piece, path); total_) {
      *total_ =
          guarded("merge", [&] { return task_.merge(std::move(*total_), std::move(result)); });
    } else {
      total_ = std::move(result);
    }
  }

  const T& task_;
  bool one_tally_;
  Workspace<T> workspace_;
  std::optional<R> total_;
  std::vector<Entry> stack_;
};

}  // namespace rivno::detail
