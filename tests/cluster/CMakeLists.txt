if(NOT MOTE_MPI)
  return()
endif()
find_package(MPI REQUIRED COMPONENTS C)

add_executable(test_ranks ranks_test.cpp)
target_link_libraries(test_ranks PRIVATE mote_api mote_inference MPI::MPI_C GTest::gmock)
target_compile_definitions(test_ranks PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_compile_options(test_ranks PRIVATE -O1)
set_target_properties(test_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME cluster_library COMMAND ${here}/launch -n 7 $<TARGET_FILE:test_ranks> --gtest_brief=1)
add_test(NAME cluster_command COMMAND python3 ${here}/cluster_test.py)
add_test(NAME cluster_cases COMMAND python3 ${here}/../cases/accept ${here}/four-ranks ${here}/cluster.cases)
# Open MPI leaves memory of its own unfreed.
set_tests_properties(cluster_library cluster_command cluster_cases PROPERTIES TIMEOUT 600
  ENVIRONMENT "MOTE=$<TARGET_FILE:mote_cli>;PYTHONPATH=${here}/../results;ASAN_OPTIONS=detect_leaks=0")
