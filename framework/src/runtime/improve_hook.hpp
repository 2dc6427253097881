// Calls `RunOptions::on_improve`, on rank 0.
#pragma once

#include <functional>
#include <rivno/detail/guard.hpp>
#include <rivno/error.hpp>

#include "scheduler/hooks.hpp"

namespace rivno::detail {

class ImproveHook final : public JobHook {
 public:
  ImproveHook(const Work& work, const std::function<void(double)>& on_improve)
      : shared_(work.shared), on_improve_(on_improve), told_(shared_.bound()) {}

  void before_start(Job& /*job*/, InitialWork& /*initial*/) override {
    if (!shared_.has_bound())
      throw Error("on_improve needs a task or a tree with `rivno::Bound bound() const`");
  }
  bool on_poll(JobProtocol& protocol, double /*now*/, bool /*is_oldest*/) override {
    if (!protocol.stopping()) tell();
    return false;
  }
  void before_success() override { tell(); }

 private:
  void tell() {
    const double bound = shared_.bound();
    if (std::exchange(told_, bound) != bound) guarded("on_improve", [&] { on_improve_(bound); });
  }

  const AtomicSharedState& shared_;
  const std::function<void(double)>& on_improve_;
  double told_;
};

}  // namespace rivno::detail
