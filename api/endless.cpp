#include "api/endless.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mote/filter.hpp>

#include "api/series_loop.hpp"
#include "frontend/walk.hpp"
#include "io/bind.hpp"
#include "io/sizes.hpp"

namespace mote::api {
namespace {

constexpr std::int64_t endless_rows = std::int64_t{1} << 40;
constexpr std::int64_t widest_row = std::int64_t{1} << 20;

// Only the loop's own bound may ask how long the series is.
void require_length_unused(const ast::File& file, const ast::For& loop, const std::string& length) {
  const auto check = [&](const ast::Expr& inner) {
    if (inner != loop.high && is_length(file, *inner, length))
      throw Error(inner->span,
                  "an online filter does not know the length of the series, so only the loop's bound may use it");
  };
  const auto check_block = [&](const ast::Block& block) {
    frontend::for_each_statement(block, [&](const ast::Statement& statement) {
      frontend::for_each_child(statement, [&](const ast::Expr& child) { frontend::for_each_expression(child, check); });
    });
  };
  check_block(file.constants);
  check_block(file.model.body);
  for (const ast::Function& function : file.functions) check_block(function.body);
}

// What the model would report if the series ended now: what it returns, if that follows the loop at once, and else
// the variables that it draws on every path.
std::vector<ast::Argument> running_results(const ast::File& file, std::size_t position) {
  const ast::Block& body = file.model.body;
  if (position + 1 < body.size()) {
    if (const auto* leave = std::get_if<ast::Return>(&body[position + 1]->node)) return leave->results;
  }
  std::vector<ast::Argument> results;
  ast::Block statements(body.begin(), body.begin() + static_cast<std::ptrdiff_t>(position));
  std::ranges::copy(std::get<ast::For>(body[position]->node).body, std::back_inserter(statements));
  for (const auto& statement : statements) {
    const auto* draw = std::get_if<ast::Draw>(&statement->node);
    const auto* name = draw != nullptr ? std::get_if<ast::Name>(&draw->target->node) : nullptr;
    if (name != nullptr && std::ranges::find(file.data, name->text, &DataDeclaration::name) == file.data.end())
      results.push_back({{name->text, draw->target->span}, draw->target});
  }
  return results;
}

ast::File ending_with_loop(const ast::File& file, std::size_t position) {
  ast::Statement outer = *file.model.body[position];
  ast::Block& body = std::get<ast::For>(outer.node).body;
  std::set<std::string> recorded;
  frontend::for_each_statement(body, [&](const ast::Statement& statement) {
    if (const auto* record = std::get_if<ast::Record>(&statement.node)) recorded.insert(record->name.text);
  });
  for (const ast::Argument& result : running_results(file, position)) {
    if (!recorded.insert(result.name.text).second) continue;
    body.push_back(
        std::make_shared<ast::Statement>(ast::Statement{result.value->span, ast::Record{result.name, result.value}}));
  }
  ast::File cut = file;
  cut.model.body.resize(position);
  cut.model.body.push_back(std::make_shared<ast::Statement>(std::move(outer)));
  return cut;
}

std::int64_t first_row_of(const ast::For& loop) {
  if (!loop.low) return 0;
  const auto* literal = std::get_if<ast::Literal>(&loop.low->node);
  const auto* start = literal != nullptr ? std::get_if<std::int64_t>(&literal->value) : nullptr;
  if (start == nullptr) throw Error(loop.low->span, "an online filter's loop must start at a plain number");
  return *start;
}

// Rows that the model's text gives by default make way for those that will arrive.
Dataset bind_without_rows(std::vector<DataDeclaration> declarations, const std::string& length, const Data& data) {
  for (DataDeclaration& declaration : declarations) {
    if (declaration.name == length) declaration.default_value.reset();
    if (!has_length(declaration, length)) continue;
    declaration.default_value = {.kind = DataLiteral::Kind::list, .span = declaration.span};
    if (declaration.kind == DataDeclaration::Kind::category)
      throw Error(declaration.span,
                  "an online filter cannot number labels that it has yet to see; declare them as `int`");
  }
  return io::bind(declarations, data);
}

// Turns the array into a ring, and returns what it held.
Stream open_stream(const DataDeclaration& declaration, DataArray& array, Dataset& dataset) {
  Stream stream{.low = -HUGE_VAL, .high = HUGE_VAL, .past = array};
  if (!declaration.columns.empty() && array.shape.size() == 2) {
    array.shape[1] = std::ssize(declaration.columns);
    if (dataset.sizes.contains(declaration.sizes[1].name)) dataset.sizes[declaration.sizes[1].name] = array.shape[1];
  }
  if (declaration.ragged) array.shape[1] = Filter::longest_row;
  for (std::size_t d = 1; d < array.shape.size(); ++d) stream.width *= std::min(array.shape[d], widest_row + 1);
  if (stream.width == 0 || stream.width > widest_row) {
    throw Error(declaration.span, fmt::format("an online filter must know the size of a row of `{}`, from 1 to {} "
                                              "values; declare that size as a number or as data",
                                              array.name, widest_row));
  }
  array.shape[0] = endless_rows;
  array.ring = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>((Filter::history + 2) * stream.width));
  array.missing.assign(declaration.ragged ? 0 : 1, 0);
  array.row_starts.assign(declaration.ragged ? 1 : 0, 0);
  array.lines.clear();
  return stream;
}

double bound_value(const Formula& formula, const DataDeclaration& declaration, const Dataset& dataset) {
  return io::evaluate(formula, [&](const std::string& name) {
    if (const auto size = dataset.sizes.find(name); size != dataset.sizes.end())
      return static_cast<double>(size->second);
    const auto scalar = std::ranges::find(dataset.arrays, name, &DataArray::name);
    if (scalar == dataset.arrays.end() || !scalar->shape.empty())
      throw Error(declaration.span, fmt::format("`{}` is neither a size nor a single value of data", name));
    return scalar->at(0);
  });
}

}  // namespace

Endless make_endless(const ast::File& file, const Data& data) {
  if (file.language == ast::Language::stan)
    throw Error("a Stan program needs all its data before its first draw, so it has no online filter; use `mote run`");
  if (file.guide)
    throw Error(file.guide->name.span, "a guide draws the whole series at once; in an online filter, use `via`");
  const std::optional<SeriesLoop> series = series_loop(file);
  if (!series)
    throw Error("an online filter needs a loop such as `for t in range(T)`, where T is the length of the data");
  const std::string& length = series->length;
  const ast::For& loop = *series->loop;
  Endless endless{.file = ending_with_loop(file, series->position), .first_row = first_row_of(loop)};
  require_length_unused(endless.file, loop, length);

  Dataset dataset = bind_without_rows(file.data, length, data);
  if (dataset.sizes.contains(length)) dataset.sizes[length] = endless_rows;
  for (DataArray& array : dataset.arrays) {
    if (array.name == length) array.integers.at(0) = endless_rows;
    const auto declaration = std::ranges::find(file.data, array.name, &DataDeclaration::name);
    if (!has_length(*declaration, length)) continue;
    Stream& stream = endless.streams.emplace_back(open_stream(*declaration, array, dataset));
    stream.declaration = static_cast<int>(declaration - file.data.begin());
    if (!declaration->bounds) continue;
    stream.low = bound_value(declaration->bounds->low, *declaration, dataset);
    stream.high = bound_value(declaration->bounds->high, *declaration, dataset);
  }
  endless.dataset = std::make_shared<Dataset>(std::move(dataset));
  return endless;
}

std::vector<double> row_of(const DataArray& array, std::int64_t row) {
  const bool ragged = !array.row_starts.empty();
  const std::int64_t width = static_cast<std::int64_t>(array.size()) / array.shape[0];
  std::vector<double> values;
  for (std::int64_t i = ragged ? array.row_starts[row] : row * width;
       i < (ragged ? array.row_starts[row + 1] : (row + 1) * width); ++i)
    values.push_back(!array.missing.empty() && array.missing[i] != 0 ? std::nan("") : array.at(i));
  return values;
}

}  // namespace mote::api
