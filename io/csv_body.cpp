#include "io/csv_body.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/bulk.hpp"
#include "io/csv_plain.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

std::string_view mark_name(char mark) { return mark == '.' ? "point" : "comma"; }

// A guess from the first rows, a little high.
std::size_t likely_rows(std::string_view text, std::size_t cells) {
  const std::string_view sample = text.substr(0, 1 << 16);
  const std::size_t line_length = sample.size() / (std::ranges::count(sample, '\n') + 1) + 1;
  return text.size() / std::max(line_length, cells) * 9 / 8;
}

class PartReader {
 public:
  PartReader(const std::string& file, const CsvHeader& header) : file_(file), header_(header) {
    for (const CsvHeader::Match& match : header.matches) body_.columns.emplace_back(*match.request, Origin::csv);
  }

  // The body's `doubtful_blank` may be below its last row.
  CsvBody read(CsvText text, std::size_t room, std::uint32_t& next_line) && {
    for (Column& column : body_.columns) column.reserve(room);
    body_.lines.reserve(room);
    CsvRows rows(text, header_.separator);
    for (CsvText at = add_plain_rows(rows); rows.next(); at = add_plain_rows(rows)) {
      const bool one_column = header_.named_columns == 1;
      // A lone "" is how a file of one column spells a missing value.
      if (!rows.is_empty_from(0) || (one_column && rows.size() == 1)) {
        add_row(rows);
        body_.last_row = at;
      } else if (body_.doubtful_blank == 0 && (one_column || rows.size() > 1)) {
        body_.doubtful_blank = rows.line();
      }
    }
    if (rows.has_open_quote()) throw fault(rows.line(), "a quote that opens in this row is not closed");
    next_line = rows.rest().line;
    return std::move(body_);
  }

 private:
  [[nodiscard]] Error fault(std::uint32_t line, std::string message) const {
    return Error(in_file(file_, line, std::move(message)));
  }

  // Returns the text from the first row that is not plain.
  CsvText add_plain_rows(CsvRows& rows) {
    CsvText at = rows.rest();
    if (!notation_settled_) return at;
    while (const std::size_t length = add_plain_row(at.text, header_, notation_.decimal_mark, body_.columns)) {
      body_.last_row = at;
      body_.lines.push_back(at.line++);
      at.text.remove_prefix(length);
    }
    rows.skip_to(at);
    return at;
  }

  void add_row(const CsvRows& row) {
    const std::size_t width = header_.names.size();
    if (row.size() < header_.least_cells || (row.size() > width && !row.is_empty_from(width))) {
      const bool split_number = row.size() > width && header_.separator == ',';
      throw fault(row.line(), fmt::format("the row that starts {} has {}, but the header on line {} has {}{}",
                                          cited(row[0]), counted(row.size(), "cell"), header_.line, width,
                                          split_number ? "; a cell with a comma in it needs quotes" : ""));
    }
    for (std::size_t i = 0; i < body_.columns.size(); ++i) {
      Column& column = body_.columns[i];
      const std::string_view cell = row[header_.matches[i].cell];
      if (!notation_settled_ && !column.holds_text() && cell.find_first_of(".,") != std::string_view::npos) {
        settle_notation();
      }
      if (!column.add(cell, notation_)) throw refusal(row, i);
    }
    body_.lines.push_back(row.line());
  }

  // The first number that reads one way only gives the file's decimal mark. Without one, it is the mark that goes with
  // the separator, and the other mark is refused.
  void settle_notation() {
    notation_settled_ = true;
    notation_.decimal_mark = header_.separator == ';' ? ',' : '.';
    for (CsvRows rows(header_.body, header_.separator); rows.next();) {
      for (std::size_t i = 0; i < body_.columns.size(); ++i) {
        const std::size_t cell = header_.matches[i].cell;
        if (cell >= rows.size() || body_.columns[i].holds_text()) continue;
        if (const std::optional<char> mark = decimal_mark_of(rows[cell])) {
          notation_ = {.decimal_mark = *mark, .grouped = true};
          notation_example_ = fmt::format("{} on line {}", cited(rows[cell]), rows.line());
          return;
        }
      }
    }
  }

  [[nodiscard]] Error refusal(const CsvRows& row, std::size_t i) const {
    const Column& column = body_.columns[i];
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
    return fault(row.line(), fmt::format("{}[{}], in column {}, {}", column.array.name,
                                         std::ssize(body_.lines) + column.array.first_index,
                                         cited(header_.names[header_.matches[i].cell]), cause));
  }

  const std::string& file_;
  const CsvHeader& header_;
  CsvBody body_;
  Notation notation_;
  bool notation_settled_ = false;
  std::string notation_example_;
};

// Cuts the text at line feeds. A part that ends within quotes throws, so no cut that splits a row goes unseen.
CsvBody read_in_parts(const std::string& file, const CsvHeader& header, std::size_t count) {
  const std::string_view text = header.body.text;
  std::vector<std::size_t> starts(count + 1, text.size());
  starts[0] = 0;
  for (std::size_t i = 1; i < count; ++i)
    starts[i] = std::min(text.find('\n', text.size() / count * i), text.size() - 1) + 1;

  std::vector<CsvBody> parts(count);
  std::vector<std::uint32_t> next_lines(count);
  in_parallel(count, [&](std::size_t i) {
    const std::string_view part = text.substr(starts[i], starts[i + 1] - starts[i]);
    parts[i] =
        PartReader(file, header)
            .read({part, header.body.line}, likely_rows(i == 0 ? text : part, header.least_cells), next_lines[i]);
  });

  CsvBody& body = parts[0];
  in_parallel(count, [&](std::size_t first) {
    for (std::size_t column = first; column < body.columns.size(); column += count) {
      for (std::size_t i = 1; i < count; ++i) body.columns[column].append(parts[i].columns[column]);
    }
  });
  std::uint32_t shift = 0;
  for (std::size_t i = 1; i < count; ++i) {
    const CsvBody& part = parts[i];
    shift += next_lines[i - 1] - header.body.line;
    for (const std::uint32_t line : part.lines) body.lines.push_back(line + shift);
    if (!part.lines.empty()) body.last_row = {part.last_row.text, part.last_row.line + shift};
    if (body.doubtful_blank == 0 && part.doubtful_blank != 0) body.doubtful_blank = part.doubtful_blank + shift;
  }
  if (body.doubtful_blank > body.last_row.line || body.lines.empty()) body.doubtful_blank = 0;
  return std::move(body);
}

}  // namespace

CsvBody read_body(const std::string& file, const CsvHeader& header) {
  const std::size_t count = parts_for(header.body.text.size());
  try {
    return read_in_parts(file, header, count);
  } catch (const Error&) {
    if (count == 1) throw;
    // Only a reading from the top knows the line and the row of a fault, and whether it is one.
    return read_in_parts(file, header, 1);
  }
}

}  // namespace mote::io
