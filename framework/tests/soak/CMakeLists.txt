rivno_test_program(soak
  calls.cpp judge.cpp large_values.cpp main.cpp searches.cpp sitting.cpp trial.cpp watchdog.cpp
  ../planted_failures.cpp)
target_include_directories(soak PRIVATE ..)
target_link_libraries(soak PRIVATE rivno::rivno rivno_balancer_internals)
rivno_test(soak "${PROJECT_SOURCE_DIR}/scripts/soak" "--build=${PROJECT_BINARY_DIR}" --runs=200 --seed=0)
