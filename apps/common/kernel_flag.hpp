// `--kernel`, for the programs that have tuned loops.
#pragma once

#include <mpi.h>

#include <rivno/runtime.hpp>
#include <stdexcept>
#include <string>

#include "kernels/kernel.hpp"
#include "program.hpp"

namespace apps {

class KernelFlag {
 public:
  explicit KernelFlag(Program& program) : program_(program) {
    program.flag("kernel", name_, kernels::names(), "the CPU's inner loop");
  }
  KernelFlag(const KernelFlag&) = delete;
  KernelFlag& operator=(const KernelFlag&) = delete;

  /// Collective. Chooses among the kernels that every rank supports, since otherwise the bits of a
  /// sum would depend on which rank computed it.
  [[nodiscard]] const kernels::Kernel& choose() const {
    std::vector<const kernels::Kernel*> common = kernels::available();
    int count = static_cast<int>(common.size());
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    common.resize(count);
    try {
      return kernels::choose(name_, common);
    } catch (const std::invalid_argument& error) {
      throw UsageError(error.what());
    }
  }

  /// Names the kernel of the last run in the output.
  void report(const kernels::Kernel& kernel) const {
    const bool on_gpu = program_.runtime().last_run().backend == "cuda";
    program_.figure("kernel", on_gpu ? "cuda" : kernel.name);
  }

 private:
  Program& program_;
  std::string name_ = "auto";
};

}  // namespace apps
