pkg_check_modules(rivno_simgrid QUIET IMPORTED_TARGET GLOBAL simgrid>=3.32)
if(NOT rivno_simgrid_FOUND)
  rivno_leave_out("the simulator" "SimGrid 3.32 or later was not found")
  return()
endif()
# SimGrid's interface changes between versions, and its headers do not suit every Boost.
try_compile(rivno_simgrid_works SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/simgrid_calls.cpp"
  SOURCE_FROM_CONTENT main.cpp "int main() {}" NO_CACHE CXX_STANDARD 20
  LINK_LIBRARIES PkgConfig::rivno_simgrid Boost::headers)
if(NOT rivno_simgrid_works)
  rivno_leave_out("the simulator" "it does not build with this SimGrid ${rivno_simgrid_VERSION}")
  return()
endif()
set(rivno_has_simulator ON PARENT_SCOPE)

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
  simgrid_calls.cpp
  tree_workload.cpp
  worker.cpp
  worker_buffers.cpp)
target_link_libraries(rivno-tool PRIVATE rivno_profiles rivno_workloads PkgConfig::rivno_simgrid)
