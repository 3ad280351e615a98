# One target for each source folder. A folder's headers are reached through a link in a directory of
# its own, so including a header from a layer that the target does not name fails to compile.

add_library(mote_options INTERFACE)
target_include_directories(mote_options INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(mote_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  $<$<BOOL:${MOTE_WERROR}>:-Werror>>)
target_link_options(mote_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)
target_link_libraries(mote_options INTERFACE fmt::fmt)

# Lets users of `target` include the current folder's headers as "name/header.hpp".
function(mote_export_headers target name)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# mote_layer(NAME [PUBLIC targets...] [PRIVATE targets...]) builds the current folder as mote_NAME.
function(mote_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(name IN_LIST borrowed_layers)
    file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp)
    set(borrowed ${MOTE_PLAIN_BUILD}/${name}/libmote_${name}.a)
  endif()
  add_library(mote_${name} STATIC ${sources})
  mote_export_headers(mote_${name} ${name})
  target_link_libraries(mote_${name} PUBLIC ${borrowed} mote_options ${ARGN})
  if(name IN_LIST fuzzed_layers)
    target_compile_options(mote_${name} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()
