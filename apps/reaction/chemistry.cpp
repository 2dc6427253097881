// The calls to CVODE: backward differences, with Newton's method and a dense linear solver.
#include "chemistry.hpp"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace reaction {
namespace {

double burning_speed(double progress, double rate) {
  return rate * progress * progress * (1 - progress);
}

int right_hand_side(sunrealtype /*time*/, N_Vector progress, N_Vector speed, void* rate) {
  NV_Ith_S(speed, 0) = burning_speed(NV_Ith_S(progress, 0), *static_cast<const double*>(rate));
  return 0;
}

void check_sundials(int status, const std::string& call) {
  if (status < 0) throw std::runtime_error(call + " failed with status " + std::to_string(status));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

template <class Handle>
Owned<Handle> own(Handle handle, std::type_identity_t<void (*)(Handle)> destroy) {
  if (handle == nullptr) throw std::bad_alloc();
  return {handle, destroy};
}

Owned<SUNContext> make_sundials_context() {
  SUNContext context = nullptr;
#if SUNDIALS_VERSION_MAJOR >= 7
  check_sundials(SUNContext_Create(SUN_COMM_NULL, &context), "SUNContext_Create");
#else
  check_sundials(SUNContext_Create(nullptr, &context), "SUNContext_Create");
#endif
  return own(context, [](SUNContext made) { SUNContext_Free(&made); });
}

}  // namespace

struct Solver::Cvode {
  double absolute_tolerance = 0;
  double rate = 0;
  Owned<SUNContext> context = make_sundials_context();
  Owned<N_Vector> progress = own(N_VNew_Serial(1, context.get()), N_VDestroy);
  Owned<SUNMatrix> jacobian = own(SUNDenseMatrix(1, 1, context.get()), SUNMatDestroy);
  Owned<SUNLinearSolver> linear_solver =
      own(SUNLinSol_Dense(progress.get(), jacobian.get(), context.get()),
          [](SUNLinearSolver made) { SUNLinSolFree(made); });
  Owned<void*> memory =
      own(CVodeCreate(CV_BDF, context.get()), [](void* made) { CVodeFree(&made); });
};

Solver::Solver(double accuracy) : cvode_(std::make_unique<Cvode>()) {
  void* const memory = cvode_->memory.get();
  cvode_->absolute_tolerance = accuracy / 100;
  N_VConst(0, cvode_->progress.get());
  check_sundials(CVodeInit(memory, right_hand_side, 0, cvode_->progress.get()), "CVodeInit");
  check_sundials(CVodeSStolerances(memory, accuracy, cvode_->absolute_tolerance),
                 "CVodeSStolerances");
  check_sundials(CVodeSetUserData(memory, &cvode_->rate), "CVodeSetUserData");
  check_sundials(CVodeSetMaxNumSteps(memory, 100'000), "CVodeSetMaxNumSteps");
  check_sundials(CVodeSetLinearSolver(memory, cvode_->linear_solver.get(), cvode_->jacobian.get()),
                 "CVodeSetLinearSolver");
}

Solver::Solver(Solver&&) noexcept = default;
Solver::~Solver() = default;

double Solver::advance(double progress, double rate) {
  // Far from the flame, a whole time step changes a cell by less than the tolerance.
  if (burning_speed(progress, rate) < cvode_->absolute_tolerance) return progress;

  void* const memory = cvode_->memory.get();
  N_Vector state = cvode_->progress.get();
  cvode_->rate = rate;
  NV_Ith_S(state, 0) = progress;
  // This drops the last cell's step size, order and Jacobian, which would change this cell's
  // digits.
  check_sundials(CVodeReInit(memory, 0, state), "CVodeReInit");
  sunrealtype reached = 0;
  check_sundials(CVode(memory, 1, state, &reached, CV_NORMAL), "CVode");
  // The exact solution stays in this range, and a loose tolerance may not.
  return std::clamp(NV_Ith_S(state, 0), progress, 1.0);
}

}  // namespace reaction
