
add_test(NAME cli COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py)
set_tests_properties(cli PROPERTIES ENVIRONMENT MOTE=$<TARGET_FILE:mote_cli>)

# ASan reserves more addresses than this test allows.
add_test(NAME limits COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/limits_test.py)
set_tests_properties(limits PROPERTIES DISABLED "${MOTE_SANITIZE}"
  ENVIRONMENT "MOTE=$<TARGET_FILE:mote_cli>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../results")
