#include "api/series_loop.hpp"

#include <algorithm>

#include "frontend/walk.hpp"

namespace mote::api {
namespace {

// The size that a loop runs up to, as in `range(T)` or `range(len(y))`; or nothing.
std::string length_of(const ast::File& file, const ast::Statement& statement) {
  const auto* loop = std::get_if<ast::For>(&statement.node);
  if (loop == nullptr) return "";
  const auto* measured = frontend::call_of(*loop->high, "len");
  const auto* name = std::get_if<ast::Name>(
      &(measured != nullptr && measured->size() == 1 ? measured->front().value : loop->high)->node);
  for (const DataDeclaration& declaration : file.data) {
    if (name == nullptr || declaration.sizes.empty() || declaration.implicit) continue;
    const std::string& length = declaration.sizes[0].name;
    if (!length.empty() && name->text == (measured != nullptr ? declaration.name : length)) return length;
  }
  return "";
}

const std::string* name_in(const ast::Expression& expression) {
  const auto* name = std::get_if<ast::Name>(&expression.node);
  return name != nullptr ? &name->text : nullptr;
}

bool is_series_data(const ast::File& file, const ast::Expression& expression, const std::string& length) {
  const std::string* name = name_in(expression);
  return name != nullptr && std::ranges::any_of(file.data, [&](const DataDeclaration& declaration) {
           return declaration.name == *name && has_length(declaration, length);
         });
}

class Foresight {
 public:
  Foresight(const ast::File& file, const SeriesLoop& series) : file_(file), series_(series) {}

  void inspect(const ast::Block& block, bool in_loop = false) {
    frontend::for_each_statement(block, [&](const ast::Statement& statement) {
      const auto* declared = std::get_if<ast::Declare>(&statement.node);
      frontend::for_each_child(statement, [&](const ast::Expr& child) {
        if (declared == nullptr || !is_length(file_, *child, series_.length)) return inspect(*child, in_loop);
        long_arrays_.insert(declared->name.text);
      });
    });
  }

  bool found = false;

 private:
  [[nodiscard]] bool is_long(const ast::Expression& expression) const {
    const std::string* name = name_in(expression);
    return is_series_data(file_, expression, series_.length) || (name != nullptr && long_arrays_.contains(*name));
  }

  // A number, or the loop's counter, perhaps less a number.
  [[nodiscard]] bool is_past(const ast::Expression& row, bool in_loop) const {
    const auto is_number = [](const ast::Expression& one) { return std::holds_alternative<ast::Literal>(one.node); };
    if (const auto* difference = std::get_if<ast::Binary>(&row.node)) {
      return difference->op == ast::BinaryOperator::subtract && is_number(*difference->right) &&
             is_past(*difference->left, in_loop);
    }
    const std::string* name = name_in(row);
    return is_number(row) || (in_loop && name != nullptr && *name == series_.loop->variable.text);
  }

  void inspect(const ast::Expression& expression, bool in_loop) {
    found |= is_long(expression) || is_length(file_, expression, series_.length);
    const auto* index = std::get_if<ast::Index>(&expression.node);
    const bool has_row = index != nullptr && is_long(*index->array) && !index->subscripts[0].slice;
    if (has_row && is_series_data(file_, *index->array, series_.length))
      found |= !is_past(*index->subscripts[0].low, in_loop);
    frontend::for_each_child(expression, [&](const ast::Expr& child) {
      if (!has_row || child != index->array) inspect(*child, in_loop);
    });
  }

  const ast::File& file_;
  const SeriesLoop& series_;
  // The model's own arrays of that length. Using one whole would tell the length.
  std::set<std::string> long_arrays_;
};

}  // namespace

std::optional<SeriesLoop> series_loop(const ast::File& file) {
  for (std::size_t position = 0; position < file.model.body.size(); ++position) {
    const ast::Statement& statement = *file.model.body[position];
    if (std::string length = length_of(file, statement); !length.empty())
      return SeriesLoop{position, &std::get<ast::For>(statement.node), std::move(length)};
  }
  return std::nullopt;
}

bool has_length(const DataDeclaration& declaration, const std::string& length) {
  return !declaration.implicit && !declaration.sizes.empty() && declaration.sizes[0].name == length;
}

bool is_length(const ast::File& file, const ast::Expression& expression, const std::string& length) {
  const auto* measured = frontend::call_of(expression, "len");
  if (measured != nullptr && !measured->empty()) return is_series_data(file, *measured->front().value, length);
  const std::string* name = name_in(expression);
  return name != nullptr && *name == length;
}

bool never_looks_ahead(const ast::File& file, const SeriesLoop& series) {
  if (file.guide || (series.loop->low && !std::holds_alternative<ast::Literal>(series.loop->low->node))) return false;
  Foresight foresight(file, series);
  foresight.inspect(file.constants);
  const ast::Block& body = file.model.body;
  foresight.inspect({body.begin(), body.begin() + static_cast<std::ptrdiff_t>(series.position)});
  foresight.inspect(series.loop->body, true);
  for (const ast::Function& function : file.functions) foresight.inspect(function.body);
  return !foresight.found;
}

}  // namespace mote::api
