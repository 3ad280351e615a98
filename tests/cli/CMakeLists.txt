
add_test(NAME cli COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py)
set_tests_properties(cli PROPERTIES ENVIRONMENT MOTE=$<TARGET_FILE:mote_cli>)
