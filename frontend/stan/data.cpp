// The data block, and the checks on declared constraints.
#include <fmt/format.h>

#include <limits>

#include "frontend/stan/translator.hpp"

namespace mote::frontend::stan {

std::optional<Formula> Translator::formula(const Expression& expression) {
  using enum Formula::Kind;
  if (!expression.present()) return std::nullopt;
  const Typed value = translate(expression);
  if (value.type.rank() > 0) return std::nullopt;
  if (const auto* literal = std::get_if<ast::Literal>(&value.code->node)) {
    return Formula{.number = std::visit([](auto x) { return static_cast<double>(x); }, literal->value)};
  }
  if (expression.kind == Expression::Kind::name) return Formula{.kind = name, .name = expression.text};
  constexpr int tallest = 16;
  const std::size_t symbol = std::string_view("+-*").find(expression.text);
  if (expression.kind != Expression::Kind::call || symbol == std::string_view::npos || expression.height > tallest) {
    return std::nullopt;
  }
  Formula result{.kind = std::array{add, subtract, multiply}.at(symbol)};
  result.operands.resize(2 - expression.parts.size());
  for (const Expression& part : expression.parts) {
    auto operand = formula(part);
    if (!operand) return std::nullopt;
    result.operands.push_back(std::move(*operand));
  }
  return result;
}

void Translator::require_bare_declaration(const Statement& statement) const {
  if (statement.kind != Statement::Kind::declaration || statement.declaration.value.present()) {
    throw Error(statement.span, fmt::format("the {} block holds only declarations, without values",
                                            section_names.at(static_cast<std::size_t>(section_))));
  }
}

void Translator::declare_data(const Statement& statement) {
  require_bare_declaration(statement);
  const Declaration& declared = statement.declaration;
  declare(declared);
  const bool integral = declared.type.integral();
  DataDeclaration data{.name = declared.name.text,
                       .span = declared.name.span,
                       .kind = integral ? DataDeclaration::Kind::integer : DataDeclaration::Kind::real,
                       .first_index = 1};
  // The data settles a size that no Formula can give, and `check_data` compares the two.
  for (std::size_t d = 0; d < declared.sizes.size(); ++d) {
    data.sizes.push_back(
        formula(declared.sizes[d]).value_or(Formula{.kind = Formula::Kind::name, .name = size_name(data.name, d)}));
  }
  const auto low = formula(declared.lower);
  const auto high = formula(declared.upper);
  if (low || high || integral) {
    // Stan's integers have 32 bits.
    const double most = integral ? std::numeric_limits<std::int32_t>::max() : std::numeric_limits<double>::infinity();
    data.bounds = {low.value_or(Formula{.number = -most - 1}), high.value_or(Formula{.number = most})};
  }
  file_.data.push_back(std::move(data));
  introduce(declared.name, declared.type, false);
}

void Translator::check_data(const Declaration& declaration, Enforcement enforcement, ast::Block& into) {
  for (std::size_t d = 0; d < declaration.sizes.size(); ++d) {
    const Expression& size = declaration.sizes[d];
    if (formula(size)) continue;
    const std::string code = fmt::format(R"({}(found == wanted, "{} must be ", wanted, ", but is ", found))",
                                         enforcement, size_name(declaration.name.text, d));
    const Bindings bindings{{"found", make_name(size.span, size_name(declaration.name.text, d))},
                            {"wanted", translate(size).code}};
    into.push_back(make_statement(size.span, ast::Evaluate{templates_.expression(code, bindings, size.span)}));
  }
  Declaration rest = declaration;
  if (formula(rest.lower)) rest.lower = {};
  if (formula(rest.upper)) rest.upper = {};
  append_checks(rest, enforcement, into);
}

ast::Block Translator::for_each_structure(const Declaration& declaration, std::string_view verb,
                                          std::vector<ast::Expr> more) {
  const Span& span = declaration.name.span;
  const std::vector<ast::Expr> sizes = declare(declaration).sizes;
  const auto counter = [&](int d) { return ast::Identifier{fmt::format("index{}__", d), span}; };
  ast::Expr one = make_name(span, declaration.name.text);
  for (int d = 0; d < declaration.type.arrays; ++d) {
    one = make_index(span, one, {{.low = make_name(span, counter(d).text), .span = span}}, true);
  }
  more.insert(more.begin(), {one, sizes[declaration.type.arrays], sizes.back()});
  ast::Block body = templates_.splice(fmt::format("{}_{}", verb, declaration.word->name), more, span);
  for (int d = declaration.type.arrays - 1; d >= 0; --d) {
    body = {make_statement(span, ast::For{counter(d), templates_.expression("1", {}, span),
                                          templates_.expression("n + 1", {{"n", sizes[d]}}, span), body})};
  }
  return body;
}

void Translator::append_checks(const Declaration& declaration, Enforcement enforcement, ast::Block& into) {
  if (declaration.word == nullptr) return;
  const auto& [name, span] = declaration.name;
  const std::size_t before = into.size();
  for (const Expression* limit : {&declaration.lower, &declaration.upper}) {
    if (!limit->present()) continue;
    const bool upper = limit == &declaration.upper;
    const std::string code = fmt::format(R"({}(x {} limit, "`{}` must be at {} ", limit, ", but holds ", x))",
                                         enforcement, upper ? "<=" : ">=", name, upper ? "most" : "least");
    const Bindings bindings{{"x", make_name(span, name)}, {"limit", bound(*limit, declaration.type, 0, span)}};
    into.push_back(make_statement(span, ast::Evaluate{templates_.expression(code, bindings, span)}));
  }
  if (declaration.word->structured) {
    const bool of_form = enforcement == assume && !declaration.word->name.ends_with("ordered");
    const std::vector more{make_name(span, of_form ? "assume_form__" : enforcement),
                           make_string(span, fmt::format("`{}`", name))};
    std::ranges::move(for_each_structure(declaration, "check", more), std::back_inserter(into));
  }
  // Such a constraint may cut the prior, by an unknown mass.
  if (section_ == Section::transformed_parameters && into.size() > before) file_.has_evidence = false;
}

}  // namespace mote::frontend::stan
