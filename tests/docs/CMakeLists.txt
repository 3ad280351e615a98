add_test(NAME docs COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py)
set_tests_properties(docs PROPERTIES ENVIRONMENT MOTE=$<TARGET_FILE:mote_cli>)
