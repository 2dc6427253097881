# A target's CUDA sources inherit C++20 from Rivno, but CMake before 3.25.2 does not know nvcc's flag
# for it. Cached, so that the folders of a project that uses Rivno know it too.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
endif()
