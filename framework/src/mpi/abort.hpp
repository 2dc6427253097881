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

/// While one lasts, an abort from this rank first gives `step` a few seconds, on another thread.
class BeforeAbort : boost::noncopyable {
 public:
  explicit BeforeAbort(std::function<void()> step);
  ~BeforeAbort();

 private:
  std::list<std::function<void()>>::iterator step_;
};

}  // namespace rivno::detail
