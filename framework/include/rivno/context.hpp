// The optional last parameter of `compute`.
#pragma once

#include <rivno/split_path.hpp>

namespace rivno {

namespace detail {
class Lane;
}

/// Where and on what `compute` is running. Valid for that one call.
class Context {
 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  /// From 0 to the rank's workers less one. No two calls at once have the same.
  [[nodiscard]] int worker() const { return worker_; }
  [[nodiscard]] SplitPath path() const { return path_; }

 private:
  friend class detail::Lane;
  Context() = default;

  int rank_ = 0;
  int worker_ = 0;
  SplitPath path_;
};

}  // namespace rivno
