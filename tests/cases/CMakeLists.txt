
# passing.txt names the case files that ctest and scripts/gpu-check run.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS passing.txt)
file(STRINGS passing.txt files)
foreach(file ${files})
  add_test(NAME cases_${file} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/accept $<TARGET_FILE:mote_cli> ${file})
endforeach()
