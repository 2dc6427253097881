// What a report adds to the name of a run that did not finish.
#pragma once

namespace rivno::detail::run_endings {

inline constexpr const char* failed = " (failed)";
inline constexpr const char* cut_short = " (cut short)";
inline constexpr const char* interrupted = " (interrupted)";

}  // namespace rivno::detail::run_endings
