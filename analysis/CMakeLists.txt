include(../cmake/embed.cmake)

# bin/rivno. The library has that name as a target. Each folder adds its own sources.
add_executable(rivno-tool main.cpp field.cpp files.cpp)
rivno_own_target(rivno-tool)
set_target_properties(rivno-tool PROPERTIES OUTPUT_NAME rivno)
target_include_directories(rivno-tool PRIVATE .)
target_link_libraries(rivno-tool PRIVATE rivno_cli rivno_files fmt::fmt nlohmann_json::nlohmann_json)
install(TARGETS rivno-tool)

option(RIVNO_SIMGRID "Build rivno simulate where SimGrid is found" ON)
set(rivno_has_simulator OFF)
if(RIVNO_SIMGRID)
  add_subdirectory(simulator)
endif()

add_subdirectory(flows)
add_subdirectory(page)
add_subdirectory(place)
add_subdirectory(report)
add_subdirectory(run)
add_subdirectory(simulate)
add_subdirectory(topology)
add_subdirectory(tracer)

if(RIVNO_BUILD_TESTS)
  add_subdirectory(tests)
endif()
