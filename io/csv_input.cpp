#include "io/csv_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/csv_body.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

bool occurs_before(const CsvHeader& header, const CsvRows& row, std::size_t cell) {
  for (CsvRows rows(header.body, header.separator); rows.next() && rows.line() < row.line();) {
    if (cell < rows.size() && rows[cell] == row[cell]) return true;
  }
  return false;
}

// A total below the data would pass for one more observation.
void refuse_totals(const std::string& file, const CsvHeader& header, CsvText last_row) {
  static constexpr std::array<std::string_view, 6> words{"total", "totals", "grand total", "sum", "average", "mean"};
  CsvRows row(last_row, header.separator);
  row.next();
  for (std::size_t cell = 0; cell < row.size(); ++cell) {
    std::string word = folded(row[cell]);
    if (word.empty()) continue;
    if (word.ends_with(':')) word.pop_back();
    if (std::ranges::find(words, word) == words.end() || occurs_before(header, row, cell)) return;
    throw Error(in_file(file, row.line(),
                        fmt::format("the last row, {}, looks like a summary of the others; delete it, or give it "
                                    "another label if it is data",
                                    cited(row[cell]))));
  }
}

std::vector<FileContents::Unused> unused_columns(const CsvHeader& header) {
  std::vector<FileContents::Unused> unused;
  for (std::size_t cell = 0; cell < header.names.size(); ++cell) {
    if (header.names[cell].empty() || std::ranges::binary_search(header.matches, cell, {}, &CsvHeader::Match::cell))
      continue;
    unused.push_back({header.names[cell], header.line});
  }
  return unused;
}

}  // namespace

FileContents read_csv(const std::string& file, std::string_view text, const std::set<Request>& requests) {
  const CsvHeader header = find_header(file, text, requests);
  CsvBody body = read_body(file, header);
  if (body.lines.empty()) throw Error(in_file(file, header.line, "the table has a header but no rows"));
  refuse_totals(file, header, body.last_row);

  FileContents contents{.name = file, .unused = unused_columns(header)};
  if (body.doubtful_blank != 0 && header.named_columns == 1) {
    throw Error(in_file(file, body.doubtful_blank,
                        fmt::format("a blank line in a file of one column is ambiguous; write NA if `{}` is missing "
                                    "here, or delete the line",
                                    body.columns[0].array.name)));
  }
  // Where a column that the model ignores is empty too, such as a row number, the row is surely no record.
  if (body.doubtful_blank != 0 && contents.unused.empty()) {
    contents.warnings.push_back(as_warning(in_file(
        file, body.doubtful_blank, "rows of empty cells are skipped; write NA in them if they are missing values")));
  }

  const auto lines = std::make_shared<const std::vector<std::uint32_t>>(std::move(body.lines));
  for (std::size_t i = 0; i < body.columns.size(); ++i) {
    Column& column = body.columns[i];
    column.array.file = file;
    column.table_lines = lines;
    column.line = header.line;
    column.lengths = {{std::ssize(*lines)}};
    contents.columns.emplace(*header.matches[i].request, std::move(column));
  }
  return contents;
}

}  // namespace mote::io
