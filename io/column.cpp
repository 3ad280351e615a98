#include "io/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"

namespace mote::io {
namespace {

template <typename Item, typename Parsed>
bool push(std::vector<Item>& items, const std::optional<Parsed>& value) {
  if (value) items.push_back(*value);
  return value.has_value();
}

std::optional<std::int64_t> code_of(Dictionary& dictionary, std::string_view cell, Kind kind) {
  if (const auto known = dictionary.codes.find(cell); known != dictionary.codes.end()) return known->second;
  std::optional<std::string> text = normalised(cell);
  if (!text || means_missing(*text, kind == Kind::category)) return std::nullopt;
  dictionary.texts.push_back(std::move(*text));
  return dictionary.codes.emplace(cell, dictionary.texts.size() - 1).first->second;
}

template <typename Item>
void gather_items(std::vector<Item>& items, const std::vector<std::int64_t>& indices, Item absent) {
  std::vector<Item> result;
  result.reserve(indices.size());
  for (const std::int64_t index : indices) result.push_back(index < 0 ? absent : items[index]);
  items = std::move(result);
}

}  // namespace

Column::Column(const Request& request, Origin origin)
    : kind(request.kind), origin(origin), array{.name = request.name, .type = DataDeclaration{.kind = kind}.type()} {
  array.first_index = request.first_index;
}

bool Column::add(std::string_view cell, Notation notation) {
  bool added = false;
  switch (kind) {
    case Kind::real: added = push(array.reals, parse_real(cell, notation)); break;
    case Kind::integer: added = push(array.integers, parse_integer(cell, notation)); break;
    case Kind::boolean: added = push(array.integers, parse_boolean(cell, notation)); break;
    case Kind::category:
    case Kind::date: added = push(array.integers, code_of(dictionary, cell, kind)); break;
  }
  if (added) return true;
  if (!means_missing(cell, kind == Kind::category)) return false;
  add_missing();
  return true;
}

void Column::add_missing() {
  array.missing.resize(array.size());
  array.missing.push_back(1);
  if (array.type == Type::real) {
    array.reals.push_back(0);
  } else {
    array.integers.push_back(0);
  }
}

void Column::append(const Column& part) {
  const std::size_t start = array.size();
  if (!part.array.missing.empty()) {
    array.missing.resize(start);
    array.missing.insert(array.missing.end(), part.array.missing.begin(), part.array.missing.end());
  }
  array.reals.insert(array.reals.end(), part.array.reals.begin(), part.array.reals.end());
  array.integers.insert(array.integers.end(), part.array.integers.begin(), part.array.integers.end());
  if (!holds_text()) return;

  std::vector<std::int64_t> codes(part.dictionary.texts.size());
  for (std::size_t code = 0; code < codes.size(); ++code) {
    codes[code] = code_of(dictionary, part.dictionary.texts[code], kind).value_or(0);
  }
  for (std::size_t i = start; i < array.size(); ++i) {
    if (!is_missing(i)) array.integers[i] = codes[array.integers[i]];
  }
}

void Column::reserve(std::size_t count) {
  if (array.type == Type::real) {
    array.reals.reserve(count);
  } else {
    array.integers.reserve(count);
  }
}

std::string Column::refusal(std::string_view cell, Notation notation) const {
  if (holds_text()) return fmt::format("must be UTF-8 text, but is {}; save the file as UTF-8", cited(cell));
  std::string_view wanted = "a number";
  if (kind == Kind::boolean) wanted = "true or false";
  if (kind == Kind::integer) {
    const bool huge = std::abs(parse_real(cell, notation).value_or(0)) >= 0x1p63;
    wanted = huge ? "an integer that fits in 64 bits" : "an integer";
  }
  return fmt::format("must be {}, but is {}", wanted, cited(cell));
}

void Column::gather(const std::vector<std::int64_t>& indices) {
  array.missing.resize(array.size());
  gather_items<std::uint8_t>(array.missing, indices, 1);
  if (array.type == Type::real) {
    gather_items<double>(array.reals, indices, 0);
  } else {
    gather_items<std::int64_t>(array.integers, indices, 0);
  }
  if (!value_lines.empty()) gather_items<std::uint32_t>(value_lines, indices, 0);
}

std::int64_t Column::row_start(std::int64_t row) const {
  if (!array.row_starts.empty()) return array.row_starts[row];
  return row == 0 ? 0 : row * (static_cast<std::int64_t>(array.size()) / array.shape[0]);
}

std::vector<std::int64_t> Column::position(std::size_t index) const {
  auto rest = static_cast<std::int64_t>(index);
  if (!array.row_starts.empty()) {
    const std::int64_t row = std::ranges::upper_bound(array.row_starts, rest) - array.row_starts.begin() - 1;
    return {row, rest - array.row_starts[row]};
  }
  std::vector<std::int64_t> indices(array.shape.size());
  for (std::size_t axis = indices.size(); axis-- > 0; rest /= array.shape[axis])
    indices[axis] = rest % array.shape[axis];
  return indices;
}

std::uint32_t Column::line_of(std::size_t index) const {
  if (!value_lines.empty()) return value_lines[index];
  if (array.lines.empty()) return line;
  return array.lines[array.shape.empty() ? 0 : position(index)[0]];
}

Diagnostic Column::at_line(std::uint32_t number, std::string message) const {
  if (origin == Origin::csv || origin == Origin::json) return in_file(array.file, number, std::move(message));
  Diagnostic diagnostic{.message = std::move(message), .span = span};
  if (origin == Origin::overridden) diagnostic.notes.emplace_back("in the value that was set for it");
  return diagnostic;
}

Error Column::fault(std::size_t index, std::string_view predicate) const {
  const std::vector<std::int64_t> indices = position(index);
  std::string subject = address(array.name, indices, array.first_index);
  if (!headings.empty()) subject += fmt::format(", in column `{}`,", headings[indices.size() == 2 ? indices[1] : 0]);
  return Error(at_line(line_of(index), fmt::format("{} {}", subject, predicate)));
}

bool Nesting::open() {
  constexpr std::size_t deepest = 32;
  if (depth_ == lengths_.size()) {
    if (has_values_ || depth_ == deepest) return false;
    lengths_.emplace_back();
  }
  if (depth_ > 0) ++lengths_[depth_ - 1].back();
  lengths_[depth_++].push_back(0);
  return true;
}

bool Nesting::value() {
  has_values_ = true;
  if (depth_ > 0) ++lengths_[depth_ - 1].back();
  return depth_ == lengths_.size();
}

std::vector<std::int64_t> Nesting::position() const {
  std::vector<std::int64_t> indices(depth_);
  for (std::size_t level = 0; level < depth_; ++level) indices[level] = lengths_[level].back() - 1;
  return indices;
}

std::string address(std::string_view name, std::vector<std::int64_t> position, std::int64_t first_index) {
  for (std::int64_t& index : position) index += first_index;
  return position.empty() ? std::string(name) : fmt::format("{}[{}]", name, fmt::join(position, ","));
}

Diagnostic in_file(std::string_view file, std::uint32_t line, std::string message) {
  return {.message = std::move(message), .place = fmt::format("{}:{}", file, std::max(line, 1U))};
}

Diagnostic as_warning(Diagnostic diagnostic) {
  diagnostic.severity = Severity::warning;
  return diagnostic;
}

}  // namespace mote::io
