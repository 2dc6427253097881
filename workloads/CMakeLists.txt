# The benchmark problems that both the programs and the simulator run. They know nothing of Rivno.
add_library(rivno_workloads STATIC uts/branching.cpp)
rivno_own_target(rivno_workloads)
target_include_directories(rivno_workloads PUBLIC .)

add_library(rivno_profiles STATIC synthetic/profile.cpp)
rivno_own_target(rivno_profiles)
target_include_directories(rivno_profiles PUBLIC .)
