// The lines that pass over TCP between `rivno run`, its monitors and `rivno resize`. Each starts
// with a word. A monitor also passes on some of its rank's notes, from files/run_protocol.hpp.
#pragma once

#include <string_view>

namespace run {

/// For monitors: the supervisor's `Address`, and the seconds of --silence.
inline constexpr const char* address_variable = "RIVNO_RUN_ADDRESS";
inline constexpr const char* silence_variable = "RIVNO_RUN_SILENCE";
/// The name of the variable in which the launcher gives the rank's number.
inline constexpr const char* rank_variable = "RIVNO_RUN_RANK_FROM";

/// The first line of a connection is the address's secret, and then one of these.
namespace greeting {
/// START RANK HOST
inline constexpr std::string_view rank = "rank";
/// NUMBER. It shows that the launcher can start a process on a host.
inline constexpr std::string_view probe = "probe";
/// RANKS
inline constexpr std::string_view resize = "resize";
}  // namespace greeting

/// From the supervisor. A monitor kills its rank's processes when the connection closes.
namespace order {
/// The answers to a greeting. A text may follow either.
inline constexpr std::string_view accepted = "accepted";
inline constexpr std::string_view refused = "refused";
/// The monitor reports any end of its rank, and then answers `report::pong`.
inline constexpr std::string_view ping = "ping";
/// NUMBER
inline constexpr std::string_view signal = "signal";
}  // namespace order

/// From a monitor.
namespace report {
inline constexpr std::string_view pong = "pong";
/// STATUS SECONDS [TEXT]. The rank ended by itself. The others then have that long to end too, or
/// with -1 as long as they like.
inline constexpr std::string_view ended = "ended";
/// TEXT, which follows the rank's name in a sentence.
inline constexpr std::string_view died = "died";
}  // namespace report

}  // namespace run
