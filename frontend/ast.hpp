// The syntax tree of a model file. Nodes are immutable and shared, so a tree is cheap to copy and edit.
#pragma once

#include <cstdint>
#include <memory>
#include <mote/dataset.hpp>
#include <mote/error.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/language.hpp"

namespace mote::ast {

struct Expression;
using Expr = std::shared_ptr<const Expression>;

struct Identifier {
  std::string text;
  Span span;
};

// `inf` and `pi` are literals too.
struct Literal {
  std::variant<bool, std::int64_t, double> value;
};

struct Name {
  std::string text;
};

// "x[{i}]": one more piece than holes, each hole standing between two pieces.
struct String {
  std::vector<std::string> pieces;
  std::vector<Expr> holes;
};

struct List {
  std::vector<Expr> items;
};

// Two or more parts in round brackets.
struct Tuple {
  std::vector<Expr> parts;
};

enum class UnaryOperator : std::uint8_t { negate, logical_not };

struct Unary {
  UnaryOperator op;
  Expr operand;
};

enum class BinaryOperator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  matrix_product,
  logical_and,
  logical_or
};

struct Binary {
  BinaryOperator op;
  Expr left;
  Expr right;
};

enum class Relation : std::uint8_t { equal, not_equal, less, less_equal, greater, greater_equal };

// `a < b <= c`: one more operand than relations.
struct Comparison {
  std::vector<Expr> operands;
  std::vector<Relation> relations;
};

struct Conditional {
  Expr condition;
  Expr then;
  Expr otherwise;
};

struct Lambda {
  std::vector<Identifier> parameters;
  Expr body;
  // The names that the body reads and the parameters do not bind, sorted.
  std::vector<std::string> free_names;
};

// `name` is empty for an argument given by position.
struct Argument {
  Identifier name;
  Expr value;
};

// `sample`, `observe`, `factor` and `condition` are calls like any other.
struct Call {
  Expr callee;
  std::vector<Argument> arguments;
};

// `low` alone is an index. Either end of a slice may be null.
struct Subscript {
  Expr low;
  Expr high;
  bool slice = false;
  Span span;
};

struct Index {
  Expr array;
  std::vector<Subscript> subscripts;
};

struct Expression {
  Span span;
  std::variant<Literal, Name, String, List, Tuple, Unary, Binary, Comparison, Conditional, Lambda, Call, Index> node;
};

struct Statement;
using Block = std::vector<std::shared_ptr<const Statement>>;

// `a: real[n]`; without sizes, a scalar.
struct Declare {
  Identifier name;
  Type type = Type::real;
  std::vector<Expr> sizes;
};

// The target is a Name, an Index of a Name (`m[i][j]` is parsed as `m[i, j]` here), or a Tuple of targets.
// `x += e` is parsed as `x = x + e`.
struct Assign {
  Expr target;
  Expr value;
};

// The target is a Name or an Index of a Name. `declared` is set for `a: real[n] ~ D`, `proposal` for `via`.
struct Draw {
  Expr target;
  std::optional<Declare> declared;
  Expr distribution;
  Expr proposal;
};

// A call made for its effect.
struct Evaluate {
  Expr call;
};

struct If {
  Expr condition;
  Block then;
  Block otherwise;
};

// `low` is null for `range(n)`.
struct For {
  Identifier variable;
  Expr low;
  Expr high;
  Block body;
};

struct While {
  Expr condition;
  Block body;
};

// `record x` has the name x.
struct Record {
  Identifier name;
  Expr value;
  // Stands for a result of the model's `return`, and so gains no counters.
  bool result = false;
};

// Each result is named: by the user, after its variable, `value` if it stands alone, and else by its text.
struct Return {
  std::vector<Argument> results;
};

// Has no syntax: a query puts one before a statement, to ask about an expression there.
struct Probe {
  Expr value;
};

// `skip` leaves no statement behind. A compound statement's span covers its first line only.
struct Statement {
  Span span;
  std::variant<Declare, Assign, Draw, Evaluate, If, For, While, Record, Return, Probe> node;
};

struct Function {
  Identifier name;
  std::vector<Identifier> parameters;
  Block body;
};

struct File {
  std::shared_ptr<const Source> source;
  std::vector<DataDeclaration> data;
  // Top-level assignments, which the model, the guide and the functions all see. Without a `model`
  // block these are the leading assignments to plain names that nothing else in the model assigns
  // and that call no `def`, `sample`, `observe`, `factor` or `condition`.
  Block constants;
  std::vector<Function> functions;
  Function model;
  std::optional<Function> guide;

  Language language = Language::mote;
  // False if the model may leave out normalising constants.
  bool has_evidence = true;
  std::vector<Diagnostic> warnings;
};

}  // namespace mote::ast
