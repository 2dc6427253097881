add_subdirectory(clique)
add_subdirectory(heat)
add_subdirectory(kernels)
add_subdirectory(matrix)

add_library(rivno_apps_common STATIC common/file_stamp.cpp common/program.cpp)
rivno_own_target(rivno_apps_common)
target_include_directories(rivno_apps_common PUBLIC common .)
target_link_libraries(rivno_apps_common
  PUBLIC rivno::rivno rivno_cli
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
# A fused multiply-add rounds differently, and results must not depend on the processor.
target_compile_options(rivno_apps_common PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off>")

# bin/rivno-NAME from NAME/main.cpp. With GPU, nvcc compiles that file where there is CUDA.
function(rivno_app name)
  cmake_parse_arguments(PARSE_ARGV 1 app GPU "" "SOURCES;LIBRARIES")
  add_executable(rivno-${name} ${name}/main.cpp ${app_SOURCES})
  rivno_own_target(rivno-${name})
  target_link_libraries(rivno-${name} PRIVATE rivno_apps_common ${app_LIBRARIES})
  if(app_GPU AND RIVNO_HAS_CUDA)
    set_source_files_properties(${name}/main.cpp PROPERTIES LANGUAGE CUDA)
    target_link_libraries(rivno-${name} PRIVATE rivno::gpu)
  endif()
  install(TARGETS rivno-${name})
  set_property(GLOBAL APPEND PROPERTY rivno_programs rivno-${name})
endfunction()

rivno_app(clique LIBRARIES rivno_clique)
rivno_app(farm SOURCES farm/cancel.cpp farm/daemon_warnings.cpp farm/held_records.cpp
          farm/helper_process.cpp farm/jobs.cpp farm/log.cpp farm/record.cpp
          farm/shell.cpp farm/slots.cpp farm/spawn.cpp farm/supervisor.cpp
          LIBRARIES rivno_files Boost::headers fmt::fmt nlohmann_json::nlohmann_json)
rivno_app(fins)
rivno_app(integrate GPU LIBRARIES rivno_kernels)
rivno_app(queens GPU)
rivno_app(spmv LIBRARIES fmt::fmt rivno_matrix)
rivno_app(sweep)
rivno_app(synthetic LIBRARIES rivno_profiles)
rivno_app(transport GPU)
rivno_app(uts GPU LIBRARIES rivno_kernels)
rivno_app(words SOURCES words/counts.cpp LIBRARIES fmt::fmt)

if(PNG_FOUND)
  rivno_app(heat SOURCES common/png_file.cpp LIBRARIES PNG::PNG rivno_plate)
  rivno_app(mandelbrot GPU SOURCES common/png_file.cpp LIBRARIES PNG::PNG rivno_kernels)
endif()
if(rivno_openblas_FOUND)
  rivno_app(matmul LIBRARIES PkgConfig::rivno_openblas)
  if(RIVNO_HAS_CUDA AND TARGET CUDA::cublas)
    target_link_libraries(rivno-matmul PRIVATE rivno::gpu CUDA::cublas)
    target_compile_definitions(rivno-matmul PRIVATE RIVNO_HAS_CUBLAS)
    set_target_properties(rivno-matmul PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endif()
if(OpenMP_FOUND AND TARGET rivno_cvode)
  add_subdirectory(reaction)
  rivno_app(reaction LIBRARIES OpenMP::OpenMP_CXX rivno_chemistry)
  set_target_properties(rivno-reaction PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
if(TARGET rivno_rns)
  add_subdirectory(det)
  rivno_app(bigdot LIBRARIES rivno::rns $<TARGET_NAME_IF_EXISTS:rivno_rns_gpu>)
  rivno_app(det GPU LIBRARIES rivno_det)
endif()

if(RIVNO_BUILD_TESTS AND rivno_has_all_programs)
  add_subdirectory(tests)
endif()
