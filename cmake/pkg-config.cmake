# rivno.pc, which finds its prefix from its own place. The libraries are static, so it gives all
# that they link with as public.

block()
  set(folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY "${folder}" OUTPUT_VARIABLE rivno_pc_prefix)
  cmake_path(APPEND rivno_pc_includedir [[${prefix}]] "${CMAKE_INSTALL_INCLUDEDIR}")
  cmake_path(APPEND rivno_pc_libdir [[${prefix}]] "${CMAKE_INSTALL_LIBDIR}")

  # cereal and Boost have no pkg-config files.
  get_target_property(includes cereal::cereal INTERFACE_INCLUDE_DIRECTORIES)
  list(REMOVE_ITEM includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} includes-NOTFOUND)
  list(TRANSFORM includes REPLACE "(.+)" [[-I"\1"]])
  list(JOIN includes " " rivno_pc_cflags)

  get_target_property(boost Boost::program_options LOCATION)
  cmake_path(GET boost PARENT_PATH boost_folder)
  cmake_path(GET boost STEM boost_name)
  string(REGEX REPLACE "^lib" -l libs "${boost_name}")
  if(NOT boost_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    list(PREPEND libs "-L\"${boost_folder}\"")
  endif()

  # For a program that is linked by a C or Fortran compiler.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX [[^(stdc\+\+|c\+\+|m)$]])
  list(TRANSFORM runtime PREPEND -l)
  list(APPEND libs ${runtime})
  list(JOIN libs " " rivno_pc_libs)

  configure_file(cmake/rivno.pc.in rivno.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/rivno.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endblock()
