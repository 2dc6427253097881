// The optional members that tasks and trees share, and how a nearly right one is noticed.
#pragma once

#include <concepts>
#include <initializer_list>
#include <rivno/detail/flaw.hpp>
#include <rivno/detail/piece.hpp>
#include <type_traits>

namespace rivno::detail {

template <class T, class Twin>
struct BothBases : T, Twin {
  ~BothBases();  // NOLINT(modernize-use-override): it overrides only for some T.
};

// Whether a class has a member of a name, even a private, overloaded or template one: the name is
// then ambiguous in a class that also derives from a twin.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are names.
#define RIVNO_DETAIL_NAMES(Concept, name)                                                   \
  struct Concept##Twin {                                                                    \
    int name;                                                                               \
  };                                                                                        \
  template <class T>                                                                        \
  concept Concept = requires { &T::name; } || (std::is_class_v<T> && !std::is_final_v<T> && \
                                               !requires { &BothBases<T, Concept##Twin>::name; })

// NOLINTEND(bugprone-macro-parentheses)

RIVNO_DETAIL_NAMES(NamesAccumulate, accumulate);
RIVNO_DETAIL_NAMES(NamesChildCount, child_count);
RIVNO_DETAIL_NAMES(NamesChildren, children);
RIVNO_DETAIL_NAMES(NamesCommutative, commutative);
RIVNO_DETAIL_NAMES(NamesCompute, compute);
RIVNO_DETAIL_NAMES(NamesLaunch, launch);
RIVNO_DETAIL_NAMES(NamesMerge, merge);
RIVNO_DETAIL_NAMES(NamesNeeds, needs);
RIVNO_DETAIL_NAMES(NamesSplit, split);
RIVNO_DETAIL_NAMES(NamesThreadSafe, thread_safe);
RIVNO_DETAIL_NAMES(NamesVisitBatch, visit_batch);
RIVNO_DETAIL_NAMES(NamesWorkspace, make_workspace);
#undef RIVNO_DETAIL_NAMES

template <class T>
concept DeclaresCommutative = std::same_as<decltype(T::commutative), const bool> &&
                              requires { typename std::bool_constant<T::commutative>; };
template <class T>
concept DeclaresThreadSafe = std::same_as<decltype(T::thread_safe), const bool> &&
                             requires { typename std::bool_constant<T::thread_safe>; };

template <class T>
concept Commutative = DeclaresCommutative<T> && T::commutative;
template <class T>
concept SingleThreaded = DeclaresThreadSafe<T> && !T::thread_safe;

template <class T, class R>
concept Merges = requires(const T& task, R left, R right) {
  { task.merge(std::move(left), std::move(right)) } -> std::same_as<R>;
};

/// It takes a `const T` to ask for the member, and a `T` to ask for a near miss.
template <class T>
concept GivesFingerprint =
    requires(T& task) { requires std::is_object_v<std::decay_t<decltype(task.fingerprint())>>; };

/// The result of work that has none.
struct Nothing {};

constexpr Flaw first_flaw(std::initializer_list<Flaw> flaws) {
  for (const Flaw flaw : flaws) {
    if (flaw != Flaw::none) return flaw;
  }
  return Flaw::none;
}

constexpr Flaw unless(bool holds, Flaw flaw) { return holds ? Flaw::none : flaw; }

template <class T>
constexpr Flaw switch_flaw() {
  return first_flaw({unless(DeclaresCommutative<T> || !NamesCommutative<T>, Flaw::commutative),
                     unless(DeclaresThreadSafe<T> || !NamesThreadSafe<T>, Flaw::thread_safe)});
}

}  // namespace rivno::detail
