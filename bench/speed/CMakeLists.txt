# `compare` builds the peer itself, for the machine that it runs on. This target puts it before clang-tidy.
add_library(speed_peer OBJECT EXCLUDE_FROM_ALL native/main.cpp native/importance.cpp native/filter.cpp)
target_compile_options(speed_peer PRIVATE -fopenmp)
