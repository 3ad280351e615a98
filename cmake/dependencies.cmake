find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# LLVM's package accepts only a request that names its minor version.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)
llvm_map_components_to_libnames(llvm_libraries core support analysis transformutils scalaropts instcombine ipo passes
                                orcjit native nvptxcodegen nvptxdesc nvptxinfo)
add_library(mote_llvm INTERFACE)
target_include_directories(mote_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(mote_llvm INTERFACE ${llvm_libraries})

# The runtime loads PTX through cudaLibraryLoadData from 12.8 on.
find_package(CUDAToolkit 12.8 QUIET)
option(MOTE_CUDA "Build the CUDA device" ${CUDAToolkit_FOUND})
if(MOTE_CUDA)
  find_package(CUDAToolkit 12.8 REQUIRED)
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real CACHE STRING "The GPUs for which Thrust's code is built")
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  enable_language(CUDA)
  # CMake 3.25.1 does not know nvcc's option for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
find_path(MOTE_THRUST_INCLUDE_DIR thrust/for_each.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl REQUIRED)
