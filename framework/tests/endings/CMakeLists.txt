rivno_test_program(endings endings.cpp)
target_link_libraries(endings PRIVATE rivno::rivno)
foreach(part early-ends delays clean-ends reports)
  rivno_test(${part} "${CMAKE_CURRENT_SOURCE_DIR}/check_endings.sh" "${MPIEXEC_EXECUTABLE}"
             $<TARGET_FILE:endings> ${part})
endforeach()

add_library(profiler SHARED profiler.cpp)
rivno_own_target(profiler)
target_link_libraries(profiler PRIVATE MPI::MPI_CXX)
rivno_test_program(own-calls own_calls.cpp)
target_link_libraries(own-calls PRIVATE rivno::rivno profiler)
rivno_test(own-calls "${CMAKE_CURRENT_SOURCE_DIR}/check_endings.sh" "${MPIEXEC_EXECUTABLE}"
           $<TARGET_FILE:own-calls> own-calls)

add_library(plugin MODULE plugin.cpp)
rivno_own_target(plugin)
target_link_libraries(plugin PRIVATE rivno::rivno)
# The loader never unloads an object that exports a unique symbol, as C++'s inline variables are.
target_link_options(plugin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin.map")
rivno_test_program(plugin-host plugin_host.cpp)
target_link_libraries(plugin-host PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
add_dependencies(plugin-host plugin)
rivno_mpi_test(plugin 2 plugin-host $<TARGET_FILE:plugin>)
