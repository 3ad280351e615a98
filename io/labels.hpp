// Text labels as the integers 0 .. G-1.
#pragma once

#include <string>
#include <vector>

#include "io/column.hpp"

namespace mote::io {

// Sorts the labels that `columns` hold between them, by value if all are numbers and else by code point, and replaces
// each code by its label's rank. Labels that look like slips for each other stay apart, with a warning.
std::vector<std::string> number_labels(const std::vector<Column*>& columns, std::vector<Diagnostic>& warnings);

}  // namespace mote::io
