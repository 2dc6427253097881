// The way into a job on this rank. It outlives the job, so a worker that has missed the job's end
// finds it shut.
#pragma once

#include <array>
#include <atomic>

namespace rivno::detail {

/// A job is not closed, let alone destroyed, while a worker is inside.
class Gate {
 public:
  /// False if it is shut.
  [[nodiscard]] bool enter() {
    if (shut_) return false;
    ++inside_;
    if (!shut_) return true;
    leave();
    return false;
  }
  void leave() { --inside_; }

  /// Is inside for as long as it lasts, unless the gate was shut.
  class Pass {
   public:
    explicit Pass(Gate& gate) : gate_(gate.enter() ? &gate : nullptr) {}
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      if (gate_ != nullptr) gate_->leave();
    }
    explicit operator bool() const { return gate_ != nullptr; }

   private:
    Gate* gate_;
  };

  /// The job has stopped. True the first time.
  bool shut() { return !shut_ && !shut_.exchange(true); }
  [[nodiscard]] bool is_shut() const { return shut_; }
  /// Shut, with every worker gone for good.
  [[nodiscard]] bool is_drained() const { return shut_ && inside_ == 0; }

  /// True if that is news.
  bool show_merge(bool waits) { return has_merge_ != waits && !has_merge_.exchange(waits); }
  [[nodiscard]] bool has_merge() const { return has_merge_; }

 private:
  // Workers read these two between pieces. Padding is far cheaper to allocate than alignment.
  std::atomic<bool> shut_ = false;
  std::atomic<bool> has_merge_ = false;
  [[maybe_unused]] std::array<char, 64> padding_{};
  std::atomic<int> inside_ = 0;
};

}  // namespace rivno::detail
