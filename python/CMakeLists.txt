# The Python package. The component `python` installs it, with the `rivno` command and the shared
# libraries that both need, other than MPI's and the compiler's.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)
if(NOT TARGET rivno-tool)
  message(FATAL_ERROR "The Python package includes the rivno command, which needs zlib and RIVNO_BUILD_APPS")
endif()

nanobind_add_module(rivno-python NB_SUPPRESS_WARNINGS
  src/blob_store.cpp
  src/calls.cpp
  src/child.cpp
  src/cluster.cpp
  src/held_engine.cpp
  src/map.cpp
  src/map_work.cpp
  src/pool.cpp
  src/relay.cpp
  src/worker_process.cpp
  src/workers.cpp
  src/executor_bindings.cpp
  src/module.cpp
  src/python_task.cpp
  src/runtime_bindings.cpp)
rivno_own_target(rivno-python)
# Headers take most of the time. The second group has the sources that include Python's.
set_target_properties(rivno-python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 11)

# The module is linked to no MPI, since builds of one ABI give their libraries different names.
# rivno/_mpi.py loads one first.
get_target_property(libraries rivno LINK_LIBRARIES)
list(REMOVE_ITEM libraries MPI::MPI_CXX)
target_link_libraries(rivno-python PRIVATE $<TARGET_FILE:rivno> ${libraries})
add_dependencies(rivno-python rivno rivno-tool)
target_include_directories(rivno-python PRIVATE ../framework/include ../framework/src ..)
target_include_directories(rivno-python SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(rivno-python PRIVATE ${MPI_CXX_COMPILE_DEFINITIONS})
target_link_options(rivno-python PRIVATE LINKER:--exclude-libs,ALL)

set(mpi_libraries ${MPI_CXX_LIBRARIES})
list(FILTER mpi_libraries INCLUDE REGEX "/libmpi(ch|_[a-z]+)?\\.so[.0-9]*$")
list(FILTER mpi_libraries EXCLUDE REGEX "/libmpi_cxx\\.")
if(NOT mpi_libraries)
  message(FATAL_ERROR "The Python package needs MPI as a shared library, but found only: ${MPI_CXX_LIBRARIES}")
endif()
list(GET mpi_libraries 0 mpi_library)
execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${mpi_library}" OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
cmake_path(REPLACE_FILENAME mpi_library "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT _build.py CONTENT [[
VERSION = "@PROJECT_VERSION@"
MPI_LIBRARY = "@mpi_library@"
]])

# An RPATH, unlike a RUNPATH, also holds for what the bundled libraries need.
foreach(target rivno-python rivno-tool rivno-monitor)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
set_target_properties(rivno-python PROPERTIES INSTALL_RPATH "$ORIGIN/bundled")
set_property(TARGET rivno-tool rivno-monitor APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../bundled")

set(only_on_request COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY rivno DESTINATION . ${only_on_request} PATTERN __pycache__ EXCLUDE)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/_build.py" DESTINATION rivno ${only_on_request})
install(TARGETS rivno-python DESTINATION rivno ${only_on_request})
install(TARGETS rivno-tool rivno-monitor DESTINATION rivno/bin ${only_on_request})
install(TARGETS rivno-tracer DESTINATION "rivno/${CMAKE_INSTALL_LIBDIR}/rivno" ${only_on_request})
# A wheel has no symbolic links, so each library is copied under the name by which it is needed.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR needed
       MODULES "$<TARGET_FILE:rivno-python>"
       EXECUTABLES "$<TARGET_FILE:rivno-tool>" "$<TARGET_FILE:rivno-monitor>"
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS needed)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH "${library}" file)
    file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/rivno/bundled" RENAME "${name}")
  endforeach()
  ]] ${only_on_request})
