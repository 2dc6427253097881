// What the copies of a future share.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "balancer/protocol/message.hpp"

namespace rivno::detail {

class Engine;

/// What a Runtime's futures keep of it, since they may outlive it.
struct Origin {
  Origin(Engine& its_engine, bool is_root) : engine(its_engine), warns(is_root) {}

  /// Only while one of its futures is not done.
  Engine& engine;
  /// Rank 0 does, once.
  std::atomic<bool> warns;
};

/// A task's failure, which the tasks that depend on it share. One that nobody has asked about is
/// reported when the last of their futures goes, or it would be lost without a word.
struct Cause {
  Cause(std::string its_task, std::string its_text, std::shared_ptr<Origin> its_origin)
      : task(std::move(its_task)), text(std::move(its_text)), origin(std::move(its_origin)) {}
  Cause(const Cause&) = delete;
  Cause& operator=(const Cause&) = delete;
  ~Cause();

  std::string task;
  std::string text;
  std::shared_ptr<Origin> origin;
  std::atomic<bool> noticed = false;
};

struct Promise {
  std::shared_ptr<Origin> origin;
  CallId call = 0;
  /// The rest is set before this, and then never changes.
  std::atomic<bool> done = false;
  Opaque result;
  Failure failure;
  /// Null after a success.
  std::shared_ptr<Cause> cause;

  /// Throws Error after a failure.
  Opaque& value();
};

}  // namespace rivno::detail
