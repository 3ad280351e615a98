// The rows of delimited text, one at a time and with their line numbers.
#pragma once

#include <csv.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mote::io {

// Text from the start of a line onwards.
struct CsvText {
  std::string_view text;
  std::uint32_t line = 1;
};

class CsvRows {
 public:
  CsvRows(CsvText text, char separator);
  ~CsvRows();
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;

  // Moves to the next row. False at the end of the text, or at a quote that is not closed.
  bool next();
  [[nodiscard]] bool has_open_quote() const { return open_quote_; }

  // The current row's first line, and its cells. A blank line has none.
  [[nodiscard]] std::uint32_t line() const { return line_; }
  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t cell) const { return cells_[cell]; }
  // Whether every cell from `first` on is empty.
  [[nodiscard]] bool is_empty_from(std::size_t first) const;

  // What follows the current row.
  [[nodiscard]] CsvText rest() const { return rest_; }
  // Goes on from a later line of the same text.
  void skip_to(CsvText later);

 private:
  void split(std::string_view line);
  bool unquote(std::string_view line);
  bool feed(std::string_view bytes);
  std::string_view take_line();

  csv_parser parser_{};
  char separator_;
  CsvText rest_;
  // The offset in `rest_` of its first line feed, kept so that text without any is searched only once.
  std::size_t line_feed_;
  std::uint32_t line_ = 0;
  std::vector<std::string_view> cells_;
  // The cells of a row with quotes, end to end.
  std::string unquoted_;
  std::vector<std::size_t> ends_;
  bool row_ended_ = false;
  bool open_quote_ = false;
};

}  // namespace mote::io
