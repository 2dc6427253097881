# Defines the target rivno_cvode if there is a CVODE that rivno-reaction can be linked with.
# SUNDIALS' own CMake package would also look for every library that its other solvers use.

set(rivno_fetched_cvode "${PROJECT_SOURCE_DIR}/build-deps/cvode")
find_path(RIVNO_CVODE_INCLUDE_DIR cvode/cvode.h PATHS "${rivno_fetched_cvode}/include")
if(NOT RIVNO_CVODE_INCLUDE_DIR)
  return()
endif()

block()
  rivno_find_beside_headers(cvode_library sundials_cvode "${RIVNO_CVODE_INCLUDE_DIR}")
  # Version 6 has no such library, and version 7 may call MPI from it.
  rivno_find_beside_headers(core_library sundials_core "${RIVNO_CVODE_INCLUDE_DIR}")
  set(libraries "${cvode_library}")
  if(core_library)
    list(APPEND libraries "${core_library}" MPI::MPI_CXX)
  endif()

  if(cvode_library)
    try_compile(links SOURCE_FROM_CONTENT cvode.cpp [[
#include <cvode/cvode.h>
int main() {
  SUNContext context = nullptr;
  SUNContext_Free(&context);
  return CVodeCreate(CV_BDF, context) != nullptr;
}
]] CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${RIVNO_CVODE_INCLUDE_DIR}" LINK_LIBRARIES ${libraries} NO_CACHE)
  endif()
  if(cvode_library AND links)
    add_library(rivno_cvode INTERFACE IMPORTED)
    target_include_directories(rivno_cvode INTERFACE "${RIVNO_CVODE_INCLUDE_DIR}")
    target_link_libraries(rivno_cvode INTERFACE ${libraries})
    # That copy is static, so its licence goes with the program.
    cmake_path(IS_PREFIX rivno_fetched_cvode "${cvode_library}" is_fetched)
    if(is_fetched)
      install(FILES "${rivno_fetched_cvode}/copyright" RENAME copyright-sundials
              DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/rivno")
    endif()
  else()
    # The next configuration searches again.
    unset(RIVNO_CVODE_INCLUDE_DIR CACHE)
  endif()
endblock()
