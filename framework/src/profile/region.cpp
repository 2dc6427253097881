#include <rivno/region.hpp>

#include "base/clock.hpp"
#include "profiler.hpp"

namespace rivno {

Region::Region(std::shared_ptr<detail::Profiler> profiler, std::string name)
    : profiler_(std::move(profiler)),
      name_(std::move(name)),
      began_(profiler_ ? detail::now_seconds() : 0) {}

Region::~Region() {
  if (profiler_) profiler_->note_region(name_, began_);
}

}  // namespace rivno
