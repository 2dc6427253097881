# These need no MPI, and the `rivno` tool uses them too.
add_library(rivno_files STATIC
  src/files/fence.cpp src/files/paths.cpp src/files/slurm_conf.cpp src/files/topology_file.cpp)
rivno_own_target(rivno_files)
set_target_properties(rivno_files PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(rivno_files PUBLIC src)
target_link_libraries(rivno_files PUBLIC rivno_balancer_internals PRIVATE nlohmann_json::nlohmann_json)

rivno_library(rivno rivno
  src/arrays/host_array.cpp
  src/arrays/needs.cpp
  src/arrays/partition.cpp
  src/arrays/source.cpp
  src/base/affinity.cpp
  src/base/background_thread.cpp
  src/base/cpu_time.cpp
  src/base/flush.cpp
  src/base/fork_copy.cpp
  src/base/hash.cpp
  src/base/large_buffer.cpp
  src/base/loaded_objects.cpp
  src/base/posix_file.cpp
  src/base/shared_memory.cpp
  src/base/signals.cpp
  src/c/entries.cpp
  src/c/foreign_cells.cpp
  src/c/foreign_reduction.cpp
  src/c/fortran.cpp
  src/check/checker.cpp
  src/check/devices.cpp
  src/check/harness.cpp
  src/check/laws.cpp
  src/check/logged_work.cpp
  src/check/recheck.cpp
  src/check/record_file.cpp
  src/check/result_log.cpp
  src/check/run_check.cpp
  src/check/sampling.cpp
  src/check/sandbox.cpp
  src/checkpoint/checkpointer.cpp
  src/checkpoint/format.cpp
  src/checkpoint/index.cpp
  src/checkpoint/journal.cpp
  src/checkpoint/matching.cpp
  src/checkpoint/root_values.cpp
  src/checkpoint/run_checkpoint.cpp
  src/checkpoint/store.cpp
  src/config/core_share.cpp
  src/config/flags.cpp
  src/config/named_files.cpp
  src/config/placement.cpp
  src/data/buffer_cache.cpp
  src/data/data_transport.cpp
  src/data/job_transfers.cpp
  src/data/piece_data.cpp
  src/data/task_order.cpp
  src/items/attempt.cpp
  src/items/death_records.cpp
  src/items/deaths.cpp
  src/items/fork_server.cpp
  src/items/item_executor.cpp
  src/items/item_guard.cpp
  src/items/item_process.cpp
  src/items/server_loop.cpp
  src/mpi/abort.cpp
  src/mpi/communicator.cpp
  src/mpi/end_watch.cpp
  src/mpi/exit_guard.cpp
  src/mpi/failure.cpp
  src/mpi/finalize_hang.cpp
  src/mpi/launcher.cpp
  src/mpi/library.cpp
  src/mpi/monitor_link.cpp
  src/mpi/payloads.cpp
  src/mpi/program_calls.cpp
  src/mpi/session.cpp
  src/mpi/transport.cpp
  src/mpi/uncaught.cpp
  src/mpi/wrappers.cpp
  src/profile/figures.cpp
  src/profile/job_profiler.cpp
  src/profile/profiler.cpp
  src/profile/progress.cpp
  src/profile/record_json.cpp
  src/profile/report.cpp
  src/profile/run_detail.cpp
  src/profile/shared_clock.cpp
  src/profile/stats.cpp
  src/profile/trace.cpp
  src/profile/track.cpp
  src/runtime/array_creation.cpp
  src/runtime/batch_log.cpp
  src/runtime/call.cpp
  src/runtime/call_queue.cpp
  src/runtime/delays.cpp
  src/runtime/device_selector.cpp
  src/runtime/engine.cpp
  src/runtime/file_opening.cpp
  src/runtime/future.cpp
  src/runtime/heartbeat.cpp
  src/runtime/records.cpp
  src/runtime/runtime.cpp
  src/runtime/signal_watch.cpp
  src/runtime/watchdog.cpp
  src/scheduler/crash_report.cpp
  src/scheduler/frontier_runner.cpp
  src/scheduler/initial_partition.cpp
  src/scheduler/job.cpp
  src/scheduler/job_channel.cpp
  src/scheduler/job_record.cpp
  src/scheduler/nested_threads.cpp
  src/scheduler/progress_engine.cpp
  src/scheduler/ready_queue.cpp
  src/scheduler/running_piece.cpp
  src/scheduler/scheduler.cpp
  src/scheduler/size_runner.cpp
  src/scheduler/slice_runner.cpp
  src/scheduler/step_runner.cpp
  src/scheduler/thread_team.cpp
  src/scheduler/time_counters.cpp
  src/scheduler/wire.cpp
  src/scheduler/worker.cpp
  src/scheduler/worker_job.cpp
  src/scheduler/worker_results.cpp
  src/values/compare.cpp
  src/values/data_digest.cpp
  src/values/data_digester.cpp
  src/values/sample.cpp
  src/values/value_tree.cpp
  src/work/addresses.cpp
  src/work/atomic_shared_state.cpp
  src/work/cell_work.cpp
  src/work/field_layout.cpp
  src/work/guard.cpp
  src/work/row_stream.cpp
  src/work/work.cpp
  src/work/work_serializer.cpp
  src/work/workspace_store.cpp)

target_sources(rivno PRIVATE $<TARGET_OBJECTS:rivno_files>)
target_include_directories(rivno PRIVATE src "${PROJECT_SOURCE_DIR}")
target_link_libraries(rivno
  PUBLIC rivno::balancer MPI::MPI_CXX cereal::cereal Threads::Threads
  PRIVATE Boost::program_options fmt::fmt PkgConfig::rivno_hwloc TBB::tbb ${CMAKE_DL_LIBS} rt
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The wrappers find MPI's own functions through the dynamic loader.
if(NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXSourceRuns)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX ${CMAKE_DL_LIBS})
  check_cxx_source_runs([[
    #include <dlfcn.h>
    #include <mpi.h>
    int main() { int is = 0; return MPI_Initialized(&is) + !dlsym(RTLD_NEXT, "PMPI_Barrier"); }
    ]] RIVNO_MPI_IS_SHARED)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()
set_source_files_properties(src/mpi/wrappers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS $<$<BOOL:${RIVNO_MPI_IS_SHARED}>:RIVNO_MPI_IS_SHARED>)

# Only its header is used, so a user's program does not need it.
find_path(RIVNO_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(rivno SYSTEM PRIVATE ${RIVNO_XXHASH_INCLUDE_DIR})

rivno_add_fortran("${CMAKE_CURRENT_SOURCE_DIR}/include")

if(RIVNO_BUILD_TESTS)
  add_subdirectory(tests)
endif()
