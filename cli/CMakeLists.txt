find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mote_cli ${sources})
mote_export_headers(mote_cli cli)
target_link_libraries(mote_cli PRIVATE mote_api mote_options CLI11::CLI11)
set_target_properties(mote_cli PROPERTIES OUTPUT_NAME mote RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# build/mote holds the whole library, so it can be copied. The installed command shares libmote with other programs.
add_executable(mote_installed_cli $<TARGET_OBJECTS:mote_cli>)
target_link_libraries(mote_installed_cli PRIVATE mote::mote mote_options)
set_target_properties(mote_installed_cli PROPERTIES OUTPUT_NAME mote LINKER_LANGUAGE CXX)

set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS MOTE_VERSION="${PROJECT_VERSION}")
