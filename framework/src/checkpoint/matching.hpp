// Whether a run is the problem that a checkpoint holds under its number.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/clock.hpp"
#include "journal.hpp"
#include "values/data_digest.hpp"

namespace rivno::detail {

/// Limits a check that a program of many runs would spend most of its time on. It allows a second,
/// and then a small share of the program's time. Safe for all threads.
class TimeShare {
 public:
  [[nodiscard]] bool has_room() const;
  void spend(double seconds) { spent_seconds_ += seconds; }

 private:
  double began_ = now_seconds();
  std::atomic<double> spent_seconds_ = 0;
};

/// Rank 0's. Safe for all threads.
class Matcher {
 public:
  Matcher(Journal& journal, double tolerance) : journal_(journal), tolerance_(tolerance) {}

  /// What differs so much that the saved pieces and results cannot be used at all.
  static std::optional<std::string> difference_in_form(const Identity& old, const Identity& now);

  struct Run {
    const Work& work;
    DataDigest& data;
    const Recompute& recompute;
  };
  /// What else differs, and so would mix two problems. It may run the user's code.
  std::optional<std::string> difference_in_inputs(const SavedRun& saved, const Identity& old,
                                                  const Identity& now, const Run& run);

 private:
  enum class Match : std::uint8_t { same, unknown, different };
  Match try_witness(const Sample& witness, const Run& run, std::string& evidence) const;
  [[nodiscard]] std::optional<std::string> change_of_inputs(const Identity::Inputs& old,
                                                            const Identity::Inputs& now) const;
  bool is_trusted(const std::string& task);

  Journal& journal_;
  double tolerance_;
  TimeShare time_;
  std::mutex mutex_;
  /// The types of task of which a witness has given its saved result.
  std::set<std::string> trusted_;
  bool has_told_of_change_ = false;
};

}  // namespace rivno::detail
