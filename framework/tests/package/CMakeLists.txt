# A user's project. check_package.sh adds the README's example to it as pi.cpp.
cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(rivno REQUIRED)

add_executable(pi pi.cpp)
target_link_libraries(pi PRIVATE rivno::rivno)

if(TARGET rivno::gpu)
  enable_language(CUDA)
  add_executable(squares squares.cu)
  target_link_libraries(squares PRIVATE rivno::gpu)
endif()
