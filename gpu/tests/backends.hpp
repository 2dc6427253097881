// Runs each test on the CPU, on the GPU and on both. The last two skip where there is no GPU.
#pragma once

#include <rivno/gpu.hpp>

#include "support.hpp"

namespace gpu_test {

/// Why the ranks cannot use a GPU; empty if they can.
const std::string& obstacle();

class Forms : public testing::TestWithParam<rivno::Backend> {
 protected:
  void SetUp() override {
    if (on_gpu() && !obstacle().empty()) GTEST_SKIP() << obstacle();
  }

  static bool on_gpu() { return GetParam() != rivno::Backend::tbb; }
};

}  // namespace gpu_test
