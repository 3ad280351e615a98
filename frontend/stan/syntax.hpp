// A Stan program as it is written, before its types are known.
#pragma once

#include <array>
#include <set>

#include "frontend/ast.hpp"
#include "frontend/stan/types.hpp"

namespace mote::frontend::stan {

struct Expression {
  enum class Kind : std::uint8_t {
    // Stands for a bound or an end of a range that is left out.
    absent,
    integer,
    real,
    string,
    name,
    // Also an operator, whose text is its symbol.
    call,
    conditional,
    // The parts are the array and its subscripts.
    index,
    range,
    array,
    row,
  };
  Kind kind = Kind::absent;
  Span span;
  std::string text;
  std::vector<Expression> parts;
  int height = 0;

  [[nodiscard]] bool present() const { return kind != Kind::absent; }
};

struct Declaration {
  ast::Identifier name;
  const TypeWord* word = nullptr;
  Type type;
  // One for each dimension, those of the array first.
  std::vector<Expression> sizes;
  Expression lower;
  Expression upper;
  Expression offset;
  Expression multiplier;
  Expression value;
};

struct Statement {
  enum class Kind : std::uint8_t {
    declaration,
    // The parts are the target and the value. The text is the operator of a compound assignment.
    assignment,
    // The parts are the outcome, the distribution's call, and the two bounds of a truncation if there is one.
    distribution,
    increment,
    call,
    // The body has one statement, or two with an `else`.
    if_else,
    // The parts are the two ends of the range, or a container.
    for_loop,
    while_loop,
    block,
    // The text says which: break or continue.
    jump,
    leave,
    // The text says which: print, reject or fatal_error.
    message,
  };
  Kind kind = Kind::block;
  Span span;
  std::string text;
  std::vector<Expression> parts;
  std::vector<Statement> body;
  // The name also serves as a loop's variable.
  Declaration declaration;
};

struct Function {
  ast::Identifier name;
  Type result;
  std::vector<Declaration> parameters;
  // Absent from a forward declaration.
  std::optional<Statement> body;
};

enum class Section : std::uint8_t {
  functions,
  data,
  transformed_data,
  parameters,
  transformed_parameters,
  model,
  generated_quantities
};

inline constexpr std::array<std::string_view, 7> section_names{
    "functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities"};

struct Program {
  std::vector<Function> functions;
  std::array<std::vector<Statement>, section_names.size()> sections;

  [[nodiscard]] const std::vector<Statement>& operator[](Section section) const {
    return sections.at(static_cast<std::size_t>(section));
  }
};

// Adds the variables that the expression reads.
inline void add_variables(const Expression& expression, std::set<std::string>& names) {
  if (expression.kind == Expression::Kind::name) names.insert(expression.text);
  for (const Expression& part : expression.parts) add_variables(part, names);
}

// `a` for `a[i][j]`.
inline const Expression& root_of(const Expression& expression) {
  return expression.kind == Expression::Kind::index ? root_of(expression.parts[0]) : expression;
}

inline void add_assigned(const Statement& statement, std::set<std::string>& names) {
  if (statement.kind == Statement::Kind::assignment) names.insert(root_of(statement.parts[0]).text);
  for (const Statement& inner : statement.body) add_assigned(inner, names);
}

}  // namespace mote::frontend::stan
