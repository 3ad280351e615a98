mote_layer(kernels mote_ir PRIVATE Threads::Threads)
if(TARGET mote_analysis)
  target_link_libraries(mote_kernels PUBLIC mote_analysis)
endif()

if(MOTE_CUDA)
  target_compile_definitions(mote_kernels PRIVATE MOTE_CUDA)
  target_link_libraries(mote_kernels PRIVATE CUDA::cudart_static)
endif()
