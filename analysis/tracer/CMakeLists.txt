# The library that rivno trace preloads.
add_library(rivno-tracer MODULE
  call.cpp collectives.cpp communicator.cpp real_mpi.cpp recorder.cpp sends.cpp session.cpp trace_file.cpp)
rivno_own_target(rivno-tracer)
target_include_directories(rivno-tracer SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS} ${MPI_CXX_COMPILER_INCLUDE_DIRS})
target_compile_definitions(rivno-tracer PRIVATE ${MPI_CXX_COMPILE_DEFINITIONS})
target_compile_options(rivno-tracer PRIVATE
  -ftls-model=initial-exec -fno-semantic-interposition -fno-sanitize=all)
# A shared libstdc++ could take the place of a newer one that the traced program loads later. Not
# every system has the static one.
set(own_runtime -static-libstdc++ -static-libgcc)
try_compile(has_static_runtime SOURCE_FROM_CONTENT main.cpp "int main() { delete new int; }"
  NO_CACHE LINK_OPTIONS ${own_runtime})
if(has_static_runtime)
  target_link_options(rivno-tracer PRIVATE ${own_runtime})
else()
  message(STATUS "Rivno's tracer uses the shared libstdc++, because there is no static one")
endif()
target_link_options(rivno-tracer PRIVATE -fno-sanitize=all
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined)
target_link_libraries(rivno-tracer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The way from the tool to the library is the same in the build tree and wherever the prefix moves.
file(RELATIVE_PATH tracer_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/rivno")
get_target_property(tool_folder rivno-tool RUNTIME_OUTPUT_DIRECTORY)
if(NOT tool_folder)
  get_target_property(tool_folder rivno-tool BINARY_DIR)
endif()
set_target_properties(rivno-tracer PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${tool_folder}/${tracer_folder}")
install(TARGETS rivno-tracer LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/rivno")

target_sources(rivno-tool PRIVATE command.cpp)
target_compile_definitions(rivno-tool PRIVATE
  "RIVNO_TRACER_FROM_TOOL=\"${tracer_folder}/$<TARGET_FILE_NAME:rivno-tracer>\"")
add_dependencies(rivno-tool rivno-tracer)
