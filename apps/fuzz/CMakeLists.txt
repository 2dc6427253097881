# A project of its own, for scripts/fuzz: only the readers, built by Clang with its sanitizers.
cmake_minimum_required(VERSION 3.25)
project(rivno-fuzz LANGUAGES CXX)

find_package(Boost REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(tool field.cpp files.cpp flows/csv.cpp flows/matrix.cpp flows/matrix_layout.cpp flows/numerals.cpp
  flows/trace.cpp flows/traffic.cpp place/hosts.cpp report/record.cpp)
list(TRANSFORM tool PREPEND ${root}/analysis/)
set(runtime base/digest.cpp base/hash.cpp base/large_buffer.cpp checkpoint/format.cpp
  checkpoint/index.cpp files/fence.cpp files/paths.cpp files/slurm_conf.cpp files/topology_file.cpp)
list(TRANSFORM runtime PREPEND ${root}/framework/src/)
add_executable(fuzz-readers readers.cpp ${tool} ${root}/cli/command_line.cpp ${root}/cli/text_file.cpp
  ${root}/cli/host_list.cpp ${root}/cli/input_file.cpp
  ${root}/balancer/policy/choice_text.cpp ${root}/balancer/policy/victims.cpp ${runtime}
  ../clique/graph.cpp ../clique/graph_file.cpp ../clique/subgraph.cpp ../clique/search.cpp
  ../det/matrix.cpp ../det/matrix_file.cpp
  ../farm/jobs.cpp ../farm/log.cpp ../farm/record.cpp ../matrix/header.cpp ../matrix/reader.cpp)
target_include_directories(fuzz-readers PRIVATE .. ${root} ${root}/analysis ${root}/cli
  ${root}/balancer/include ${root}/framework/include ${root}/framework/src)
target_link_libraries(fuzz-readers
  PRIVATE gmpxx gmp Boost::program_options fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_features(fuzz-readers PRIVATE cxx_std_20)
target_compile_definitions(fuzz-readers PRIVATE _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz-readers PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(fuzz-readers PRIVATE ${sanitizers})
