# The search is a library, so that tests can call it thousands of times.
add_library(rivno_topology STATIC
  annealing.cpp balls.cpp connectivity.cpp demand.cpp failures.cpp graph.cpp greedy.cpp mapping.cpp
  rewiring.cpp scales.cpp standards.cpp survey.cpp synthesis.cpp)
rivno_own_target(rivno_topology)
set_target_properties(rivno_topology PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(rivno_topology PUBLIC ..)
target_link_libraries(rivno_topology PUBLIC rivno_cli rivno_files PRIVATE fmt::fmt)

target_sources(rivno-tool PRIVATE command.cpp exports.cpp findings.cpp)
target_link_libraries(rivno-tool PRIVATE rivno_topology)
rivno_embed(rivno-tool topology.js topology_js)
