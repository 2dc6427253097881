# The inner loops of rivno-mandelbrot, rivno-integrate and rivno-uts, which the baselines share.
add_library(rivno_kernels STATIC kernel.cpp ../uts/vector_tree.cpp)
rivno_own_target(rivno_kernels)
target_include_directories(rivno_kernels PUBLIC ..)
target_link_libraries(rivno_kernels PUBLIC rivno::rivno rivno_workloads)
target_compile_options(rivno_kernels PRIVATE -ffp-contract=off)

include(CheckLibraryExists)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  check_library_exists(mvec _ZGVeN8v_sin "" RIVNO_HAS_LIBMVEC)
endif()
if(RIVNO_HAS_LIBMVEC)
  target_sources(rivno_kernels PRIVATE sse2.cpp avx2.cpp avx512.cpp)
  target_compile_definitions(rivno_kernels PRIVATE RIVNO_X86_KERNELS)
  target_link_libraries(rivno_kernels PRIVATE mvec)
  # Optimised in every build type, for the reason in vector_kernel.hpp.
  set_source_files_properties(sse2.cpp avx2.cpp avx512.cpp PROPERTIES
    COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
  set_property(SOURCE avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2)
  set_property(SOURCE avx512.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx512f -mavx512dq)
  if(RIVNO_BUILD_TESTS)
    rivno_test(kernel-symbols ${CMAKE_CURRENT_SOURCE_DIR}/../tests/check_kernel_symbols.sh
               ${CMAKE_NM} $<TARGET_FILE:rivno_kernels>)
  endif()
endif()
