#include "io/csv_rows.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace mote::io {
namespace {

bool is_space(char byte) { return byte == ' ' || byte == '\t'; }

std::size_t find_or_end(std::string_view text, char byte) { return std::min(text.find(byte), text.size()); }

}  // namespace

CsvRows::CsvRows(CsvText text, char separator)
    : separator_(separator), rest_(text), line_feed_(find_or_end(text.text, '\n')) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  // libcsv grows its buffer by this much at a time.
  csv_set_blk_size(&parser_, std::max<std::size_t>(text.text.size() / 256, 4096));
}

CsvRows::~CsvRows() { csv_free(&parser_); }

bool CsvRows::next() {
  if (rest_.text.empty()) return false;
  cells_.clear();
  line_ = rest_.line;
  const std::string_view line = take_line();
  // libcsv takes several times as long over a line, and without quotes there is nothing for it to do.
  if (line.find('"') == std::string_view::npos) {
    split(line);
    return true;
  }
  open_quote_ = !unquote(line);
  return !open_quote_;
}

bool CsvRows::is_empty_from(std::size_t first) const {
  return std::all_of(cells_.begin() + static_cast<std::ptrdiff_t>(first), cells_.end(),
                     [](std::string_view cell) { return cell.empty(); });
}

void CsvRows::split(std::string_view line) {
  const char* const stop = line.data() + line.size();
  for (const char* start = line.data(); start <= stop;) {
    const char* end = start + find_or_end({start, stop}, separator_);
    const char* const next = end + 1;
    while (start != end && is_space(*start)) ++start;
    while (start != end && is_space(end[-1])) --end;
    cells_.emplace_back(start, end);
    start = next;
  }
  if (cells_.size() == 1 && cells_[0].empty()) cells_.clear();
}

bool CsvRows::unquote(std::string_view line) {
  unquoted_.clear();
  ends_.clear();
  row_ended_ = false;
  // A stray quote within a line, as in 5", is text. Once a cell runs over a line break, the quoting must be exact:
  // otherwise a quote that was never closed would swallow the rows up to the next one.
  csv_set_opts(&parser_, CSV_REPALL_NL);
  while (feed(line) && feed("\n") && !row_ended_ && !rest_.text.empty()) {
    csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT);
    line = take_line();
  }
  std::size_t start = 0;
  for (const std::size_t end : ends_)
    cells_.emplace_back(unquoted_.data() + std::exchange(start, end), unquoted_.data() + end);
  return row_ended_;
}

bool CsvRows::feed(std::string_view bytes) {
  const auto end_cell = [](void* cell, std::size_t size, void* self) {
    auto& rows = *static_cast<CsvRows*>(self);
    rows.unquoted_.append(static_cast<const char*>(cell), size);
    rows.ends_.push_back(rows.unquoted_.size());
  };
  const auto end_row = [](int, void* self) { static_cast<CsvRows*>(self)->row_ended_ = true; };
  if (csv_parse(&parser_, bytes.data(), bytes.size(), end_cell, end_row, this) == bytes.size()) return true;
  if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  return false;
}

void CsvRows::skip_to(CsvText later) {
  const std::size_t skipped = rest_.text.size() - later.text.size();
  line_feed_ = skipped > line_feed_ ? find_or_end(later.text, '\n') : line_feed_ - skipped;
  rest_ = later;
}

std::string_view CsvRows::take_line() {
  const std::string_view text = rest_.text;
  const std::string_view line = text.substr(0, find_or_end(text.substr(0, line_feed_), '\r'));
  const std::size_t taken = std::min(line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1), text.size());
  skip_to({text.substr(taken), rest_.line + 1});
  return line;
}

}  // namespace mote::io
