// What a model declares about its data, and the checked values that fill those declarations.
#pragma once

#include <cstdint>
#include <map>
#include <mote/error.hpp>
#include <optional>
#include <string>
#include <vector>

namespace mote {

// Each type widens to those after it.
enum class Type : std::uint8_t { boolean, integer, real };

// Arithmetic on numbers, sizes and scalar data, as it appears in a declared size or bound.
struct Formula {
  enum class Kind : std::uint8_t { number, name, add, subtract, multiply, divide, floor_divide };
  Kind kind = Kind::number;
  double number = 0;
  std::string name;
  std::vector<Formula> operands;
};

struct DataBounds {
  Formula low;
  Formula high;
  bool low_open = false;
  bool high_open = false;
};

// A default as it was written: a number, a missing value or a list.
struct DataLiteral {
  enum class Kind : std::uint8_t { integer, real, missing, list };
  Kind kind = Kind::missing;
  std::int64_t integer = 0;
  double real = 0;
  std::vector<DataLiteral> items;
  Span span;
};

struct DataDeclaration {
  enum class Kind : std::uint8_t { boolean, integer, real, category, date };
  std::string name;
  Span span;
  Kind kind = Kind::real;
  // A name that is neither data nor yet known takes its value from this array.
  std::vector<Formula> sizes;
  // `real[T, *]`: `sizes` holds T alone.
  bool ragged = false;
  std::optional<DataBounds> bounds;
  std::optional<DataLiteral> default_value;
  // `from a, b`
  std::vector<std::string> columns;
  // `category[N] of G`
  std::string label_count;
  std::optional<std::int64_t> every;
  // Stands for `observe("name", D)` without a declaration: it may be absent.
  bool implicit = false;
  // The index by which messages and results name the first element.
  std::int64_t first_index = 0;

  // Categories are numbered from 0, and dates are days since 1970-01-01.
  [[nodiscard]] Type type() const {
    if (kind == Kind::boolean) return Type::boolean;
    return kind == Kind::real ? Type::real : Type::integer;
  }
};

// The values of one declaration, in row-major order.
struct DataArray {
  std::string name;
  Type type = Type::real;
  // Empty for a scalar. Ragged rows give their number and the length of the longest.
  std::vector<std::int64_t> shape;
  // For ragged rows only: where each begins, and then where the last ends.
  std::vector<std::int64_t> row_starts;
  // Reals are in the first, and integers and booleans in the second. A missing value is stored as 0.
  std::vector<double> reals;
  std::vector<std::int64_t> integers;
  // One flag for each value, or empty if none is missing.
  std::vector<std::uint8_t> missing;
  // The file that gave the values, and the line of each row in it (0 for an absent row), where known.
  std::string file;
  std::vector<std::uint32_t> lines;
  // That of its declaration.
  std::int64_t first_index = 0;
  // For data that arrives while the model runs, how many of its latest values are kept: a power of two. The values
  // above are then only a sample, which shows whether any may be missing.
  std::int64_t ring = 0;

  [[nodiscard]] std::size_t size() const { return type == Type::real ? reals.size() : integers.size(); }
  [[nodiscard]] double at(std::size_t i) const {
    return type == Type::real ? reals[i] : static_cast<double>(integers[i]);
  }
};

struct Dataset {
  // In the order of the declarations; implicit ones that nothing filled are left out.
  std::vector<DataArray> arrays;
  // Sizes that the arrays settled, such as N and G.
  std::map<std::string, std::int64_t> sizes;
  // The sorted labels of categories, under the name of their count.
  std::map<std::string, std::vector<std::string>> labels;
  std::vector<std::string> defaults_used;
  std::vector<std::string> ignored_columns;
  // What was read one way although the file may mean another.
  std::vector<Diagnostic> warnings;
};

}  // namespace mote
