target_sources(rivno-tool PRIVATE
  buffer_cache.cpp
  cluster.cpp
  data_slicer.cpp
  initial_partition.cpp
  input.cpp
  job_channel.cpp
  network.cpp
  platform.cpp
  pool.cpp
  profile_workload.cpp
  rank.cpp
  replay.cpp
  size_slicer.cpp
  slicer.cpp
  step_slicer.cpp
  tree_workload.cpp)
target_link_libraries(rivno-tool PRIVATE rivno_profiles rivno_workloads PkgConfig::rivno_simgrid)
