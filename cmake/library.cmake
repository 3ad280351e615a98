# mote::mote, the shared library. It exports what include/mote/ declares and nothing else, so a program may link an
# LLVM or a CUDA runtime of its own beside the ones inside.

# Patterns of mangled names. The layers' namespaces are in lower case, so a capital after `mote` starts a class.
set(exports)
foreach(prefix _ZN _ZNK _ZTIN _ZTSN _ZTVN)
  string(APPEND exports "  ${prefix}4mote[0-9][A-Z]*;\n  ${prefix}4mote[0-9][0-9][A-Z]*;\n")
endforeach()
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/mote/*.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX REPLACE "\\[\\[[a-z]+\\]\\] " "" text "${text}")
  string(REGEX MATCHALL "\n[A-Za-z][^(\n;]* [a-z_0-9]+\\(" functions "${text}")
  foreach(function ${functions})
    string(REGEX REPLACE ".* (.+)\\(" "\\1" name ${function})
    string(LENGTH ${name} length)
    string(APPEND exports "  _ZN4mote${length}${name}[BE]*;\n")
  endforeach()
endforeach()
set(version_script ${PROJECT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "{\nglobal:\n${exports}local:\n  *;\n};\n")

add_library(mote_shared SHARED $<TARGET_OBJECTS:mote_api> $<TARGET_OBJECTS:mote_io> $<TARGET_OBJECTS:mote_diagnostics>)
add_library(mote::mote ALIAS mote_shared)
target_sources(mote_shared PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${headers})
target_compile_features(mote_shared PUBLIC cxx_std_20)
target_link_libraries(mote_shared PRIVATE mote_api)
target_link_options(mote_shared PRIVATE LINKER:--version-script=${version_script}
  # The sanitizers' runtimes are in the program.
  $<$<NOT:$<BOOL:${MOTE_SANITIZE}>>:LINKER:--no-undefined>)
# Before 1.0, a minor version may change the interface.
set_target_properties(mote_shared PROPERTIES
  OUTPUT_NAME mote EXPORT_NAME mote LINKER_LANGUAGE CXX LINK_DEPENDS ${version_script}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
