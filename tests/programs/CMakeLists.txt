# Random programs and the plain evaluator that compiled kernels must agree with.
add_library(mote_test_programs STATIC generator.cpp evaluator.cpp)
mote_export_headers(mote_test_programs programs)
target_link_libraries(mote_test_programs PUBLIC mote_frontend mote_options)
target_compile_options(mote_test_programs PRIVATE -O1)
