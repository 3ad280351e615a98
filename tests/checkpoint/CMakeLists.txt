mote_test(checkpoint mote_api mote_inference mote_io)

add_test(NAME kills COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/kills_test.py)
set_tests_properties(kills PROPERTIES
  ENVIRONMENT "MOTE=$<TARGET_FILE:mote_cli>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../results")
