// SUNDIALS' CVODE, with backward differences and a dense Newton solver. `accuracy` is its relative
// tolerance.
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "chemistry.hpp"

namespace reaction {
namespace {

void check(int status, const char* call) {
  if (status < 0)
    throw std::runtime_error(call + (" failed with status " + std::to_string(status)));
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle, class Free>
Owned<Handle> own(Handle handle, Free free) {
  if (handle == nullptr) throw std::bad_alloc();
  return {handle, free};
}

Owned<SUNContext> make_context() {
  SUNContext context = nullptr;
#if SUNDIALS_VERSION_MAJOR >= 7
  check(SUNContext_Create(SUN_COMM_NULL, &context), "SUNContext_Create");
#else
  check(SUNContext_Create(nullptr, &context), "SUNContext_Create");
#endif
  return own(context, [](SUNContext made) { SUNContext_Free(&made); });
}

class CvodeSolver final : public Solver {
 public:
  explicit CvodeSolver(double accuracy) {
    N_VConst(0, state_.get());
    check(CVodeInit(cvode_.get(), right_side, 0, state_.get()), "CVodeInit");
    check(CVodeSStolerances(cvode_.get(), accuracy, accuracy / 100), "CVodeSStolerances");
    check(CVodeSetUserData(cvode_.get(), &rate_), "CVodeSetUserData");
    check(CVodeSetLinearSolver(cvode_.get(), linear_solver_.get(), jacobian_.get()),
          "CVodeSetLinearSolver");
  }

  // CVodeReInit forgets the last cell, so a result does not depend on which worker computes it.
  double advance(double progress, double rate) override {
    rate_ = rate;
    NV_Ith_S(state_.get(), 0) = progress;
    check(CVodeReInit(cvode_.get(), 0, state_.get()), "CVodeReInit");
    sunrealtype reached = 0;
    check(CVode(cvode_.get(), 1, state_.get(), &reached, CV_NORMAL), "CVode");
    return std::clamp(NV_Ith_S(state_.get(), 0), progress, 1.0);
  }

 private:
  static int right_side(sunrealtype /*time*/, N_Vector state, N_Vector speed, void* rate) {
    NV_Ith_S(speed, 0) = burning_speed(NV_Ith_S(state, 0), *static_cast<const double*>(rate));
    return 0;
  }

  double rate_ = 0;
  Owned<SUNContext> context_ = make_context();
  Owned<N_Vector> state_ = own(N_VNew_Serial(1, context_.get()), N_VDestroy);
  Owned<SUNMatrix> jacobian_ = own(SUNDenseMatrix(1, 1, context_.get()), SUNMatDestroy);
  Owned<SUNLinearSolver> linear_solver_ =
      own(SUNLinSol_Dense(state_.get(), jacobian_.get(), context_.get()), SUNLinSolFree);
  Owned<void*> cvode_ =
      own(CVodeCreate(CV_BDF, context_.get()), [](void* made) { CVodeFree(&made); });
};

}  // namespace

const char* solver_name() { return "cvode"; }

std::unique_ptr<Solver> make_solver(double accuracy) {
  return std::make_unique<CvodeSolver>(accuracy);
}

}  // namespace reaction
