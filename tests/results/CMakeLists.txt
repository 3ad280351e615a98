add_test(NAME results COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/results_test.py)
add_test(NAME arviz COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-arviz ${CMAKE_CURRENT_SOURCE_DIR}/arviz_test.py)
set_tests_properties(results arviz PROPERTIES ENVIRONMENT MOTE=$<TARGET_FILE:mote_cli> SKIP_RETURN_CODE 77)
