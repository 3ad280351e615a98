find_package(benchmark REQUIRED)

set(layers)
foreach(layer api inference kernels analysis ir frontend io diagnostics)
  if(TARGET mote_${layer})
    list(APPEND layers mote_${layer})
  endif()
endforeach()

# Each NAME.cpp becomes the program bench_NAME.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE ${layers} benchmark::benchmark_main)
endforeach()

add_subdirectory(distributions)
add_subdirectory(speed)
