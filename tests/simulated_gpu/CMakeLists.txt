# The command with a simulated GPU. device.cpp comes before the library, so the linker takes none of CUDA's code.
if(MOTE_CUDA)
  add_executable(mote_simulated_gpu device.cpp $<TARGET_OBJECTS:mote_cli>)
  target_link_libraries(mote_simulated_gpu PRIVATE mote_api mote_kernels)
  add_test(NAME simulated_gpu COMMAND python3 ${PROJECT_SOURCE_DIR}/tests/cases/accept
           $<TARGET_FILE:mote_simulated_gpu> ${CMAKE_CURRENT_SOURCE_DIR}/methods.cases --device cuda)
endif()
