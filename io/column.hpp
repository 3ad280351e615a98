// The values of one name on their way from a source to a DataArray, with what a message needs to point back at them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mote/dataset.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/numbers.hpp"

namespace mote::io {

using Kind = DataDeclaration::Kind;

enum class Origin : std::uint8_t { csv, json, overridden, defaulted };

// A name to look for in a source, and how to read what it holds.
struct Request {
  std::string name;
  Kind kind = Kind::real;
  // How messages count its elements. It is the same for all the requests of one model.
  std::int64_t first_index = 0;

  auto operator<=>(const Request&) const = default;
};

// Numbers texts in order of first appearance.
struct Dictionary {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::int64_t, Hash, std::equal_to<>> codes;
  // Normalised, so two codes may have equal texts.
  std::vector<std::string> texts;
};

struct Column {
  Column(const Request& request, Origin origin);

  // Appends the value that `cell` spells, or returns false if it spells none of this kind.
  bool add(std::string_view cell, Notation notation = {});
  void add_missing();
  // Appends the values of a later part of the same list.
  void append(const Column& part);
  void reserve(std::size_t count);
  // Why `add` refused `cell`, as in "must be a number, but is `two`".
  [[nodiscard]] std::string refusal(std::string_view cell, Notation notation = {}) const;

  // Keeps the values at `indices` in that order, with a missing value for each -1. The shape is the caller's to mend.
  void gather(const std::vector<std::int64_t>& indices);

  [[nodiscard]] bool holds_text() const { return kind == Kind::category || kind == Kind::date; }
  [[nodiscard]] bool is_missing(std::size_t index) const {
    return index < array.missing.size() && array.missing[index] != 0;
  }
  // Where each row begins among the values; `row` may be one past the last.
  [[nodiscard]] std::int64_t row_start(std::int64_t row) const;
  // One index for each dimension.
  [[nodiscard]] std::vector<std::int64_t> position(std::size_t index) const;
  [[nodiscard]] std::uint32_t line_of(std::size_t index) const;

  // A message at one line of the source.
  [[nodiscard]] Diagnostic at_line(std::uint32_t number, std::string message) const;
  // An error that names the element at `index` and goes on with `predicate`.
  [[nodiscard]] Error fault(std::size_t index, std::string_view predicate) const;

  Kind kind;
  Origin origin;
  // Labels and dates are codes of `dictionary` until they are resolved. `missing` may stop short of the last value.
  DataArray array;
  Dictionary dictionary;
  // As Values::lengths.
  std::vector<std::vector<std::int64_t>> lengths;
  // The line of the header or key, and of each value where a row may span several.
  std::uint32_t line = 0;
  std::vector<std::uint32_t> value_lines;
  // A table's columns share the lines of its rows until they get a shape, as most may end up in one matrix.
  std::shared_ptr<const std::vector<std::uint32_t>> table_lines;
  // The columns that were read, if they are not just the name.
  std::vector<std::string> headings;
  // The declaration, for values that come from no file.
  Span span;
};

// Builds a column's `lengths` from a walk over nested lists. Each step is false if values lie at different depths.
class Nesting {
 public:
  bool open();
  bool value();
  void close() { --depth_; }

  [[nodiscard]] std::size_t depth() const { return depth_; }
  // The indices of the latest value.
  [[nodiscard]] std::vector<std::int64_t> position() const;
  [[nodiscard]] const std::vector<std::vector<std::int64_t>>& lengths() const { return lengths_; }

  static constexpr std::string_view refusal = "mixes values with lists at one depth, or nests more than 32 deep";

 private:
  std::vector<std::vector<std::int64_t>> lengths_;
  std::size_t depth_ = 0;
  bool has_values_ = false;
};

// What one file holds.
struct FileContents {
  struct Unused {
    std::string name;
    std::uint32_t line = 0;
    // Its value, if that is one integer.
    std::optional<std::int64_t> integer;
  };
  std::string name;
  std::map<Request, Column> columns;
  std::vector<Unused> unused;
  std::vector<Diagnostic> warnings;
};

// `m[1,2]`, or `m` without indices.
std::string address(std::string_view name, std::vector<std::int64_t> position, std::int64_t first_index);

// A message that starts FILE:LINE.
Diagnostic in_file(std::string_view file, std::uint32_t line, std::string message);

Diagnostic as_warning(Diagnostic diagnostic);

}  // namespace mote::io
