mote_layer(kernels mote_ir mote_analysis PRIVATE Threads::Threads)

# These options let the compiler vectorise the fold. None of them changes a result.
set_source_files_properties(population/steps.cpp population/selection.cpp population/paths.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-math-errno;-fno-trapping-math;-ffp-contract=off"
  COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_include_directories(mote_kernels SYSTEM PRIVATE ${MOTE_THRUST_INCLUDE_DIR})

if(MOTE_CUDA)
  if(NOT "kernels" IN_LIST borrowed_layers)
    target_sources(mote_kernels PRIVATE population/steps.cu population/tasks.cu)
  endif()
  set_source_files_properties(population/steps.cu population/tasks.cu PROPERTIES COMPILE_OPTIONS --expt-relaxed-constexpr)
  target_compile_definitions(mote_kernels PRIVATE MOTE_CUDA)
  target_link_libraries(mote_kernels PRIVATE CUDA::cudart_static)
endif()

# UBSan would look for a signature in front of a generated kernel, which may start a page.
if(MOTE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set_source_files_properties(cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
