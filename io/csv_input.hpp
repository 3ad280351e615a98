// Reads the requested columns of a CSV or TSV file as a spreadsheet saves it.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "io/column.hpp"

namespace mote::io {

FileContents read_csv(const std::string& file, std::string_view text, const std::set<Request>& requests);

}  // namespace mote::io
