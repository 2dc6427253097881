# A user's project. check_package.sh adds pi.cpp from the README, and a program for each of three pages.
cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(rivno REQUIRED)

foreach(name pi tutorial api migrating)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE rivno::rivno)
endforeach()

if(TARGET rivno::rns)
  add_executable(residues residues.cpp)
  target_link_libraries(residues PRIVATE rivno::rns)
endif()

if(TARGET rivno::gpu)
  enable_language(CUDA)
  add_executable(squares squares.cu)
  target_link_libraries(squares PRIVATE rivno::gpu)
endif()
