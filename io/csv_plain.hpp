// A shortcut for the rows that nearly all of a long numeric table consists of: each number is parsed where it lies,
// and its end is the end of the cell.
#pragma once

#include <cstdint>
#include <vector>

#include "io/column.hpp"
#include "io/csv_header.hpp"

namespace mote::io {

// Adds the first row of `text` to `columns`, one for each match, and returns its length with the line break. Returns 0
// and adds nothing unless the row has no quote, a cell for each name, and a bare finite number in each wanted cell.
// The `decimal_mark` must be the one that the file is known to use.
std::size_t add_plain_row(std::string_view text, const CsvHeader& header, char decimal_mark,
                          std::vector<Column>& columns);

}  // namespace mote::io
