// Reads the requested members of a JSON object of numbers and nested arrays, as Stan's data files are.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "io/column.hpp"

namespace mote::io {

FileContents read_json(const std::string& file, std::string_view text, const std::set<Request>& requests);

}  // namespace mote::io
