target_sources(rivno-tool PRIVATE
  buffer_cache.cpp
  cluster.cpp
  initial_partition.cpp
  input.cpp
  job_channel.cpp
  network.cpp
  platform.cpp
  profile_workload.cpp
  rank.cpp
  replay.cpp
  tree_workload.cpp
  worker.cpp
  worker_buffers.cpp)
target_link_libraries(rivno-tool PRIVATE rivno_profiles rivno_workloads PkgConfig::rivno_simgrid)
