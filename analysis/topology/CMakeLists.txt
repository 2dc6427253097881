# The search is a library, so that tests can call it thousands of times.
add_library(rivno_topology STATIC
  annealing.cpp connectivity.cpp demand.cpp failures.cpp graph.cpp greedy.cpp mapping.cpp
  move_evaluator.cpp neighbourhoods.cpp network_metrics.cpp rewiring.cpp standards.cpp synthesis.cpp)
rivno_own_target(rivno_topology)
target_include_directories(rivno_topology PUBLIC ..)
target_link_libraries(rivno_topology PUBLIC rivno_cli rivno_files PRIVATE fmt::fmt)

target_sources(rivno-tool PRIVATE command.cpp exports.cpp summary.cpp)
target_link_libraries(rivno-tool PRIVATE rivno_topology)
rivno_embed(rivno-tool topology.js topology_js)
