# The flags, text input and child processes of the bundled programs and the analysis tool. It needs no MPI.
add_library(rivno_cli STATIC child_process.cpp command_line.cpp host_list.cpp input_file.cpp
            job_processes.cpp signal_pipe.cpp text_file.cpp)
rivno_own_target(rivno_cli)
target_include_directories(rivno_cli PUBLIC .)
target_link_libraries(rivno_cli PRIVATE rivno_files Boost::program_options fmt::fmt ZLIB::ZLIB)
