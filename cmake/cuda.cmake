# Sets RIVNO_HAS_CUDA from RIVNO_CUDA and from what this machine has.

string(TOUPPER "${RIVNO_CUDA}" rivno_cuda_choice)
if(NOT rivno_cuda_choice MATCHES "^(AUTO|ON|OFF)$")
  message(FATAL_ERROR "RIVNO_CUDA cannot be '${RIVNO_CUDA}'; allowed: AUTO, ON, OFF")
endif()

set(RIVNO_HAS_CUDA OFF)
if(NOT rivno_cuda_choice STREQUAL "OFF")
  include(CheckLanguage)
  check_language(CUDA)
  find_package(CUDAToolkit 12 QUIET)
  if(CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
    # Machine code for the A100 and H100, and PTX from which later GPUs make their own.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
    endif()
    enable_language(CUDA)
    set(RIVNO_HAS_CUDA ON)
  elseif(rivno_cuda_choice STREQUAL "ON")
    message(FATAL_ERROR "RIVNO_CUDA is ON, but no CUDA toolkit of version 12 or later was found")
  endif()
endif()
message(STATUS "Rivno's CUDA executor: ${RIVNO_HAS_CUDA}")
