# SUNDIALS is optional, since Debian's libsundials-dev installs Open MPI beside any other MPI. Its own
# CMake package would look for that MPI too, and CVODE alone needs none.
find_path(RIVNO_SUNDIALS_INCLUDE_DIR sundials/sundials_context.h)
find_library(RIVNO_CVODE_LIBRARY sundials_cvode)
# Version 6 has no such library.
find_library(RIVNO_SUNDIALS_CORE_LIBRARY sundials_core)

if(RIVNO_SUNDIALS_INCLUDE_DIR AND RIVNO_CVODE_LIBRARY)
  add_library(rivno_chemistry STATIC cvode_solver.cpp)
  target_include_directories(rivno_chemistry SYSTEM PRIVATE "${RIVNO_SUNDIALS_INCLUDE_DIR}")
  target_link_libraries(rivno_chemistry PRIVATE "${RIVNO_CVODE_LIBRARY}")
  if(RIVNO_SUNDIALS_CORE_LIBRARY)
    target_link_libraries(rivno_chemistry PRIVATE "${RIVNO_SUNDIALS_CORE_LIBRARY}")
  endif()
else()
  add_library(rivno_chemistry STATIC explicit_solver.cpp)
endif()
rivno_own_target(rivno_chemistry)
target_compile_options(rivno_chemistry PRIVATE -ffp-contract=off)
