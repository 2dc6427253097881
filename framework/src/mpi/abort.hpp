// The one way in which Rivno aborts a job.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <functional>
#include <list>
#include <string_view>

namespace rivno::detail {

/// From any thread: flushes the program's output, prints the message if there is one, and ends all
/// ranks with that status. It waits first, since a launcher drops the output that it has not yet
/// passed on. Other threads that come here meanwhile wait for the end.
[[noreturn]] void abort_job(int status, std::string_view message = {}, double delay_seconds = 0.2);

[[nodiscard]] bool is_aborting();

/// While one lasts, an abort from this rank first runs `step` on another thread. It waits that
/// long for it, and at least 5 s.
class BeforeAbort : boost::noncopyable {
 public:
  struct Step {
    std::function<void()> run;
    double seconds;
  };

  explicit BeforeAbort(std::function<void()> step, double seconds = 0);
  ~BeforeAbort();

 private:
  std::list<Step>::iterator step_;
};

}  // namespace rivno::detail
