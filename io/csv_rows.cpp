#include "io/csv_rows.hpp"

#include <algorithm>
#include <new>

namespace mote::io {
namespace {

std::size_t find_or_end(std::string_view text, char byte) { return std::min(text.find(byte), text.size()); }

}  // namespace

CsvRows::CsvRows(CsvText text, char separator) : rest_(text), line_feed_(find_or_end(text.text, '\n')) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  // libcsv grows its buffer by this much at a time.
  csv_set_blk_size(&parser_, std::max<std::size_t>(text.text.size() / 256, 4096));
}

CsvRows::~CsvRows() { csv_free(&parser_); }

bool CsvRows::next() {
  if (rest_.text.empty()) return false;
  cells_.clear();
  bounds_.resize(1);
  line_ = rest_.line;
  row_ended_ = false;
  // A stray quote within a line, as in 5", is text. Once a cell runs over a line break, the quoting must be exact:
  // otherwise a quote that was never closed would swallow the rows up to the next one.
  csv_set_opts(&parser_, CSV_REPALL_NL);
  while (!rest_.text.empty() && feed(take_line()) && feed("\n")) {
    if (row_ended_) return true;
    csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT);
  }
  open_quote_ = true;
  return false;
}

bool CsvRows::feed(std::string_view bytes) {
  const auto end_cell = [](void* cell, std::size_t size, void* self) {
    auto& rows = *static_cast<CsvRows*>(self);
    rows.cells_.append(static_cast<const char*>(cell), size);
    rows.bounds_.push_back(rows.cells_.size());
  };
  const auto end_row = [](int, void* self) { static_cast<CsvRows*>(self)->row_ended_ = true; };
  if (csv_parse(&parser_, bytes.data(), bytes.size(), end_cell, end_row, this) == bytes.size()) return true;
  if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  return false;
}

std::string_view CsvRows::take_line() {
  std::string_view& text = rest_.text;
  const std::string_view line = text.substr(0, find_or_end(text.substr(0, line_feed_), '\r'));
  const std::size_t taken = std::min(line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1), text.size());
  text.remove_prefix(taken);
  line_feed_ = taken > line_feed_ ? find_or_end(text, '\n') : line_feed_ - taken;
  ++rest_.line;
  return line;
}

}  // namespace mote::io
