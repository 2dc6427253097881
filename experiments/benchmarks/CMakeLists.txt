# The benchmarks and their baselines. They are not installed.
foreach(name bound cells digest ending growth idle isolate latency memory restart rows saving solver steps)
  add_executable(bench-${name} ${name}.cpp)
  rivno_own_target(bench-${name})
  target_link_libraries(bench-${name} PRIVATE rivno_apps_common rivno_workloads)
endforeach()
target_link_libraries(bench-steps PRIVATE OpenMP::OpenMP_CXX)

add_executable(bench-small-trees small_trees.cpp)
rivno_own_target(bench-small-trees)
target_link_libraries(bench-small-trees PRIVATE rivno_apps_common)

add_executable(bench-link link.cpp)
rivno_own_target(bench-link)
target_link_libraries(bench-link PRIVATE rivno_apps_common rivno_profiles)

add_executable(bench-blas blas.cpp)
rivno_own_target(bench-blas)
target_link_libraries(bench-blas PRIVATE rivno_apps_common PkgConfig::rivno_openblas)

add_executable(bench-clique clique.cpp)
rivno_own_target(bench-clique)
target_link_libraries(bench-clique PRIVATE rivno_clique fmt::fmt)

add_executable(bench-topology topology.cpp)
rivno_own_target(bench-topology)
target_link_libraries(bench-topology PRIVATE rivno_topology fmt::fmt)

add_executable(bench-empty empty.cpp)
rivno_own_target(bench-empty)
target_link_libraries(bench-empty PRIVATE MPI::MPI_CXX)

add_executable(bench-tracer tracer.cpp)
rivno_own_target(bench-tracer)
target_link_libraries(bench-tracer PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_executable(bench-heat heat.cpp)
rivno_own_target(bench-heat)
target_link_libraries(bench-heat PRIVATE rivno_cli rivno_plate fmt::fmt MPI::MPI_CXX)

if(RIVNO_HAS_CUDA)
  add_executable(bench-gpu gpu.cu)
  rivno_own_target(bench-gpu)
  target_link_libraries(bench-gpu PRIVATE rivno_apps_common rivno_kernels rivno::gpu)

  add_executable(bench-gpu-steps gpu_steps.cu)
  rivno_own_target(bench-gpu-steps)
  target_link_libraries(bench-gpu-steps PRIVATE rivno_apps_common rivno::gpu)
endif()

add_executable(bench-baseline baselines/main.cpp baselines/methods.cpp baselines/problems.cpp)
rivno_own_target(bench-baseline)
target_compile_options(bench-baseline PRIVATE -ffp-contract=off)
target_link_libraries(bench-baseline PRIVATE rivno_cli rivno_kernels fmt::fmt TBB::tbb)

add_subdirectory(flame)
if(TARGET rivno_rns)
  add_subdirectory(residues)
endif()
