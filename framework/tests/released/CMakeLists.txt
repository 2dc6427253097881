rivno_test_program(released released.cpp)
target_include_directories(released PRIVATE "${PROJECT_SOURCE_DIR}/gpu/include")
target_link_libraries(released PRIVATE rivno::rivno)
rivno_test(released "${CMAKE_CURRENT_SOURCE_DIR}/check_released.sh" "${MPIEXEC_EXECUTABLE}"
           $<TARGET_FILE:released>)
