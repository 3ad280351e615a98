#include "io/csv_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/csv_header.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

std::string_view mark_name(char mark) { return mark == '.' ? "point" : "comma"; }

class TableReader {
 public:
  TableReader(const std::string& file, CsvHeader header) : header_(std::move(header)), contents_{.name = file} {
    std::vector<bool> used(header_.names.size());
    for (const auto& [request, cell] : header_.matches) {
      columns_.push_back(&contents_.columns.try_emplace(*request, *request, Origin::csv).first->second);
      used[cell] = true;
    }
    for (std::size_t cell = 0; cell < used.size(); ++cell) {
      if (header_.names[cell].empty()) continue;
      ++named_columns_;
      least_cells_ = cell + 1;
      if (!used[cell]) contents_.unused.push_back({header_.names[cell], header_.line});
    }
  }

  FileContents read() && {
    CsvRows rows(header_.body, header_.separator);
    CsvText last_row;
    std::uint32_t blank_line = 0;
    for (CsvText at = rows.rest(); rows.next(); at = rows.rest()) {
      // A lone "" is how a one-column file spells a missing value.
      if (rows.is_empty_from(0) && (rows.size() != 1 || named_columns_ > 1)) {
        if (blank_line == 0 && (named_columns_ == 1 || rows.size() > 1)) blank_line = rows.line();
        continue;
      }
      if (blank_line != 0) pass_blank_line(std::exchange(blank_line, 0));
      add_row(rows);
      last_row = at;
    }
    if (rows.has_open_quote()) throw fault(rows.line(), "a quote that opens in this row is not closed");
    if (lines_.empty()) throw fault(header_.line, "the table has a header but no rows");
    refuse_totals(last_row);

    for (Column* column : columns_) {
      column->array.file = contents_.name;
      column->array.lines = lines_;
      column->line = header_.line;
      column->lengths = {{std::ssize(lines_)}};
    }
    return std::move(contents_);
  }

 private:
  [[nodiscard]] Error fault(std::uint32_t line, std::string message) const {
    return Error(in_file(contents_.name, line, std::move(message)));
  }

  void pass_blank_line(std::uint32_t line) {
    if (named_columns_ == 1) {
      throw fault(line, fmt::format("a blank line in a file of one column is ambiguous; write NA if `{}` is missing "
                                    "here, or delete the line",
                                    columns_[0]->array.name));
    }
    // Where a column that the model ignores is empty too, such as a row number, the row is surely no record.
    if (contents_.unused.empty() && contents_.warnings.empty()) {
      contents_.warnings.push_back(as_warning(in_file(
          contents_.name, line, "rows of empty cells are skipped; write NA in them if they are missing values")));
    }
  }

  void add_row(const CsvRows& row) {
    const std::size_t width = header_.names.size();
    if (row.size() < least_cells_ || (row.size() > width && !row.is_empty_from(width))) {
      const bool split_number = row.size() > width && header_.separator == ',';
      throw fault(row.line(), fmt::format("the row that starts {} has {}, but the header on line {} has {}{}",
                                          cited(row[0]), counted(row.size(), "cell"), header_.line, width,
                                          split_number ? "; a cell with a comma in it needs quotes" : ""));
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Column& column = *columns_[i];
      const std::string_view cell = row[header_.matches[i].cell];
      if (!notation_settled_ && !column.holds_text() && cell.find_first_of(".,") != std::string_view::npos) {
        settle_notation();
      }
      if (!column.add(cell, notation_)) throw refusal(row, i);
    }
    lines_.push_back(row.line());
  }

  // The first number that reads one way only gives the file's decimal mark. Without one, it is the mark that goes with
  // the separator, and the other mark is refused.
  void settle_notation() {
    notation_settled_ = true;
    notation_.decimal_mark = header_.separator == ';' ? ',' : '.';
    for (CsvRows rows(header_.body, header_.separator); rows.next();) {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        const std::size_t cell = header_.matches[i].cell;
        if (cell >= rows.size() || columns_[i]->holds_text()) continue;
        if (const std::optional<char> mark = decimal_mark_of(rows[cell])) {
          notation_ = {.decimal_mark = *mark, .grouped = true};
          notation_example_ = fmt::format("{} on line {}", cited(rows[cell]), rows.line());
          return;
        }
      }
    }
  }

  [[nodiscard]] Error refusal(const CsvRows& row, std::size_t i) const {
    const Column& column = *columns_[i];
    const std::string_view cell = row[header_.matches[i].cell];
    const char other = notation_.other_mark();
    std::string cause = column.refusal(cell, notation_);
    if (!column.holds_text() && !parse_real(cell, notation_) && parse_real(cell, {other, true})) {
      cause = notation_.grouped
                  ? fmt::format("is {}, but {} has a decimal {}; use one mark throughout", cited(cell),
                                notation_example_, mark_name(notation_.decimal_mark))
                  : fmt::format(
                        "is {}, which is ambiguous: the {} could mark decimals or thousands; drop it if it "
                        "marks thousands, or else add a final 0",
                        cited(cell), mark_name(other));
    }
    return fault(row.line(), fmt::format("{}[{}], in column {}, {}", column.array.name, lines_.size(),
                                         cited(header_.names[header_.matches[i].cell]), cause));
  }

  // A total below the data would pass for one more observation.
  void refuse_totals(CsvText last_row) const {
    static constexpr std::array<std::string_view, 6> words{"total", "totals", "grand total", "sum", "average", "mean"};
    CsvRows row(last_row, header_.separator);
    row.next();
    for (std::size_t cell = 0; cell < row.size(); ++cell) {
      std::string word = folded(row[cell]);
      if (word.empty()) continue;
      if (word.ends_with(':')) word.pop_back();
      if (std::ranges::find(words, word) == words.end() || occurs_before(row, cell)) return;
      throw fault(row.line(), fmt::format("the last row, {}, looks like a summary of the others; delete it, or give it "
                                          "another label if it is data",
                                          cited(row[cell])));
    }
  }

  [[nodiscard]] bool occurs_before(const CsvRows& row, std::size_t cell) const {
    for (CsvRows rows(header_.body, header_.separator); rows.next() && rows.line() < row.line();) {
      if (cell < rows.size() && rows[cell] == row[cell]) return true;
    }
    return false;
  }

  CsvHeader header_;
  FileContents contents_;
  // One for each of the header's matches.
  std::vector<Column*> columns_;
  std::size_t named_columns_ = 0;
  std::size_t least_cells_ = 0;
  std::vector<std::uint32_t> lines_;
  Notation notation_;
  bool notation_settled_ = false;
  std::string notation_example_;
};

}  // namespace

FileContents read_csv(const std::string& file, std::string_view text, const std::set<Request>& requests) {
  return TableReader(file, find_header(file, text, requests)).read();
}

}  // namespace mote::io
