// Whole files in and out, with errors that name the path and the cause.
#pragma once

#include <filesystem>
#include <string>

namespace mote::io {

// The bytes of a file or a pipe.
std::string read_file(const std::filesystem::path& path);

}  // namespace mote::io
