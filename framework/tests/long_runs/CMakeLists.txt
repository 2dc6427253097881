rivno_test_program(long-run-tests
  bound_test.cpp extending_test.cpp improve_test.cpp keeping_test.cpp misuse_test.cpp mixing_test.cpp
  refusal_test.cpp resume_test.cpp stop_test.cpp)
target_include_directories(long-run-tests PRIVATE ../../src "${PROJECT_SOURCE_DIR}")
target_link_libraries(long-run-tests PRIVATE rivno_test_support)
foreach(ranks 1 2 3)
  rivno_mpi_test(long-runs-${ranks} ${ranks} long-run-tests)
endforeach()
rivno_mpi_test(long-runs-8-plain-init 8 long-run-tests --plain-init)

rivno_test_program(resumable no_locks.cpp resumable.cpp)
target_link_libraries(resumable PRIVATE rivno::rivno)
rivno_test(signals "${CMAKE_CURRENT_SOURCE_DIR}/check_signals.sh" "${MPIEXEC_EXECUTABLE}"
           $<TARGET_FILE:resumable> "${CMAKE_CURRENT_SOURCE_DIR}/version-1.checkpoint")
