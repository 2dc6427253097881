rivno_test_program(framework-tests
  addresses_test.cpp checks/values_test.cpp
  core_share_test.cpp data_digest_test.cpp flags_test.cpp geometry_test.cpp must_not_compile.cpp
  progress_test.cpp requirements_test.cpp topology_file_test.cpp track_test.cpp values_test.cpp)
target_include_directories(framework-tests PRIVATE ../src "${PROJECT_SOURCE_DIR}")
target_link_libraries(framework-tests PRIVATE rivno::rivno GTest::gmock_main Eigen3::Eigen)
rivno_test(framework $<TARGET_FILE:framework-tests>)

add_library(rivno_test_support STATIC support.cpp)
rivno_own_target(rivno_test_support)
target_include_directories(rivno_test_support PUBLIC .)
target_link_libraries(rivno_test_support PUBLIC rivno::rivno GTest::gmock)

rivno_test_program(mpi-tests
  account_test.cpp batch_failure_test.cpp batch_test.cpp data_test.cpp different_data_test.cpp
  failure_test.cpp fields_test.cpp for_each_test.cpp growth_test.cpp hybrid_test.cpp
  load_failure_test.cpp map_test.cpp
  planted_failures.cpp polymorphic_test.cpp repeat_test.cpp report_test.cpp run_test.cpp
  search_test.cpp shared_arrays_test.cpp short_run_test.cpp tally_test.cpp threading_test.cpp
  topology_test.cpp transform_test.cpp transport_test.cpp workspace_test.cpp)
target_include_directories(mpi-tests PRIVATE ../src "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/gpu/include")
target_link_libraries(mpi-tests
  PRIVATE rivno_test_support nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX TBB::tbb)
set(filter "")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  # It cannot see how TBB and OpenMP hand work over, and it slows the deep search to minutes.
  set(filter "--gtest_filter=-Search.Goes200000LevelsDeep:*Tbb*:*OpenMp*")
endif()
rivno_test(mpi-no-launcher $<TARGET_FILE:mpi-tests> ${filter})
foreach(ranks 1 2 3 8)
  rivno_mpi_test(mpi-${ranks} ${ranks} mpi-tests ${filter})
endforeach()
rivno_mpi_test(mpi-3-plain-init 3 mpi-tests --plain-init ${filter})
# MPICH then presents this machine as two hosts.
rivno_mpi_test(mpi-4-two-hosts 4 mpi-tests --gtest_filter=Run.*:SharedArrays.*:Trace.*:Transport.*)
set_property(TEST mpi-4-two-hosts APPEND PROPERTY ENVIRONMENT MPIR_CVAR_NUM_CLIQUES=2)

rivno_test_program(eigen-tests eigen_test.cpp)
target_link_libraries(eigen-tests PRIVATE rivno_test_support Eigen3::Eigen)
# GCC 12 warns where a new, unset vector is moved just before it is loaded, and where an array of
# matrices would be freed after an exception.
target_compile_options(eigen-tests PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-use-after-free>")
rivno_mpi_test(eigen 3 eigen-tests)

rivno_test_program(own-mpi own_mpi.cpp)
target_link_libraries(own-mpi PRIVATE rivno::rivno)
rivno_test(own-mpi "${CMAKE_CURRENT_SOURCE_DIR}/check_own_mpi.sh" ${MPIEXEC_EXECUTABLE}
           ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:own-mpi>)

rivno_test_program(lifetime lifetime.cpp)
target_link_libraries(lifetime PRIVATE rivno::rivno TBB::tbb)
foreach(case early-return return-with-data finalize-first finalize-in-flight finalize-in-background
             large-stacks)
  rivno_mpi_test(lifetime-${case} 3 lifetime ${case})
  # A message that was never received draws a warning from MPI.
  set_tests_properties(lifetime-${case} PROPERTIES FAIL_REGULAR_EXPRESSION "WARN")
endforeach()

rivno_test_program(leaving leaving.cpp)
target_link_libraries(leaving PRIVATE rivno::rivno)
rivno_test(leaving "${CMAKE_CURRENT_SOURCE_DIR}/check_leaving.sh" ${MPIEXEC_EXECUTABLE}
           ${MPIEXEC_NUMPROC_FLAG} 3 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:leaving>)

rivno_test_program(exiting exiting.cpp)
target_link_libraries(exiting PRIVATE rivno::rivno)
rivno_test(exiting "${CMAKE_CURRENT_SOURCE_DIR}/check_exiting.sh" "${MPIEXEC_EXECUTABLE}"
           $<TARGET_FILE:exiting>)

option(RIVNO_LARGE_TESTS "Test messages of over 2 GiB, which takes 10 GB of memory" OFF)
if(RIVNO_LARGE_TESTS)
  rivno_test_program(large-tests large_test.cpp)
  target_compile_options(large-tests PRIVATE -O2)
  target_include_directories(large-tests PRIVATE ../src "${PROJECT_SOURCE_DIR}")
  target_link_libraries(large-tests PRIVATE rivno_test_support)
  rivno_mpi_test(large 2 large-tests)
endif()

add_subdirectory(endings)
add_subdirectory(items)
add_subdirectory(soak)
add_subdirectory(long_runs)
add_subdirectory(checks)
add_subdirectory(released)

add_test(NAME compile-errors COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_errors.sh"
          "${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cpp" "${CMAKE_CXX_COMPILER}" -std=c++20
          "-I$<JOIN:$<TARGET_PROPERTY:framework-tests,INCLUDE_DIRECTORIES>,;-I>")

set(same_tools -G "${CMAKE_GENERATOR}"
               "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
if(RIVNO_HAS_CUDA)
  list(APPEND same_tools "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}")
endif()
rivno_test(package "${CMAKE_CURRENT_SOURCE_DIR}/check_package.sh" "${PROJECT_SOURCE_DIR}"
           "${PROJECT_BINARY_DIR}" "${MPIEXEC_EXECUTABLE}" ${same_tools})
add_subdirectory(foreign)
rivno_test(starter "${PROJECT_SOURCE_DIR}/scripts/check-installs" "--build=${PROJECT_BINARY_DIR}"
           moved pkg-config)
