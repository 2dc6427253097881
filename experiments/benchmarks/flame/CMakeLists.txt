# bench-flame. Cantera's folder has its own fmt, Eigen and SUNDIALS, so only methane.cpp sees it.
set(RIVNO_CANTERA "" CACHE PATH "The folder that holds Cantera's include and lib, for bench-flame")
find_path(include_folder cantera/oneD/DomainFactory.h NO_CACHE
          HINTS "${RIVNO_CANTERA}" PATHS "${PROJECT_SOURCE_DIR}/build-deps/cantera" PATH_SUFFIXES include)
if(include_folder)
  file(STRINGS "${include_folder}/cantera/base/config.h" wanted_version REGEX "CANTERA_VERSION \"3\\.2\\.")
  rivno_find_beside_headers(cantera_library cantera "${include_folder}")
endif()
if(NOT wanted_version OR NOT cantera_library)
  rivno_leave_out("bench-flame" "Cantera 3.2 was not found")
  unset(RIVNO_CANTERA_INCLUDE_DIR CACHE)
  return()
endif()

# For scripts/tidy.
set(RIVNO_CANTERA_INCLUDE_DIR "${include_folder}" CACHE INTERNAL "")

add_library(bench_methane STATIC methane.cpp)
rivno_own_target(bench_methane)
target_include_directories(bench_methane SYSTEM PRIVATE "${include_folder}")
# Cantera's folder may hold a newer C++ library than the compiler's, which the program must then
# load. It hides the system's copies on purpose, so these are flags, of which CMake does not warn.
cmake_path(GET cantera_library PARENT_PATH library_folder)
target_link_options(bench_methane INTERFACE LINKER:--allow-shlib-undefined "LINKER:-rpath,${library_folder}")
rivno_find_beside_headers(its_fmt fmt "${include_folder}")
foreach(library IN ITEMS "${cantera_library}" "${its_fmt}")
  if(library)
    target_link_libraries(bench_methane PRIVATE "-Wl,\"${library}\"")
  endif()
endforeach()

add_executable(bench-flame main.cpp)
rivno_own_target(bench-flame)
target_link_libraries(bench-flame PRIVATE rivno_apps_common bench_methane OpenMP::OpenMP_CXX)

if(RIVNO_BUILD_TESTS)
  # It fails if any digit differs from the serial loop's.
  rivno_mpi_test(flame 2 bench-flame --threads=2 --cells=201 --rounds=2)
  set_property(TEST flame APPEND PROPERTY ENVIRONMENT OPENBLAS_NUM_THREADS=1)
endif()
