// Which of a rank's unfinished calls may start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "message.hpp"

namespace rivno::detail {

enum class Admission : std::uint8_t {
  shared,  ///< It runs beside others, when there is room.
  urgent,  ///< It needs no room. The program waits for it, so it is the newest call.
  alone,   ///< It starts when all older calls have ended, and no newer one starts until it has.
};

/// Calls end in different orders on different ranks, so ranks may fill their room with different
/// calls, none of which can end until every rank has started it. The oldest call therefore needs no
/// room: it starts everywhere and ends, and then another is the oldest.
class AdmissionQueue {
 public:
  /// Enough for a rank with a light share to run well ahead of one with a heavy share. Each open
  /// call costs a hungry rank a few messages.
  static constexpr std::size_t usual_room = 32;

  explicit AdmissionQueue(std::size_t room = usual_room) : room_(room) {}

  /// The call starts only when those in `after`, which are older, have ended on this rank.
  CallId add(Admission admission_mode, std::span<const CallId> after = {});
  /// Starts a call, if one may start.
  std::optional<CallId> start_next();
  void end(CallId call);

  /// With none open: the calls that were to run alone need not after all.
  void share_all() { alone_.clear(); }

  [[nodiscard]] bool empty() const { return calls_.empty(); }
  /// Calls that have started and not ended.
  [[nodiscard]] std::size_t open() const { return open_; }
  /// The number that the next call will get.
  [[nodiscard]] CallId next() const { return next_; }

 private:
  struct Entry {
    Admission admission_mode = Admission::shared;
    std::size_t awaited = 0;
    std::vector<CallId> dependants;
  };

  CallId start(CallId call);

  std::size_t room_;
  CallId next_ = 0;
  std::size_t open_ = 0;
  std::map<CallId, Entry> calls_;
  /// Not started, and awaiting no other call.
  std::set<CallId> ready_;
  std::set<CallId> alone_;
};

}  // namespace rivno::detail
