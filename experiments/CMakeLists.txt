add_subdirectory(benchmarks)

if(RIVNO_BUILD_TESTS)
  find_package(Python3 3.11 COMPONENTS Interpreter)
  if(Python3_FOUND)
    rivno_test(comparison ${Python3_EXECUTABLE} -B -m unittest discover -s tests -t .)
    set_tests_properties(comparison PROPERTIES
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:$<TARGET_FILE_DIR:bench-baseline>")
  endif()
endif()
