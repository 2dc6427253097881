// rivno-integrate: even items on the CPU or the GPU, and a split that is not over integers.
#include <rivno/gpu.hpp>

#include "adaptive.hpp"
#include "functions.hpp"
#include "kernel_flag.hpp"
#include "program.hpp"

namespace {

template <class F>
double integral(rivno::Runtime& runtime, std::int64_t steps, double tolerance,
                const kernels::Kernel& kernel) {
  if (tolerance > 0) {
    return runtime.run(integrate::Adaptive<F>{tolerance}, integrate::Panel{F::from, F::to},
                       {.name = "adaptive"});
  }
  const double step = (F::to - F::from) / static_cast<double>(steps);
  const rivno::gpu::Reduction sum{0.0, integrate::Midpoint<F>{step, &kernel}};
  return step * runtime.run(sum, rivno::Interval{0, steps}, {.name = "midpoint"});
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"rivno-integrate",
       "Integrates 4/(1+x^2) on [0, 1] (pi), sin x on [0, pi] (sin), sqrt x on [0, 1] (sqrt) or\n"
       "sin(1/x)/x^2 on [0.001, 1] (chirp).",
       "--function=pi --steps=1e10"});
  std::string function = "pi";
  std::int64_t steps = 100'000'000;
  double tolerance = 0;
  program.flag("function", function, {"pi", "sin", "sqrt", "chirp"}, "the integrand");
  program.flag("steps", steps, {1, std::int64_t{1} << 52}, "points of the midpoint rule");
  program.flag("tolerance", tolerance, {1e-15, 1}, "use adaptive quadrature, to this error");
  apps::KernelFlag kernel_flag(program);

  return program.run([&](rivno::Runtime& runtime) {
    if (program.given("steps") && program.given("tolerance")) {
      throw apps::UsageError("give --steps or --tolerance, not both");
    }
    const auto rule = function == "pi"     ? integral<integrate::Pi>
                      : function == "sin"  ? integral<integrate::Sine>
                      : function == "sqrt" ? integral<integrate::Root>
                                           : integral<integrate::Chirp>;
    const kernels::Kernel& kernel = kernel_flag.choose();
    program.result("value", rule(runtime, steps, tolerance, kernel));
    kernel_flag.report(tolerance > 0 ? kernels::portable : kernel);
  });
}
