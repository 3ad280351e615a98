mote_test(numerics mote_kernels)
target_compile_definitions(test_numerics PRIVATE MOTE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
