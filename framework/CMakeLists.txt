rivno_library(rivno rivno
  src/addresses.cpp
  src/batch_log.cpp
  src/beacon.cpp
  src/board.cpp
  src/c/callbacks.cpp
  src/c/entries.cpp
  src/c/foreign_cells.cpp
  src/c/foreign_reduction.cpp
  src/c/foreign_work.cpp
  src/c/fortran.cpp
  src/call.cpp
  src/check/bench.cpp
  src/check/devices.cpp
  src/check/inspection.cpp
  src/check/inspector.cpp
  src/check/laws.cpp
  src/check/notebook.cpp
  src/check/recheck.cpp
  src/check/record_file.cpp
  src/check/sandbox.cpp
  src/check/survey.cpp
  src/check/watched_work.cpp
  src/checkpoint/format.cpp
  src/checkpoint/index.cpp
  src/checkpoint/journal.cpp
  src/checkpoint/keeper.cpp
  src/checkpoint/matching.cpp
  src/checkpoint/relics.cpp
  src/checkpoint/run_checkpoint.cpp
  src/checkpoint/signals.cpp
  src/checkpoint/store.cpp
  src/communicator.cpp
  src/companion.cpp
  src/core_share.cpp
  src/crew.cpp
  src/data/claim.cpp
  src/data/courier.cpp
  src/data/creation.cpp
  src/data/data_slicer.cpp
  src/data/depot.cpp
  src/data/file_opening.cpp
  src/data/file_readers.cpp
  src/data/freight.cpp
  src/data/needs.cpp
  src/data/parcel.cpp
  src/data/partition.cpp
  src/data/source.cpp
  src/data/task_order.cpp
  src/digest.cpp
  src/dispatcher.cpp
  src/engine.cpp
  src/exchange.cpp
  src/exit_guard.cpp
  src/failure.cpp
  src/first_hand.cpp
  src/flag_values.cpp
  src/flags.cpp
  src/frontier_slicer.cpp
  src/future.cpp
  src/guard.cpp
  src/job_runner.cpp
  src/large_buffer.cpp
  src/launcher.cpp
  src/mpi_session.cpp
  src/named_files.cpp
  src/outfitter.cpp
  src/pacing_board.cpp
  src/payloads.cpp
  src/placement.cpp
  src/pool.cpp
  src/posix_file.cpp
  src/profile/figures.cpp
  src/profile/job_notes.cpp
  src/profile/notes.cpp
  src/profile/observer.cpp
  src/profile/progress.cpp
  src/profile/region.cpp
  src/profile/report.cpp
  src/profile/run_detail.cpp
  src/profile/run_queue.cpp
  src/profile/shared_clock.cpp
  src/profile/stats.cpp
  src/profile/timesheet.cpp
  src/profile/trace.cpp
  src/profile/track.cpp
  src/record_json.cpp
  src/records.cpp
  src/row_stream.cpp
  src/run_record.cpp
  src/runtime.cpp
  src/size_slicer.cpp
  src/slicer.cpp
  src/staff.cpp
  src/step_slicer.cpp
  src/stint.cpp
  src/switchboard.cpp
  src/topology.cpp
  src/transport.cpp
  src/values/compare.cpp
  src/values/data_digest.cpp
  src/values/data_digester.cpp
  src/values/hash.cpp
  src/values/outline.cpp
  src/values/sample.cpp
  src/wire.cpp
  src/work.cpp
  src/worker.cpp)

target_link_libraries(rivno
  PUBLIC rivno::balancer MPI::MPI_CXX cereal::cereal Threads::Threads
  PRIVATE Boost::program_options fmt::fmt PkgConfig::rivno_hwloc TBB::tbb
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Only <rivno/random.hpp> needs it, and it is all headers.
find_path(RIVNO_RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
target_include_directories(rivno SYSTEM PUBLIC $<BUILD_INTERFACE:${RIVNO_RANDOM123_INCLUDE_DIR}>)

# Only its header is used, so a user's program does not need it.
find_path(RIVNO_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(rivno SYSTEM PRIVATE ${RIVNO_XXHASH_INCLUDE_DIR})

rivno_add_fortran("${CMAKE_CURRENT_SOURCE_DIR}/include")

if(RIVNO_BUILD_TESTS)
  add_subdirectory(tests)
endif()
