# What all of Rivno's own targets have in common.

function(rivno_own_target target)
  set(warnings -Wall -Wextra -Wshadow -Wpedantic $<$<BOOL:${RIVNO_WERROR}>:-Werror>)
  # Clang warns of a deprecated call inside libstdc++ 12's own stable_sort.
  list(APPEND warnings $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  # GCC takes any reference that a function returns for one into a temporary argument.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    list(APPEND warnings -Wno-dangling-reference)
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${RIVNO_WERROR}>>:--Werror=all-warnings>")
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
endfunction()

# A static library, known to users as rivno::NAME, with its public headers in ./include.
function(rivno_library target name)
  add_library(${target} STATIC ${ARGN})
  add_library(rivno::${name} ALIAS ${target})
  rivno_own_target(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

function(rivno_leave_out part reason)
  message(NOTICE "Rivno leaves out ${part}, because ${reason}.")
endfunction()

# Finds a library only in the installation that those headers belong to.
function(rivno_find_beside_headers result name include_folder)
  unset(library)
  cmake_path(SET prefix NORMALIZE "${include_folder}/..")
  find_library(library ${name} PATHS "${prefix}" NO_DEFAULT_PATH NO_CACHE
               PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  set(${result} "${library}" PARENT_SCOPE)
endfunction()

function(rivno_test_program target)
  add_executable(${target} ${ARGN})
  rivno_own_target(${target})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  # Test code gains little from optimisation, and takes three times as long to compile with it.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
endfunction()

file(STRINGS "${PROJECT_SOURCE_DIR}/scripts/open-mpi.env" RIVNO_TEST_ENVIRONMENT REGEX "^[A-Z]")

function(rivno_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${RIVNO_TEST_ENVIRONMENT}")
endfunction()

function(rivno_mpi_test name ranks target)
  rivno_test(${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
             $<TARGET_FILE:${target}> ${ARGN})
endfunction()
