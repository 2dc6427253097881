// Reads a task's members: which it has, how to call them, and what is wrong with them.
#pragma once

#include <concepts>
#include <optional>
#include <rivno/context.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/search_traits.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/detail/workspace.hpp>
#include <rivno/needs.hpp>
#include <utility>

namespace rivno::detail {

struct NoSuchCall {};

/// Calls `f` with the workspace, if the task has one, and with the context, if `f` takes it.
template <class F, class W>
auto call_with_extras(const F& f, [[maybe_unused]] W& workspace,
                      [[maybe_unused]] Context& context) {
  constexpr bool has_workspace = !std::same_as<W, Nothing>;
  if constexpr (has_workspace && std::invocable<const F&, W&, Context&>) {
    return f(workspace, context);
  } else if constexpr (has_workspace && std::invocable<const F&, W&>) {
    return f(workspace);
  } else if constexpr (!has_workspace && std::invocable<const F&, Context&>) {
    return f(context);
  } else if constexpr (!has_workspace && std::invocable<const F&>) {
    return f();
  } else {
    return NoSuchCall{};
  }
}

template <class T, class S>
struct ComputeCall {
  const T& task;
  const S& piece;

  template <class U = T, class... Extras>
  auto operator()(Extras&... extras) const
      -> decltype(std::declval<const U&>().compute(std::declval<const S&>(), extras...)) {
    return task.compute(piece, extras...);
  }
};

template <class T, class S, class R>
struct AccumulateCall {
  const T& task;
  const S& piece;
  R& tally;

  // A tally taken by value would also accept a temporary, and would lose every score.
  template <class U = T, class... Extras>
    requires(!requires(const U& u, const S& s, Extras&... e) { u.accumulate(s, R{}, e...); })
  auto operator()(Extras&... extras) const
      -> decltype(std::declval<const U&>().accumulate(std::declval<const S&>(), std::declval<R&>(),
                                                      extras...)) {
    return task.accumulate(piece, tally, extras...);
  }
};

template <class Call, class W>
using CallResult = decltype(call_with_extras(std::declval<const Call&>(), std::declval<W&>(),
                                             std::declval<Context&>()));

/// A task with `identity` and `accumulate` in place of `compute`.
template <class T>
concept Tally = NamesAccumulate<T> && !NamesCompute<T>;

template <class T, class S>
auto result_type() {
  if constexpr (!Tally<T>) {
    return std::type_identity<CallResult<ComputeCall<T, S>, Workspace<T>>>{};
  } else if constexpr (requires(const T& task) { task.identity(); }) {
    return std::type_identity<std::decay_t<decltype(std::declval<const T&>().identity())>>{};
  } else {
    return std::type_identity<NoSuchCall>{};
  }
}

template <class T, class S>
using Result = typename decltype(result_type<T, S>())::type;

template <class S>
using Halves = std::optional<std::pair<S, S>>;

template <class T, class S>
concept TaskSplits = requires(const T& task, const S& piece) {
  { task.split(piece) } -> std::same_as<Halves<S>>;
};
template <class S>
concept SplitsItself = requires(const S& piece) {
  { piece.split() } -> std::same_as<Halves<S>>;
};

template <class T, class S>
concept TaskMeasures = requires(const T& task, const S& piece) {
  { task.size(piece) } -> std::integral;
};
template <class S>
concept MeasuresItself = requires(const S& piece) {
  { piece.size() } -> std::integral;
};

template <class T, class S>
concept HasNeeds =
    (TaskMeasures<T, S> || MeasuresItself<S>) &&
    requires(const T& task, const S& piece, Needs& needs) { task.needs(piece, needs); };
template <class T>
concept NeedsIsData = std::is_member_object_pointer_v<decltype(&T::needs)>;

/// <rivno/gpu.hpp> specialises this for the tasks that can run on a GPU.
template <class T, class S>
struct GpuForm {
  static constexpr bool exists = false;
};

template <class T>
concept LaunchIsData = std::is_member_object_pointer_v<decltype(&T::launch)>;

template <class T, class S>
constexpr Flaw split_flaw() {
  if (TaskSplits<T, S>) return Flaw::none;
  if (NamesSplit<T>) return Flaw::split;
  if (SplitsItself<S>) return Flaw::none;
  return requires(S& piece) { piece.split(); } ? Flaw::own_split : Flaw::split_missing;
}

// `size` is a common name for other things, so only a call that would nearly work counts.
template <class T, class S>
constexpr Flaw size_flaw() {
  if (TaskMeasures<T, S>) return Flaw::none;
  if (requires(T& task, S& piece) { task.size(piece); }) return Flaw::size;
  return unless(MeasuresItself<S> || !requires(S& piece) { piece.size(); }, Flaw::own_size);
}

template <class T, class S>
constexpr Flaw task_flaw() {
  using R = Result<T, S>;
  if constexpr (NamesWorkspace<T> && !MakesWorkspace<T>) {
    return Flaw::workspace;
  } else if constexpr (std::is_void_v<R> || std::same_as<R, NoSuchCall>) {
    if (Tally<T>) return Flaw::accumulate;
    const bool ignores_workspace = !std::same_as<CallResult<ComputeCall<T, S>, Nothing>, R>;
    return ignores_workspace ? Flaw::workspace : Flaw::compute;
  } else {
    Flaw tally = Flaw::none;
    if constexpr (Tally<T>) {
      using Scored = CallResult<AccumulateCall<T, S, R>, Workspace<T>>;
      tally = first_flaw({unless(std::is_void_v<Scored>, Flaw::accumulate),
                          unless(Commutative<T>, Flaw::tally_order)});
    }
    return first_flaw(
        {subproblem_flaw<S>(), result_flaw<R>(), unless(Merges<T, R>, Flaw::merge),
         split_flaw<T, S>(), size_flaw<T, S>(), switch_flaw<T>(), tally,
         search_flaw<T, S>(Commutative<T>),
         unless(GpuForm<T, S>::exists || !NamesLaunch<T> || LaunchIsData<T>, Flaw::launch),
         unless(HasNeeds<T, S> || !NamesNeeds<T> || NeedsIsData<T>, Flaw::needs)});
  }
}

/// What `run` returns. A flawed task gets a stand-in, so that its sentence is the only error.
template <class T, class S>
using Returned = std::conditional_t<task_flaw<T, S>() == Flaw::none, Result<T, S>, int>;

}  // namespace rivno::detail
