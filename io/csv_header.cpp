#include "io/csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "diagnostics/wording.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

constexpr std::array separators{',', ';', '\t', '|'};
constexpr char no_separator = '\x1F';
constexpr std::uint32_t last_header_line = 1000;
constexpr std::size_t last_header_byte = 1 << 20;
// How far a better header is sought below a row that has only some of the names.
constexpr std::uint32_t lines_past_a_match = 50;

using RequestsByKey = std::multimap<std::string, const Request*>;

std::vector<CsvHeader::Match> matches_in(const CsvRows& row, const RequestsByKey& requests) {
  std::vector<CsvHeader::Match> matches;
  for (std::size_t cell = 0; cell < row.size(); ++cell) {
    const auto [first, last] = requests.equal_range(folded(row[cell]));
    // Letter case counts only where the model itself has both `x` and `X`.
    const bool exact = std::any_of(
        first, last, [&, first = first](const auto& entry) { return entry.second->name != first->second->name; });
    for (auto entry = first; entry != last; ++entry) {
      if (!exact || entry->second->name == trimmed(row[cell])) matches.push_back({entry->second, cell});
    }
  }
  return matches;
}

// Tells a header from a title such as "Cases, by week".
bool has_values_below(const CsvHeader& header) {
  CsvRows rows(header.body, header.separator);
  while (rows.next()) {
    if (rows.is_empty_from(0)) continue;
    return std::ranges::all_of(header.matches, [&](const CsvHeader::Match& match) {
      if (match.cell >= rows.size()) return false;
      const std::string_view cell = rows[match.cell];
      return (!cell.empty() && Column(*match.request, Origin::csv).add(cell)) || decimal_mark_of(cell) ||
             (cell.empty() && rows.size() > 1);
    });
  }
  return false;
}

std::vector<std::string> cells_of(const CsvRows& row) {
  std::vector<std::string> cells(row.size());
  for (std::size_t cell = 0; cell < row.size(); ++cell) cells[cell] = printable(trimmed(row[cell]));
  return cells;
}

std::size_t distinct_requests(const CsvHeader& header) {
  std::set<const Request*> requests;
  for (const CsvHeader::Match& match : header.matches) requests.insert(match.request);
  return requests.size();
}

// The start of the following line. Each line is tried by itself, so a stray quote in a title does no harm.
CsvText after_line(CsvText text) {
  const std::size_t end = std::min(text.text.find_first_of("\r\n"), text.text.size());
  const std::size_t next = end + (text.text.substr(end).starts_with("\r\n") ? 2 : 1);
  return {text.text.substr(std::min(next, text.text.size())), text.line + 1};
}

Error no_header(const std::string& file, std::string_view text, const std::set<Request>& requests) {
  if (text.find('\0') != std::string_view::npos) {
    return Error(in_file(file, 1, "the file is not UTF-8 text; save it as \"CSV UTF-8\" or as JSON"));
  }
  if (requests.empty()) return Error(in_file(file, 1, "the model declares no data for this file to fill"));

  std::vector<std::string> cells;
  for (const char separator : separators) {
    CsvRows rows({text.substr(0, last_header_byte)}, separator);
    while (rows.line() < lines_past_a_match && rows.next())
      std::ranges::move(cells_of(rows), std::back_inserter(cells));
  }
  std::vector<std::string> names;
  std::string hint;
  for (const Request& request : requests) {
    names.push_back(request.name);
    if (hint.empty()) hint = suggestion(request.name, cells);
  }
  Diagnostic diagnostic = in_file(
      file, 1, fmt::format("no header names a column that the model reads (`{}`){}", fmt::join(names, "`, `"), hint));
  diagnostic.notes.push_back("the first line is " + cited(text.substr(0, text.find_first_of("\r\n"))));
  return Error(diagnostic);
}

void refuse_repeats(const std::string& file, const CsvHeader& header) {
  std::map<const Request*, std::size_t> cells;
  for (const auto& [request, cell] : header.matches) {
    const auto [earlier, is_new] = cells.emplace(request, cell);
    if (is_new) continue;
    throw Error(
        in_file(file, header.line,
                fmt::format("columns {} ({}) and {} ({}) could both be `{}`; rename one", earlier->second + 1,
                            cited(header.names[earlier->second]), cell + 1, cited(header.names[cell]), request->name)));
  }
}

}  // namespace

CsvHeader find_header(const std::string& file, std::string_view text, const std::set<Request>& requests) {
  RequestsByKey by_key;
  for (const Request& request : requests) by_key.emplace(folded(request.name), &request);

  using Score = std::tuple<std::size_t, bool, bool>;
  const Score perfect{requests.size(), true, true};
  Score best_score{};
  CsvHeader best;
  std::uint32_t last_line = last_header_line;
  for (CsvText at{text}; !at.text.empty() && at.line <= last_line && best_score != perfect; at = after_line(at)) {
    if (text.size() - at.text.size() > last_header_byte) break;
    for (const char separator : separators) {
      CsvRows row(at, separator);
      if (!row.next()) continue;
      std::vector<CsvHeader::Match> matches = matches_in(row, by_key);
      if (matches.empty()) continue;
      CsvHeader header{row.size() > 1 ? separator : no_separator, at.line, cells_of(row), std::move(matches),
                       row.rest()};
      const Score score{distinct_requests(header), has_values_below(header), row.size() > 1};
      if (score <= best_score) continue;
      best_score = score;
      best = std::move(header);
      last_line = at.line + lines_past_a_match;
    }
  }
  if (best.matches.empty()) throw no_header(file, text, requests);
  refuse_repeats(file, best);
  for (std::size_t cell = 0; cell < best.names.size(); ++cell) {
    if (best.names[cell].empty()) continue;
    ++best.named_columns;
    best.least_cells = cell + 1;
  }
  return best;
}

}  // namespace mote::io
