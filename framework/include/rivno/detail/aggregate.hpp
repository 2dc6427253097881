// Reaches the members of a user's aggregate. A structured binding with the wrong number of names is
// a hard error, so a type is bound only when trial initialisations have proved its number.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

// Trial initialisations of users' types draw many warnings, which differ with each compiler.
#pragma GCC system_header

namespace rivno::detail {

inline constexpr std::size_t most_members = 64;

template <std::size_t N>
using Count = std::integral_constant<std::size_t, N>;

/// The compiler's text for this function, which spells out its argument.
template <class T>
constexpr std::string_view spelling_of_type() {
  return __PRETTY_FUNCTION__;
}
template <auto Address>
constexpr std::string_view spelling_of_address() {
  return __PRETTY_FUNCTION__;
}

template <class T>
constexpr bool is_spelled_with(std::string_view words) {
  return spelling_of_type<T>().find(words) != std::string_view::npos;
}

/// It may be an anonymous member, which no structured binding accepts. GCC, Clang and nvcc each
/// have their own words for one.
template <class T>
concept Unnamed = std::is_union_v<T> || is_spelled_with<T>("unnamed struct") ||
                  is_spelled_with<T>("anonymous struct") || is_spelled_with<T>("<unnamed>]");

// The probes that stand for a member in a trial initialisation.
template <std::size_t>
struct AnyMember {
  template <class U>
  operator U() const&&;
  template <class U>
  operator U&() const&;
};
/// The deleted conversion makes a constructor that takes anything ambiguous. That keeps the probe
/// out of such a member, and Clang from instantiating the constructor with it.
struct UnnamedMember {
  template <class U>
  operator U() && = delete;
  template <Unnamed U>
  operator U() &&;
};

/// No constant, or the compiler would instantiate a member's constexpr constructor with it.
template <class Probe>
Probe probe();

// C++20 cannot list a class's bases. So the probe that becomes one defines a function, whose return
// type then names that base.
template <class T, std::size_t I>
struct BaseKey {
  friend auto base_of(BaseKey);
};
template <class T, std::size_t I, class Base>
struct BaseDefinition {
  friend auto base_of(BaseKey<T, I> /*key*/) { return std::type_identity<Base>{}; }
};
template <class T, std::size_t I>
struct BaseMember {
  template <class U, std::enable_if_t<!std::is_base_of_v<U, T>, int> = 0>
  operator U() && = delete;
  template <class U, class = std::enable_if_t<std::is_base_of_v<U, T> && !std::is_same_v<U, T>>,
            std::size_t = sizeof(BaseDefinition<T, I, U>)>
  operator U() &&;
};
template <class T, std::size_t I>
using BaseOf = typename decltype(base_of(BaseKey<T, I>{}))::type;

// CASE(list), then CASE of the list without its first entry, and so on.
#define RIVNO_DETAIL_TAILS(CASE, ...) RIVNO_DETAIL_SCAN64(RIVNO_DETAIL_TAIL(CASE, __VA_ARGS__))
#define RIVNO_DETAIL_TAIL(CASE, first, ...) \
  CASE(first __VA_OPT__(, ) __VA_ARGS__)    \
  __VA_OPT__(RIVNO_DETAIL_AGAIN RIVNO_DETAIL_PARENTHESES(CASE, __VA_ARGS__))
#define RIVNO_DETAIL_AGAIN() RIVNO_DETAIL_TAIL
#define RIVNO_DETAIL_PARENTHESES ()
#define RIVNO_DETAIL_SCAN(...) __VA_ARGS__
#define RIVNO_DETAIL_SCAN4(...) \
  RIVNO_DETAIL_SCAN(RIVNO_DETAIL_SCAN(RIVNO_DETAIL_SCAN(RIVNO_DETAIL_SCAN(__VA_ARGS__))))
#define RIVNO_DETAIL_SCAN16(...) \
  RIVNO_DETAIL_SCAN4(RIVNO_DETAIL_SCAN4(RIVNO_DETAIL_SCAN4(RIVNO_DETAIL_SCAN4(__VA_ARGS__))))
#define RIVNO_DETAIL_SCAN64(...) \
  RIVNO_DETAIL_SCAN16(RIVNO_DETAIL_SCAN16(RIVNO_DETAIL_SCAN16(__VA_ARGS__)))
// Each entry has two characters, and a comma and a space follow all but the last.
#define RIVNO_DETAIL_LENGTH(...) Count<(sizeof(#__VA_ARGS__) + 1) / 4>

// `T{leading..., {}, ..., {}, last...}`. A pair of braces takes a whole member, where a probe would
// take one element of an array.
template <class T, class... Leading, class... Last>
auto initialise(Count<0>, void (*)(Leading...), Last... last)
    -> decltype(T{probe<Leading>()..., probe<Last>()...});
#define RIVNO_DETAIL_INITIALISE(...)                                                    \
  template <class T, class... Leading, class... Last>                                   \
  auto initialise(RIVNO_DETAIL_LENGTH(__VA_ARGS__), void (*)(Leading...), Last... last) \
      -> decltype(T{probe<Leading>()..., __VA_ARGS__, probe<Last>()...});
// clang-format off
RIVNO_DETAIL_TAILS(RIVNO_DETAIL_INITIALISE,
    {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
    {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
    {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
// clang-format on

/// `Leading` is a pointer to a function, whose parameters are the probes before the braces.
template <class T, class Leading, std::size_t Braces, class... Last>
concept Initialises = requires { detail::initialise<T>(Count<Braces>{}, Leading{}, Last{}...); };

template <class T, std::size_t... Before, std::size_t... Inside, std::size_t... After>
auto group_probes(std::index_sequence<Before...>, std::index_sequence<Inside...>,
                  std::index_sequence<After...>) -> decltype(T{
    probe<AnyMember<Before>>()..., {probe<AnyMember<Inside>>()...}, probe<AnyMember<After>>()...});

/// Whether several of the leading probes, from `First` on, fit one member together.
template <class T, std::size_t Probes, std::size_t First, std::size_t Length = 2>
constexpr bool is_array_at() {
  using std::make_index_sequence;
  if constexpr (First + Length > Probes) {
    return false;
  } else {
    return requires {
      detail::group_probes<T>(make_index_sequence<First>{}, make_index_sequence<Length>{},
                              make_index_sequence<Probes - First - Length>{});
    } || is_array_at<T, Probes, First, Length + 1>();
  }
}

template <class T, std::size_t Braces, std::size_t... Before, std::size_t... After>
constexpr bool takes_braces(std::index_sequence<Before...> /*before*/,
                            std::index_sequence<After...> /*after*/) {
  return Initialises<T, void (*)(AnyMember<Before>...), Braces, AnyMember<After>...>;
}

/// How many members `Probes` leading probes fill, of which an array takes one for each element. A
/// pair of braces stands for as many probes as can go without the last member being left out.
/// Nothing where an array cannot be measured in that way.
template <class T, std::size_t Probes, std::size_t First = 0, std::size_t Length = Probes - First>
constexpr std::optional<std::size_t> count_leading(std::size_t found = 0) {
  using std::make_index_sequence;
  if constexpr (First == Probes) {
    return found;
  } else if constexpr (Length == 0) {
    if constexpr (is_array_at<T, Probes, First>()) return std::nullopt;
    return count_leading<T, Probes, First + 1>(found + 1);
  } else if constexpr (!takes_braces<T, 0>(make_index_sequence<Probes - 1>{},
                                           make_index_sequence<0>{}) &&
                       takes_braces<T, 1>(make_index_sequence<First>{},
                                          make_index_sequence<Probes - First - Length>{})) {
    return count_leading<T, Probes, First + Length>(found + 1);
  } else {
    return count_leading<T, Probes, First, Length - 1>(found);
  }
}

// `visit(members...)`.
template <class T, class Visit>
constexpr auto bind_members(Count<0> /*count*/, const T& /*value*/, const Visit& visit) {
  return visit();
}
#define RIVNO_DETAIL_BIND(...)                                                  \
  template <class T, class Visit>                                               \
  constexpr auto bind_members(RIVNO_DETAIL_LENGTH(__VA_ARGS__), const T& value, \
                              const Visit& visit) {                             \
    const auto& [__VA_ARGS__] = value;                                          \
    return visit(__VA_ARGS__);                                                  \
  }
// clang-format off
RIVNO_DETAIL_TAILS(RIVNO_DETAIL_BIND,
    a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3, b4, b5, b6, b7, c0, c1, c2, c3, c4, c5, c6, c7,
    d0, d1, d2, d3, d4, d5, d6, d7, e0, e1, e2, e3, e4, e5, e6, e7, f0, f1, f2, f3, f4, f5, f6, f7,
    g0, g1, g2, g3, g4, g5, g6, g7, h0, h1, h2, h3, h4, h5, h6, h7)
// clang-format on

#undef RIVNO_DETAIL_BIND
#undef RIVNO_DETAIL_INITIALISE
#undef RIVNO_DETAIL_LENGTH
#undef RIVNO_DETAIL_SCAN64
#undef RIVNO_DETAIL_SCAN16
#undef RIVNO_DETAIL_SCAN4
#undef RIVNO_DETAIL_SCAN
#undef RIVNO_DETAIL_PARENTHESES
#undef RIVNO_DETAIL_AGAIN
#undef RIVNO_DETAIL_TAIL
#undef RIVNO_DETAIL_TAILS

struct AggregateLayout {
  std::size_t bases = 0;
  /// Its own members, where a structured binding reaches them.
  std::size_t members = 0;
  /// The bases and those members are all that it holds.
  bool is_complete = false;
};

template <class T, std::size_t Braces, class Probe, std::size_t... Before, std::size_t... After>
constexpr bool singles_out(std::index_sequence<Before...> /*before*/,
                           std::index_sequence<After...> /*after*/) {
  return Initialises<T, void (*)(AnyMember<Before>...), Braces, Probe, AnyMember<After>...>;
}

/// Whether `Probe` singles out the member at that place. Other probes fill the first `Leading`.
template <class T, std::size_t Leading, std::size_t Place, class Probe>
constexpr bool is_member_for() {
  constexpr std::size_t before = std::min(Place, Leading);
  return singles_out<T, Place - before, Probe>(
      std::make_index_sequence<before>{},
      std::make_index_sequence<Leading - std::min(Place + 1, Leading)>{});
}

template <class T, std::size_t Leading, std::size_t... I>
constexpr std::size_t count_bases() {
  constexpr std::size_t found = sizeof...(I);
  if constexpr (is_member_for<T, Leading, found, BaseMember<T, found>>()) {
    // Otherwise it is the first member, which has the type of a base.
    if constexpr (!(std::is_base_of_v<BaseOf<T, found>, BaseOf<T, I>> || ...)) {
      return count_bases<T, Leading, I..., found>();
    }
  }
  return found;
}

/// How many members after the leading ones take braces. Nothing if a further member does not.
template <class T, class Leading, std::size_t Found = 0>
constexpr std::optional<std::size_t> count_trailing() {
  if constexpr (!Initialises<T, Leading, Found> || Found == most_members) {
    return std::nullopt;
  } else if constexpr (Initialises<T, Leading, Found + 1>) {
    return count_trailing<T, Leading, Found + 1>();
  } else if constexpr (Initialises<T, Leading, Found, AnyMember<0>>) {
    return std::nullopt;
  } else {
    return Found;
  }
}

template <class T, std::size_t Leading, std::size_t... Base, std::size_t... Place>
constexpr bool can_bind(std::index_sequence<Base...> /*bases*/,
                        std::index_sequence<Place...> /*places*/) {
  // A base with a protected destructor is named by its probe, though it does not take it.
  return (std::is_empty_v<BaseOf<T, Base>> && ...) && !requires {
    typename BaseOf<T, sizeof...(Base)>;
    requires !(std::is_base_of_v<BaseOf<T, sizeof...(Base)>, BaseOf<T, Base>> || ...);
  } && !(is_member_for<T, Leading, Place, UnnamedMember>() || ...) && !requires {
    std::tuple_size<T>::value;
  };
}

/// Probes lead, as far as the last member that takes no empty braces, such as a reference.
template <class T, class... Probes>
constexpr AggregateLayout layout_of_aggregate() {
  constexpr std::size_t most_leading = 32;
  constexpr std::size_t leading = sizeof...(Probes);
  constexpr std::optional<std::size_t> trailing = count_trailing<T, void (*)(Probes...)>();
  if constexpr (trailing.has_value()) {
    constexpr std::size_t bases = count_bases<T, leading>();
    constexpr std::optional<std::size_t> led = count_leading<T, leading>();
    constexpr std::size_t own = led.value_or(leading) + *trailing - bases;
    const bool binds = led && own <= most_members &&
                       can_bind<T, leading>(std::make_index_sequence<bases>{},
                                            std::make_index_sequence<leading + *trailing>{});
    return {bases, binds ? own : 0, binds || own == 0};
  } else if constexpr (leading < most_leading) {
    return layout_of_aggregate<T, Probes..., AnyMember<leading>>();
  } else {
    return {};
  }
}

template <class T>
concept Aggregate = std::is_aggregate_v<T> && std::is_class_v<T>;

template <Aggregate T>
inline constexpr AggregateLayout aggregate_layout = layout_of_aggregate<T>();

/// An object that is never made, for the addresses of its members.
template <class T>
union Unmade {
  constexpr Unmade() : nothing() {}
  constexpr ~Unmade() {}  // NOLINT(modernize-use-equals-default): that one would be deleted.
  char nothing;
  T value;
};
template <class T>
inline constinit Unmade<T> unmade;

template <std::size_t I>
struct AddressOfNth {
  template <class First, class... Rest>
  constexpr auto operator()(First&& first, Rest&&... rest) const {
    if constexpr (I == 0) {
      return __builtin_addressof(first);
    } else {
      return AddressOfNth<I - 1>{}(rest...);
    }
  }
};

/// Text that ends with the member's name, or nothing where the compiler cannot tell it.
template <class T, std::size_t I>
constexpr std::string_view spelling_of_member() {
#ifndef __CUDACC__
  using Members = Count<aggregate_layout<T>.members>;
  if constexpr (requires {
                  spelling_of_address<bind_members(Members{}, unmade<T>.value,
                                                   AddressOfNth<I>{})>();
                }) {
    return spelling_of_address<bind_members(Members{}, unmade<T>.value, AddressOfNth<I>{})>();
  }
#endif
  return {};
}

}  // namespace rivno::detail
