rivno_test_program(isolate-tests isolate_test.cpp)
target_link_libraries(isolate-tests PRIVATE rivno_test_support OpenMP::OpenMP_CXX)
rivno_test(isolate-no-launcher $<TARGET_FILE:isolate-tests>)
rivno_mpi_test(isolate-3-plain-init 3 isolate-tests --plain-init)

rivno_test_program(killing killing.cpp)
target_link_libraries(killing PRIVATE rivno::rivno)
foreach(part crashes kills restarts)
  rivno_test(items-${part} "${CMAKE_CURRENT_SOURCE_DIR}/check_killing.sh" "${MPIEXEC_EXECUTABLE}"
             $<TARGET_FILE:killing> ${part})
endforeach()
