add_library(rivno_run_connection OBJECT connection.cpp)
rivno_own_target(rivno_run_connection)
target_link_libraries(rivno_run_connection PUBLIC rivno_cli rivno_files fmt::fmt)

# Every rank runs under one. It is a program of its own, since the tool takes long to load where it
# has SimGrid.
add_executable(rivno-monitor monitor.cpp monitored_rank.cpp)
rivno_own_target(rivno-monitor)
target_link_libraries(rivno-monitor PRIVATE rivno_run_connection)
install(TARGETS rivno-monitor)

target_sources(rivno-tool PRIVATE command.cpp host_file.cpp host_pool.cpp launcher.cpp probes.cpp
  start.cpp state_folder.cpp streams.cpp supervisor.cpp)
target_link_libraries(rivno-tool PRIVATE rivno_run_connection Boost::program_options Threads::Threads)
add_dependencies(rivno-tool rivno-monitor)
