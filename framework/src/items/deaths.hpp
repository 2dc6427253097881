// What follows for an item from the deaths of ranks that were computing it.
//
// A crash says which item was at fault. A rank that dies silently, by SIGKILL or `_exit`, may have
// been killed from outside, or by its launcher after another rank died. So that only makes suspects
// of the items that were running. An item that has been there at two deaths gets a trial in a child
// process, where it can kill nothing else, and only a death there counts as its third.
#pragma once

#include <cstdint>
#include <rivno/interval.hpp>
#include <span>
#include <string>
#include <vector>

#include "fork_server.hpp"

namespace rivno::detail {

inline constexpr int deaths_until_fatal = 3;

/// Some items of one call, which were running when a rank died.
struct Death {
  enum class Kind : std::uint8_t { silent, crash, trial };

  template <class Archive>
  void serialize(Archive& archive) {
    archive(kind, call, span, signal, seconds, name);
  }

  Kind kind = Kind::silent;
  std::uint64_t call = 0;
  /// The items of a `map` or a `transform`. For any other call it is a range of the split tree.
  Interval span;
  /// 0 where it is unknown. A silent death has one where another thread than a worker crashed.
  int signal = 0;
  /// How long the piece had run.
  double seconds = 0;
  /// Such as "item 70". A silent death has none.
  std::string name{};
};

/// Items that are not computed as usual.
struct Verdict {
  /// The last of their deaths, with their span and the longest time.
  Death death;
  /// Otherwise they need a trial.
  bool is_fatal = false;

  /// A trial that lasts longer is given up. A child lacks its rank's threads, and may wait for one.
  [[nodiscard]] double trial_seconds() const { return 2 * death.seconds + 5; }
  /// The trial's process has ended as the rank did, and not just because it is a child.
  [[nodiscard]] bool is_confirmed_by(ChildEnding ending) const;
  /// Such as "has killed its process 3 times, the last time with signal 11 (SIGSEGV)".
  [[nodiscard]] std::string text() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(death, is_fatal);
  }
};

/// By call, and from left to right. Their spans do not overlap.
std::vector<Verdict> verdicts_on(std::span<const Death> deaths);

/// Those of the call's that overlap `span`.
std::span<const Verdict> verdicts_within(std::span<const Verdict> all, std::uint64_t call,
                                         Interval span);

}  // namespace rivno::detail
