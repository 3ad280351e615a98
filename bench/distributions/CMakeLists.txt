# The peers get the options that the speed suite's peer gets, under which the C library's math is vectorised.
add_library(distribution_peers OBJECT peers.cpp)
target_compile_options(distribution_peers PRIVATE -O3 -march=native -mprefer-vector-width=512 -ffast-math)
target_link_libraries(bench_distributions PRIVATE distribution_peers)
