// A range of the program's own work, which `--stats`, `--report` and `--trace` then show.
#pragma once

#include <memory>
#include <string>

namespace rivno {

namespace detail {
class Profiler;
}

/// From `Runtime::region` until its destruction.
class Region {
 public:
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

 private:
  friend class Runtime;
  Region(std::shared_ptr<detail::Profiler> profiler, std::string name);

  /// Null where nothing would show it.
  std::shared_ptr<detail::Profiler> profiler_;
  std::string name_;
  double began_ = 0;
};

}  // namespace rivno
