find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_path(FAST_FLOAT_HEADERS fast_float/fast_float.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

# libnetcdf brings some 45 libraries with it, so it is not linked, but opened by a run that writes a NetCDF file.
find_library(NETCDF_LIBRARY netcdf REQUIRED)
file(REAL_PATH ${NETCDF_LIBRARY} netcdf_file)
string(REGEX MATCH "libnetcdf\\.so(\\.[0-9]+)?" netcdf_name ${netcdf_file})

mote_layer(io PUBLIC mote_diagnostics
           PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${CSV_LIBRARY} ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS}
                   Threads::Threads)
target_include_directories(mote_io SYSTEM PRIVATE ${FAST_FLOAT_HEADERS})
target_compile_definitions(mote_io PRIVATE MOTE_VERSION="${PROJECT_VERSION}" MOTE_NETCDF_LIBRARY="${netcdf_name}")
