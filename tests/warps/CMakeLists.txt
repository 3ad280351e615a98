# This program compiles the population's sources in its own way, so it must not link the library's copy of them.
mote_test(warps mote_options)
target_include_directories(test_warps PRIVATE ${PROJECT_BINARY_DIR}/layers/kernels)
target_include_directories(test_warps SYSTEM PRIVATE ${MOTE_THRUST_INCLUDE_DIR})
target_compile_definitions(test_warps PRIVATE MOTE_SIMULATED_WARPS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(test_warps PRIVATE -fopenmp-simd)
