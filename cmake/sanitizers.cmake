# MOTE_SANITIZE builds under ASan and UBSan. With Clang, the layers that read files get the coverage that libFuzzer
# follows. The layers that include LLVM take longest to build, and can be borrowed as they are from MOTE_PLAIN_BUILD.
if(NOT MOTE_SANITIZE)
  return()
endif()

set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-g1;-fno-omit-frame-pointer>")
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(fuzzed_layers diagnostics frontend inference io api)
  # Clang warns of what libstdc++ 12 itself uses for a stable sort.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-deprecated-declarations>)
endif()
if(MOTE_PLAIN_BUILD)
  set(borrowed_layers ir analysis kernels)
endif()
