// One CPU worker's hot loop over a task's own types, so that its operators inline.
#pragma once

#include <rivno/detail/pairwise_merge.hpp>
#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/typed_work.hpp>

namespace rivno::detail {

template <class S>
bool is_same_piece(const S& one, const S& other) {
  const Digest digest = digest_of(one);
  if (digest.is_whole) return digest.hash == digest_of(other).hash;
  std::array<Bytes, 2> bytes;
  Writer{bytes[0]}(one);
  Writer{bytes[1]}(other);
  return bytes[0] == bytes[1];
}

template <class S>
[[gnu::noinline]] void check_progress(const S& whole, const std::pair<S, S>& halves) {
  if (is_same_piece(whole, halves.first) || is_same_piece(whole, halves.second)) {
    throw std::logic_error(
        "it makes no progress, since one part is the whole piece; it must return nothing for a "
        "piece that cannot be divided");
  }
}

template <class T, class S>
Halves<S> split_piece(const T& task, const S& piece, SplitPath path) {
  return guarded("split", piece, path, [&] {
    Halves<S> halves = [&] {
      if constexpr (TaskSplits<T, S>) {
        return task.split(piece);
      } else {
        return piece.split();
      }
    }();
    // A split that repeats itself soon gets this deep, and few others do.
    if (path.depth() % 256 == 255 && halves) check_progress(piece, *halves);
    return halves;
  });
}

template <class T, class S>
class TaskExecutor final : public Executor {
  using R = Result<T, S>;
  static constexpr bool merges_pairwise = VariesInSize<R> && !Tally<T>;

 public:
  /// Without `one_tally`, a task that accumulates starts afresh for each piece.
  TaskExecutor(const T& task, bool one_tally)
      : task_(task),
        one_tally_(one_tally),
        workspace_(guarded("make_workspace", [&] { return detail::make_workspace(task); })) {
    if (one_tally) start_tally();
  }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      if constexpr (Tally<T>) {
        if (!total_) start_tally();
        absorb(piece.value.as<S>(), piece.path);
        results.push_back(one_tally_ ? Opaque{} : take_tally());
      } else {
        results.push_back(Opaque::of(compute_one(piece.value.as<S>(), piece.path)));
      }
    }
  }

  void walk(std::span<const Piece> pieces, StepCounter& counter, Opaque& total,
            std::vector<Piece>& rest) override {
    if constexpr (!Tally<T>) {
      if (total) total_ = std::move(total.as<R>());
    }

    for (std::size_t i = pieces.size(); i-- > 0;) {
      stack_.push_back({pieces[i].value.as<S>(), pieces[i].path});
    }
    do {
      Entry& top = stack_.back();
      if (auto halves = split_piece(task_, top.piece, top.path)) {
        const SplitPath path = top.path;
        if constexpr (GivesPriority<const T, S>) {
          const auto rank = [&](const S& half) { return priority_of(task_, half, shared()); };
          if (rank(halves->second) > rank(halves->first)) std::swap(halves->first, halves->second);
        }
        top = {std::move(halves->second), path.right()};
        stack_.push_back({std::move(halves->first), path.left()});
      } else {
        absorb(top.piece, top.path);
        stack_.pop_back();
      }
    } while (counter.step() && !stack_.empty());
    for (; !stack_.empty(); stack_.pop_back()) {
      rest.push_back(
          ranked_piece(task_, shared(), std::move(stack_.back().piece), 1, stack_.back().path));
    }
    if constexpr (merges_pairwise) {
      if (total_) total_ = earlier_.finish(std::move(*total_), merger());
    }
    if constexpr (!Tally<T>) total = take_tally();
  }

  void start_tally() final {
    if constexpr (Tally<T>) total_ = guarded("identity", [&] { return task_.identity(); });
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

  R compute_one(const S& piece, SplitPath path) try {
    R result = call_with_extras(ComputeCall<T, S>{task_, piece}, workspace_, context_at(path));
    note_if_stopped(task_, piece, shared());
    return result;
  } catch (...) {
    blame("compute", piece, path);
  }

  [[nodiscard]] auto merger() const {
    return [this](R&& left, R&& right) {
      return guarded("merge", [&] { return task_.merge(std::move(left), std::move(right)); });
    };
  }

  void absorb(const S& piece, SplitPath path) {
    if constexpr (Tally<T>) {
      guarded("accumulate", piece, path, [&] {
        call_with_extras(AccumulateCall<T, S, R>{task_, piece, *total_}, workspace_,
                         context_at(path));
      });
      note_if_stopped(task_, piece, shared());
    } else if constexpr (merges_pairwise) {
      if (total_) earlier_.add(std::move(*total_), merger());
      total_ = compute_one(piece, path);
    } else if (R result = compute_one(piece, path); total_) {
      *total_ = merger()(std::move(*total_), std::move(result));
    } else {
      total_ = std::move(result);
    }
  }

  const T& task_;
  bool one_tally_;
  Workspace<T> workspace_;
  std::optional<R> total_;
  /// In a walk: the results before `total_`.
  PairwiseMerge<R> earlier_;
  std::vector<Entry> stack_;
};

}  // namespace rivno::detail
