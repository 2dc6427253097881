# A user's project with no C++ in it. check_examples.sh adds the manual's programs.
cmake_minimum_required(VERSION 3.25)
project(user C Fortran)
find_package(rivno REQUIRED COMPONENTS fortran)

add_executable(example-c example.c)
target_link_libraries(example-c PRIVATE rivno::rivno)

foreach(name example module_test fields_test)
  add_executable(${name}-fortran ${name}.f90)
  target_link_libraries(${name}-fortran PRIVATE rivno::fortran)
endforeach()
