rivno_test_program(apps-tests answers_test.cpp checkpoints_test.cpp checks_test.cpp data_programs_test.cpp
                   kernels_test.cpp reaction_test.cpp usage_test.cpp)
target_compile_definitions(apps-tests PRIVATE
  "RIVNO_BIN=\"$<TARGET_FILE_DIR:rivno-uts>\"" "RIVNO_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")
target_link_libraries(apps-tests
  PRIVATE rivno_apps_common rivno_chemistry rivno_kernels GTest::gmock_main
          nlohmann_json::nlohmann_json PNG::PNG)
if(TARGET rivno_det)
  target_sources(apps-tests PRIVATE determinant_test.cpp)
  target_link_libraries(apps-tests PRIVATE rivno_det)
endif()
rivno_test(apps $<TARGET_FILE:apps-tests>)

rivno_test_program(input-tests clique_test.cpp input_test.cpp)
target_link_libraries(input-tests PRIVATE rivno_clique GTest::gmock_main)
rivno_test(input $<TARGET_FILE:input-tests>)

rivno_test_program(farm-tests farm_cancel_test.cpp farm_test.cpp ../farm/cancel.cpp)
target_include_directories(farm-tests PRIVATE ..)
target_compile_definitions(farm-tests PRIVATE
  "RIVNO_BIN=\"$<TARGET_FILE_DIR:rivno-farm>\"" "RIVNO_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\""
  "RIVNO_FARM_LOG=\"${CMAKE_CURRENT_SOURCE_DIR}/farm_v1.log\"")
target_link_libraries(farm-tests PRIVATE rivno_cli GTest::gmock_main nlohmann_json::nlohmann_json)
rivno_test(farm $<TARGET_FILE:farm-tests>)

rivno_test_program(restartable restartable.cpp)
target_link_libraries(restartable PRIVATE rivno::rivno)
rivno_test(run ${CMAKE_CURRENT_SOURCE_DIR}/check_run.sh $<TARGET_FILE_DIR:rivno-tool>
           $<TARGET_FILE:restartable> ${MPIEXEC_EXECUTABLE})

# For scripts/test-cluster.
rivno_test_program(cluster-probe cluster/probe.cpp)
target_include_directories(cluster-probe PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/framework/src")
target_link_libraries(cluster-probe PRIVATE rivno::rivno OpenMP::OpenMP_CXX PkgConfig::rivno_openblas)
get_property(programs GLOBAL PROPERTY rivno_programs)
add_custom_target(cluster-programs DEPENDS cluster-probe restartable resumable rivno-tool ${programs})
