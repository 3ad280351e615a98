#include "io/csv_output.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cmath>

#include "diagnostics/wording.hpp"

namespace mote::io {
namespace {

std::string csv_text(std::string text) {
  // A spreadsheet would run a cell that starts like a formula.
  if (text.find_first_of("=+-@\t\r") == 0) text = '\'' + text;
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

}  // namespace

CsvWriter::CsvWriter(AtomicFile& file, const std::vector<std::string>& columns, std::uint64_t seed,
                     const std::string& model_hash)
    : file_(&file), identity_(fmt::format("{},{},{}\n", seed, csv_text(model_hash), MOTE_VERSION)) {
  for (const std::string& column : columns) file.write(csv_text(column) + ',');
  file.write("seed__,model_hash__,version__\n");
}

void CsvWriter::cell(double value) {
  if (!std::isnan(value)) row_ += number_text(value);
  row_ += ',';
}

void CsvWriter::end_row() {
  file_->write(row_ += identity_);
  row_.clear();
}

}  // namespace mote::io
