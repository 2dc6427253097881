# The graphs and the kernel of rivno-clique, which bench-clique shares. They need no MPI.
add_library(rivno_clique STATIC graph.cpp graph_file.cpp subgraph.cpp search.cpp)
rivno_own_target(rivno_clique)
target_link_libraries(rivno_clique PUBLIC rivno_matrix PRIVATE fmt::fmt)
