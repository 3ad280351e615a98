add_executable(example_robot robot.cpp)
target_link_libraries(example_robot PRIVATE mote_api mote_options)
set_target_properties(example_robot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME example_robot COMMAND example_robot ${CMAKE_CURRENT_SOURCE_DIR}/robot.mote)
