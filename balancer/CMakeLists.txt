rivno_library(rivno_balancer balancer
  core/cut.cpp
  core/fold.cpp
  core/merge_table.cpp
  core/piece.cpp
  core/snapshot.cpp
  core/split_path.cpp
  core/work_stack.cpp
  partition/distribution.cpp
  partition/layout.cpp
  partition/own_block.cpp
  partition/owner_computes.cpp
  partition/presplit.cpp
  partition/shares.cpp
  policy/buffer_sizing.cpp
  policy/choice_text.cpp
  policy/device_choice.cpp
  policy/fixed_cost.cpp
  policy/gpu_owners.cpp
  policy/grain.cpp
  policy/lending.cpp
  policy/link_model.cpp
  policy/plan.cpp
  policy/prefetcher.cpp
  policy/speed.cpp
  policy/transfer_scheduler.cpp
  policy/victims.cpp
  pool/data_slicer.cpp
  pool/pool.cpp
  pool/pool_reserve.cpp
  pool/size_slicer.cpp
  pool/slicer.cpp
  pool/step_slicer.cpp
  pool/throughput_table.cpp
  protocol/admission_queue.cpp
  protocol/departure.cpp
  protocol/job_protocol.cpp
  protocol/termination.cpp
  protocol/thief.cpp)

target_compile_features(rivno_balancer PUBLIC cxx_std_20)
target_include_directories(rivno_balancer PRIVATE "${PROJECT_SOURCE_DIR}")

# For Rivno's own code, which also includes the headers that are not installed.
add_library(rivno_balancer_internals INTERFACE)
target_include_directories(rivno_balancer_internals INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(rivno_balancer_internals INTERFACE rivno::balancer)

if(RIVNO_BUILD_TESTS)
  add_subdirectory(tests)
endif()
