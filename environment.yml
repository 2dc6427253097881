# All that Rivno needs, for those who cannot install system packages. See docs/installing.md.
name: rivno
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc
  - gxx
  - gfortran
  - cmake
  - make
  - ninja
  - pkg-config
  - mpich>=5
  - tbb-devel>=2023
  - libhwloc
  - libxml2-devel # hwloc.pc names it.
  - libboost-devel
  - cereal
  - fmt
  - nlohmann_json
  - xxhash
  - gmp
  - openblas
  - libpng
  - zlib
  - sundials
  - gtest
  - gmock
  - eigen
  - python>=3.11
