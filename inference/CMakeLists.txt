find_package(Eigen3 3.4 REQUIRED NO_MODULE)

mote_layer(inference mote_kernels PRIVATE Eigen3::Eigen)

# MPI is not linked, but opened by a run that asks for it.
find_package(MPI QUIET COMPONENTS C)
option(MOTE_MPI "Let --mpi share a run among the ranks of an MPI job" ${MPI_C_FOUND})
target_link_libraries(mote_inference PRIVATE ${CMAKE_DL_LIBS})
if(MOTE_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  list(GET MPI_C_LIBRARIES 0 mpi_file)
  file(REAL_PATH ${mpi_file} mpi_file)
  string(REGEX MATCH "[^/]+\\.so(\\.[0-9]+)?" mpi_name ${mpi_file})
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND "-isystem;" OUTPUT_VARIABLE mpi_headers)
  set_source_files_properties(cluster/link.cpp PROPERTIES COMPILE_OPTIONS "${mpi_headers}"
    COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX;MOTE_MPI_LIBRARY=\"${mpi_name}\"")
endif()
