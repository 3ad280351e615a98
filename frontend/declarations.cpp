#include "frontend/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/wording.hpp"
#include "frontend/expressions.hpp"

namespace mote::frontend {
namespace {

using Kind = DataDeclaration::Kind;

Kind read_kind(Cursor& cursor) {
  // In the order of Kind.
  const std::vector<std::string> kinds{"bool", "int", "real", "category", "date"};
  const auto found = std::ranges::find(kinds, cursor.peek().text);
  if (found == kinds.end()) {
    constexpr const char* choices = "`real`, `int`, `bool`, `category` or `date`";
    if (!cursor.at(TokenKind::name)) cursor.fail_expected(choices);
    cursor.fail(
        fmt::format("data is {}, not `{}`{}", choices, cursor.peek().text, suggestion(cursor.peek().text, kinds)));
  }
  cursor.advance();
  return static_cast<Kind>(found - kinds.begin());
}

void read_sizes(Cursor& cursor, WrittenDeclaration& written) {
  const Token first = cursor.advance();
  if (cursor.at("]")) cursor.fail_expected("a size, such as `N`");
  written.sizes =
      read_items(cursor, "]", [](Cursor& inside) { return inside.accept("*") ? nullptr : read_expression(inside); });
  if (written.sizes.size() == 2 && !written.sizes.back()) {
    written.declaration.ragged = true;
    written.sizes.pop_back();
  }
  if (std::ranges::count(written.sizes, ast::Expr()) > 0) {
    throw Error(cursor.span_from(first), "`*` stands for the second of two sizes only, as in `real[T, *]`");
  }
}

void read_bounds(Cursor& cursor, WrittenDeclaration& written) {
  DataBounds bounds{.low_open = cursor.accept("(")};
  if (!bounds.low_open && !cursor.accept("[")) cursor.fail_expected("an interval, such as `[0, inf)`");
  written.low = read_expression(cursor);
  cursor.expect(",");
  written.high = read_expression(cursor);
  bounds.high_open = cursor.accept(")");
  if (!bounds.high_open && !cursor.accept("]")) cursor.fail_expected("`]` or `)`");
  written.declaration.bounds = std::move(bounds);
}

std::string read_column(Cursor& cursor) {
  const std::string_view text = cursor.peek().text;
  if (cursor.accept(TokenKind::string)) return std::string(text.substr(1, text.size() - 2));
  if (cursor.at("in") || (!cursor.accept(TokenKind::name) && !cursor.accept(TokenKind::keyword))) {
    cursor.fail_expected("a column's name, plain or in quotes");
  }
  return std::string(text);
}

void read_clause(Cursor& cursor, WrittenDeclaration& written) {
  DataDeclaration& declaration = written.declaration;
  const Token word = cursor.advance();
  if (word.text == "in") {
    read_bounds(cursor, written);
  } else if (word.text == "=") {
    written.default_value = read_expression(cursor);
  } else if (word.text == "from") {
    declaration.columns.push_back(read_column(cursor));
    while (cursor.accept(",")) declaration.columns.push_back(read_column(cursor));
  } else if (word.text == "of") {
    if (declaration.kind != Kind::category) throw Error(cursor.span(word), "only a `category` has `of`");
    declaration.label_count = cursor.expect_name("a name for the number of labels").text;
  } else {
    if ((declaration.kind != Kind::date && declaration.kind != Kind::integer) || written.sizes.size() != 1 ||
        declaration.ragged) {
      throw Error(cursor.span(word), "`every` needs a `date` or an `int` with one size, as in `date[T] every 7`");
    }
    written.every = read_expression(cursor);
  }
}

std::optional<Formula::Kind> formula_kind(ast::BinaryOperator op) {
  switch (op) {
    case ast::BinaryOperator::add: return Formula::Kind::add;
    case ast::BinaryOperator::subtract: return Formula::Kind::subtract;
    case ast::BinaryOperator::multiply: return Formula::Kind::multiply;
    case ast::BinaryOperator::divide: return Formula::Kind::divide;
    case ast::BinaryOperator::floor_divide: return Formula::Kind::floor_divide;
    default: return std::nullopt;
  }
}

Formula combine(Formula::Kind kind, Formula left, Formula right) {
  Formula formula{.kind = kind};
  formula.operands.push_back(std::move(left));
  formula.operands.push_back(std::move(right));
  return formula;
}

Formula as_formula(const ast::Expression& expression, const Constants& constants) {
  if (const auto number = fold(expression, constants)) {
    if (std::isnan(as_real(*number))) throw Error(expression.span, "this is nan");
    return {.number = as_real(*number)};
  }
  if (const auto* name = std::get_if<ast::Name>(&expression.node)) {
    if (!constants.contains(name->text)) return {.kind = Formula::Kind::name, .name = name->text};
    throw Error(expression.span, fmt::format("`{}` is not a plain number, so a declaration cannot use it; write its "
                                             "arithmetic here instead",
                                             name->text));
  }
  const auto* unary = std::get_if<ast::Unary>(&expression.node);
  if (unary != nullptr && unary->op == ast::UnaryOperator::negate) {
    return combine(Formula::Kind::subtract, {}, as_formula(*unary->operand, constants));
  }
  const auto* binary = std::get_if<ast::Binary>(&expression.node);
  if (const auto kind = binary != nullptr ? formula_kind(binary->op) : std::nullopt) {
    return combine(*kind, as_formula(*binary->left, constants), as_formula(*binary->right, constants));
  }
  throw Error(expression.span,
              "the sizes and bounds of data may only use `+ - * / //` on numbers, constants, sizes and scalar data");
}

Formula as_size(const ast::Expression& expression, const Constants& constants) {
  Formula size = as_formula(expression, constants);
  if (size.number < 0 || std::isinf(size.number) || size.number != std::floor(size.number)) {
    throw Error(expression.span,
                fmt::format("a size must be a whole number, at least 0, but is {}", number_text(size.number)));
  }
  return size;
}

DataLiteral as_literal(const ast::Expression& expression, const Constants& constants) {
  DataLiteral literal{.span = expression.span};
  if (const auto* list = std::get_if<ast::List>(&expression.node)) {
    literal.kind = DataLiteral::Kind::list;
    for (const ast::Expr& item : list->items) literal.items.push_back(as_literal(*item, constants));
    return literal;
  }
  const auto number = fold(expression, constants);
  const std::string_view text = expression.span.text();
  if (!number && (text == "NA" || text == "null" || text == "NaN" || text == "nan")) return literal;
  if (!number || std::isnan(as_real(*number))) {
    throw Error(expression.span, "a default must be a number, arithmetic on constants, `NA`, or a list of these");
  }
  const auto* integer = std::get_if<std::int64_t>(&*number);
  literal.kind = integer != nullptr ? DataLiteral::Kind::integer : DataLiteral::Kind::real;
  literal.integer = integer != nullptr ? *integer : 0;
  literal.real = as_real(*number);
  return literal;
}

// "y", "y[{i}]", "y[{i},2]" and "y[{i}][{j}]" all name the data y.
void declare_observed(const ast::Expression& address, std::set<std::string>& declared,
                      std::vector<DataDeclaration>& data) {
  if (const auto* choice = std::get_if<ast::Conditional>(&address.node)) {
    declare_observed(*choice->then, declared, data);
    declare_observed(*choice->otherwise, declared, data);
  }
  const auto* string = std::get_if<ast::String>(&address.node);
  if (string == nullptr) return;
  const std::size_t bracket = string->pieces.front().find('[');
  const bool indexed = bracket != std::string::npos;
  if (indexed ? !string->pieces.back().ends_with(']') : !string->holes.empty()) return;
  DataDeclaration declaration{
      .name = string->pieces.front().substr(0, bracket), .span = address.span, .implicit = true};
  if (declaration.name.empty() || !declared.insert(declaration.name).second) return;
  for (const char c : fmt::format("{}", fmt::join(string->pieces, "")).substr(declaration.name.size())) {
    if (c != '[' && c != ',') continue;
    std::string size = fmt::format("size {} of {}", declaration.sizes.size() + 1, declaration.name);
    declaration.sizes.push_back({.kind = Formula::Kind::name, .name = std::move(size)});
  }
  data.push_back(std::move(declaration));
}

}  // namespace

WrittenDeclaration read_data_declaration(Cursor& cursor) {
  cursor.expect("data");
  if (cursor.at(TokenKind::newline) || cursor.at(":") || cursor.at(TokenKind::name, 1) || cursor.at(",", 1) ||
      cursor.at(TokenKind::newline, 1) || cursor.at("=", 1)) {
    cursor.fail("data is declared one name at a time and with its type, as in `data y: real[N]`");
  }
  const ast::Identifier name = cursor.expect_name("the name of data");
  cursor.expect(":");
  WrittenDeclaration written{.declaration = {.name = name.text, .span = name.span, .kind = read_kind(cursor)}};
  if (cursor.at("[")) read_sizes(cursor, written);
  Names seen;
  while (cursor.at("in") || cursor.at("=") || cursor.at("from") || cursor.at("of") || cursor.at("every")) {
    if (!seen.insert(cursor.peek().text).second) {
      cursor.fail(fmt::format("this declaration has `{}` twice", cursor.peek().text));
    }
    read_clause(cursor, written);
  }
  return written;
}

void add_free_names(const WrittenDeclaration& written, Names& names) {
  for (const ast::Expr& size : written.sizes) add_free_names(size, names);
  for (const ast::Expr& part : {written.low, written.high, written.default_value, written.every}) {
    if (part) add_free_names(part, names);
  }
}

DataDeclaration resolve(const WrittenDeclaration& written, const Constants& constants) {
  DataDeclaration declaration = written.declaration;
  for (const ast::Expr& size : written.sizes) declaration.sizes.push_back(as_size(*size, constants));
  if (auto& bounds = declaration.bounds) {
    bounds->low = as_formula(*written.low, constants);
    bounds->high = as_formula(*written.high, constants);
    const bool known = bounds->low.kind == Formula::Kind::number && bounds->high.kind == Formula::Kind::number;
    const bool open = bounds->low_open || bounds->high_open;
    if (known && (open ? bounds->low.number >= bounds->high.number : bounds->low.number > bounds->high.number)) {
      throw Error(written.low->span, fmt::format("the bounds of `{}` hold no value", declaration.name));
    }
  }
  if (written.default_value) declaration.default_value = as_literal(*written.default_value, constants);
  if (written.every) {
    const auto step = fold(*written.every, constants);
    if (!step || !std::holds_alternative<std::int64_t>(*step) || as_real(*step) <= 0) {
      throw Error(written.every->span, "the step after `every` must be a positive int");
    }
    declaration.every = std::get<std::int64_t>(*step);
  }
  if (constants.contains(declaration.label_count)) {
    throw Error(declaration.span, fmt::format("`{}` is a constant, so it cannot also count the labels of `{}`",
                                              declaration.label_count, declaration.name));
  }
  return declaration;
}

void add_implicit_data(ast::File& file) {
  std::set<std::string> declared;
  for (const DataDeclaration& declaration : file.data) declared.insert(declaration.name);
  const ExpressionVisitor visit = [&](const ast::Expr& expression) {
    const auto* arguments = call_of(*expression, "observe");
    if (arguments != nullptr && arguments->size() == 2)
      declare_observed(*arguments->front().value, declared, file.data);
  };
  const auto search = [&](const ast::Block& block) {
    for_each_statement(block, [&](const ast::Statement& statement) {
      for_each_child(statement, [&](const ast::Expr& child) { for_each_expression(child, visit); });
    });
  };
  search(file.constants);
  for (const ast::Function& function : file.functions) search(function.body);
  search(file.model.body);
}

}  // namespace mote::frontend
