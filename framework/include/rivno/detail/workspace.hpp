// A worker's scratch space, which for a function object is kept from one call to the next.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <rivno/detail/members.hpp>
#include <rivno/detail/search_traits.hpp>
#include <typeinfo>
#include <utility>

namespace rivno::detail {

template <class T>
concept MakesWorkspace =
    requires(const T& task) { requires std::is_object_v<decltype(task.make_workspace())>; };

template <class T>
auto make_workspace(const T& task) {
  if constexpr (MakesWorkspace<T>) {
    return task.make_workspace();
  } else {
    return Nothing{};
  }
}

template <class T>
using Workspace = decltype(make_workspace(std::declval<const T&>()));

/// A Runtime's workspaces that no worker is using.
class WorkspaceStore;

/// A workspace for one worker, which goes back to the store when that worker has done with it. It
/// is new unless the store has one for the same type of function object and the same fingerprint.
std::shared_ptr<void> borrow_workspace(WorkspaceStore& store, const std::type_info& type,
                                       const std::function<void(Writer&)>& write_fingerprint,
                                       const std::function<std::shared_ptr<void>()>& make);

template <class F, class... Arguments>
concept TakesWorkspace = MakesWorkspace<F> && std::invocable<const F&, Arguments..., Workspace<F>&>;

/// The program's function as one worker calls it.
template <class F>
class PlainFunction {
 public:
  PlainFunction(const F& f, WorkspaceStore& /*store*/) : f_(f) {}

  template <class... Arguments>
  [[gnu::always_inline]] auto operator()(Arguments&&... arguments) const
      -> decltype(std::declval<const F&>()(std::forward<Arguments>(arguments)...)) {
    return f_(std::forward<Arguments>(arguments)...);
  }

 private:
  const F& f_;
};

/// The same, with the worker's workspace as the last argument.
template <class F>
class FunctionWithWorkspace {
  using W = Workspace<F>;

 public:
  FunctionWithWorkspace(const F& f, WorkspaceStore& store) : f_(f) {
    const auto make = [&f] {
      // NOLINTNEXTLINE(modernize-make-shared): a solver often cannot be moved.
      return guarded("make_workspace",
                     [&] { return std::shared_ptr<void>(new W(f.make_workspace())); });
    };
    if constexpr (GivesFingerprint<const F>) {
      const auto write = [&f](Writer& writer) {
        guarded("fingerprint", [&] { writer(f.fingerprint()); });
      };
      workspace_ = borrow_workspace(store, typeid(F), write, make);
    } else {
      workspace_ = make();
    }
  }

  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const
      -> decltype(std::declval<const F&>()(std::forward<Arguments>(arguments)...,
                                           std::declval<W&>())) {
    return f_(std::forward<Arguments>(arguments)..., *static_cast<W*>(workspace_.get()));
  }

 private:
  const F& f_;
  std::shared_ptr<void> workspace_;
};

template <class F, class... Arguments>
using WorkerFunction =
    std::conditional_t<TakesWorkspace<F, Arguments...>, FunctionWithWorkspace<F>, PlainFunction<F>>;

/// For a function object that cannot be called: its workspace is the likelier cause, if it has one.
template <class F>
constexpr Flaw call_flaw(Flaw otherwise) {
  return NamesWorkspace<F> ? Flaw::function_workspace : otherwise;
}

}  // namespace rivno::detail
