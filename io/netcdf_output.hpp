// Draws as the NetCDF-4 file that ArviZ reads, with the groups `posterior` and `observed_data`.
#pragma once

#include <mote/result.hpp>

#include "io/files.hpp"

namespace mote::io {

// Throws if libnetcdf is not installed.
void require_netcdf();

// Every variable must have `draws` draws.
void write_netcdf(const Result& result, std::size_t draws, AtomicFile& file);

}  // namespace mote::io
