// A task that has been submitted, and is not made into work until its turn comes.
#pragma once

#include <optional>
#include <rivno/detail/task_work.hpp>
#include <rivno/options.hpp>
#include <type_traits>
#include <utility>

namespace rivno::detail {

class Submission {
 public:
  virtual ~Submission() = default;

  /// Called once at most. The work lasts as long as the submission.
  virtual Work& build() = 0;
  /// Before that: what its root needs. False where the task is not made yet.
  virtual bool list_needs(std::vector<Need>& needs) const = 0;

  RunOptions options;
  // What must be known of the task before there is one.
  const char* type_name = "";
  bool thread_safe = true;
  bool has_gpu_form = false;
};

/// The `Make` of a task that exists already.
template <class T, class S>
struct Given {
  std::pair<T, S> operator()() { return std::move(both); }

  std::pair<T, S> both;
};

template <class Make>
using MadeTask = typename std::invoke_result_t<Make&>::first_type;
template <class Make>
using MadeRoot = typename std::invoke_result_t<Make&>::second_type;

/// `Make` returns a task and its root, as a pair.
template <class Make>
class TaskSubmission final : public Submission {
  using T = MadeTask<Make>;
  using S = MadeRoot<Make>;

 public:
  TaskSubmission(Make make, RunOptions its_options) : make_(std::move(make)) {
    options = std::move(its_options);
    type_name = typeid(T).name();
    thread_safe = !SingleThreaded<T>;
    has_gpu_form = GpuForm<T, S>::exists;
  }

  Work& build() override {
    made_.emplace(guarded("submit_after's function", [this] { return make_(); }));
    return work_.emplace(made_->first, made_->second, options);
  }

  bool list_needs([[maybe_unused]] std::vector<Need>& list) const override {
    if constexpr (HasNeeds<T, S> && std::same_as<Make, Given<T, S>>) {
      Needs needs(list);
      make_.both.first.needs(make_.both.second, needs);
    }
    return !HasNeeds<T, S> || std::same_as<Make, Given<T, S>>;
  }

 private:
  Make make_;
  std::optional<std::pair<T, S>> made_;
  std::optional<TaskWork<T, S>> work_;
};

}  // namespace rivno::detail
