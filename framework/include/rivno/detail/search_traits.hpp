// The optional members by which a task or a tree guides a search, and names its problem.
#pragma once

#include <concepts>
#include <rivno/detail/atomic_shared_state.hpp>
#include <rivno/detail/guard.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/travel.hpp>

namespace rivno::detail {

// These two take a `const T` to ask for the member, and a `T` to ask for a near miss.
template <class T>
concept GivesBound = requires(T& task) {
  { task.bound() } -> std::convertible_to<Bound>;
};
template <class T, class S>
concept GivesPriority = requires(T& task, const S& piece) {
  { task.priority(piece) } -> std::convertible_to<double>;
};

template <class T>
constexpr Flaw fingerprint_flaw() {
  if constexpr (GivesFingerprint<const T>) {
    using Print = std::decay_t<decltype(std::declval<const T&>().fingerprint())>;
    return unless(travel<Print>() == Travel::able, Flaw::fingerprint);
  } else {
    return unless(!GivesFingerprint<T>, Flaw::fingerprint);
  }
}

template <class T, class S>
constexpr Flaw search_flaw(bool commutative) {
  return first_flaw(
      {unless(GivesBound<const T> || !GivesBound<T>, Flaw::bound),
       unless(!GivesPriority<T, S> || (GivesPriority<const T, S> && commutative), Flaw::priority),
       fingerprint_flaw<T>()});
}

template <class T>
void set_bound([[maybe_unused]] const T& task, [[maybe_unused]] AtomicSharedState& shared) {
  if constexpr (GivesBound<const T>) guarded("bound", [&] { shared.set(task.bound()); });
}

template <class T, class S>
double priority_of([[maybe_unused]] const T& task, [[maybe_unused]] const S& piece,
                   [[maybe_unused]] const AtomicSharedState& shared) {
  if constexpr (GivesPriority<const T, S>) {
    return shared.score(guarded("priority", [&]() -> double { return task.priority(piece); }));
  } else {
    return no_score;
  }
}

/// After an operator has had the piece: it may have seen the stop, and left off.
template <class T, class S>
void note_if_stopped([[maybe_unused]] const T& task, [[maybe_unused]] const S& piece,
                     [[maybe_unused]] AtomicSharedState& shared) {
  if constexpr (GivesPriority<const T, S>) {
    if (shared.is_stopped()) shared.leave_open(priority_of(task, piece, shared));
  }
}

template <class T>
Digest fingerprint_of([[maybe_unused]] const T& task) {
  if constexpr (GivesFingerprint<const T>) {
    return guarded("fingerprint", [&] { return digest_of(task.fingerprint()); });
  } else {
    return {};
  }
}

}  // namespace rivno::detail
