// The portable kernel, and what this processor has besides.
#include "kernel.hpp"

#include <stdexcept>

#include "integrate/functions.hpp"
#include "mandelbrot/plain_loop.hpp"

namespace kernels {
namespace {

template <class F>
double plain_midpoint_sum(double step, rivno::Interval points) {
  const integrate::Midpoint<F> item{step};
  double sum = 0;
  for (std::int64_t i = points.begin; i < points.end; ++i) sum += item(i);
  return sum;
}

}  // namespace

constinit const Kernel portable{
    "portable",
    2,
    mandelbrot::plain_escape_times,
    {plain_midpoint_sum<integrate::Pi>, plain_midpoint_sum<integrate::Sine>,
     plain_midpoint_sum<integrate::Root>, plain_midpoint_sum<integrate::Chirp>},
    nullptr};

extern const Kernel sse2, avx2, avx512;

std::vector<std::string> names() { return {"auto", "portable", "sse2", "avx2", "avx512"}; }

std::vector<const Kernel*> available() {
  std::vector<const Kernel*> found{&portable};
#ifdef RIVNO_X86_KERNELS
  found.push_back(&sse2);
  if (__builtin_cpu_supports("avx2")) found.push_back(&avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    found.push_back(&avx512);
  }
#endif
  return found;
}

const Kernel& choose(const std::string& name, const std::vector<const Kernel*>& among) {
  if (name == "auto") return *among.back();
  std::string allowed = "auto";
  for (const Kernel* kernel : among) {
    if (name == kernel->name) return *kernel;
    allowed.append(", ").append(kernel->name);
  }
  throw std::invalid_argument("--kernel cannot be '" + name +
                              "' on this processor; allowed: " + allowed);
}

}  // namespace kernels
