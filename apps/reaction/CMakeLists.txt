# The solver of rivno-reaction, which its tests also call.
add_library(rivno_chemistry STATIC chemistry.cpp)
rivno_own_target(rivno_chemistry)
target_compile_options(rivno_chemistry PRIVATE -ffp-contract=off)
target_link_libraries(rivno_chemistry PRIVATE rivno_cvode)
