# The benchmarks and their baselines. They are not installed.
foreach(name cells idle latency rows serial)
  add_executable(bench-${name} ${name}.cpp)
  rivno_own_target(bench-${name})
  target_link_libraries(bench-${name} PRIVATE rivno_apps_common rivno_workloads)
endforeach()
