# The Debian package that cpack makes.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Rivno's maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
    "A C++20 framework that spreads uneven work over MPI ranks and their threads.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.25), g++ (>= 4:12), make")

# dpkg-shlibdeps finds what the programs load. These are what a user's build needs.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
block(PROPAGATE CPACK_DEBIAN_PACKAGE_DEPENDS)
  set(needs libboost-program-options-dev libcereal-dev libfmt-dev libhwloc-dev libtbb-dev
            pkg-config)
  if(TARGET rivno_rns)
    list(APPEND needs libgmp-dev)
  endif()
  if(MPI_CXX_LIBRARIES MATCHES "/usr/lib/[^;]*/libmpich")
    list(APPEND needs libmpich-dev mpich)
  elseif(MPI_CXX_LIBRARIES MATCHES "/usr/lib/[^;]*/openmpi/")
    list(APPEND needs libopenmpi-dev openmpi-bin)
  else()
    file(CONFIGURE OUTPUT refuse-deb.cmake @ONLY CONTENT [[
if(CPACK_GENERATOR STREQUAL "DEB")
  message(FATAL_ERROR "A .deb needs the distribution's MPICH or Open MPI; this build has @MPI_CXX_LIBRARIES@")
endif()
]])
    set(refusal "${PROJECT_BINARY_DIR}/refuse-deb.cmake")
    set(CPACK_PROJECT_CONFIG_FILE "${refusal}" PARENT_SCOPE)
  endif()
  list(JOIN needs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
endblock()

include(CPack)
