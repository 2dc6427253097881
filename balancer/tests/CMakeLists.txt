rivno_test_program(balancer-tests
  grain_test.cpp layout_test.cpp own_block_test.cpp pool_test.cpp prefetcher_test.cpp protocol_test.cpp scheduler.cpp
  short_run_test.cpp stages_test.cpp transfers_test.cpp victims_test.cpp)
set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(balancer-tests PRIVATE rivno_balancer_internals GTest::gmock_main)
rivno_test(balancer $<TARGET_FILE:balancer-tests>)
