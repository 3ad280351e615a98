// Turns the rows below a header into columns. A long table is read in parts, on several threads.
#pragma once

#include <string>
#include <vector>

#include "io/column.hpp"
#include "io/csv_header.hpp"

namespace mote::io {

struct CsvBody {
  // One for each of the header's matches.
  std::vector<Column> columns;
  // Of each row.
  std::vector<std::uint32_t> lines;
  CsvText last_row;
  // The line of the first row that was skipped although it could stand for missing values, or 0.
  std::uint32_t doubtful_blank = 0;
};

CsvBody read_body(const std::string& file, const CsvHeader& header);

}  // namespace mote::io
