// Turns `exit`, or Fortran's STOP, in the middle of a run into a failure of the whole job. Left
// alone, it often ends the job with no result, no message and status 0.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <rivno/detail/work.hpp>

namespace rivno::detail {

/// On the thread that makes a Runtime.
void guard_exits(int world_rank);

/// On a thread that has called `exit`.
void fail_if_exit_ends_run();

/// This thread has made a Runtime, and is in none of its operators.
[[nodiscard]] bool is_outside_calls();

/// Rivno itself is about to end the process.
void allow_exit();

/// While one lasts, the process is in the middle of a run.
class RunInProgress : boost::noncopyable {
 public:
  RunInProgress();
  ~RunInProgress();
};

/// While one lasts, this thread computes the piece. With none, it may call any operator.
class InOperator : boost::noncopyable {
 public:
  explicit InOperator(const Work* work = nullptr, const Piece* piece = nullptr);
  ~InOperator();

  /// Such as "in item 70".
  [[nodiscard]] std::string place() const;

 private:
  const Work* work_;
  const Piece* piece_;
  const InOperator* outer_;
};

}  // namespace rivno::detail
