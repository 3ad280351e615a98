#include "frontend/constants.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace mote::frontend {
namespace {

using ast::BinaryOperator;

const std::string* assigned_name(const ast::Statement& statement) {
  const auto* assign = std::get_if<ast::Assign>(&statement.node);
  const auto* name = assign != nullptr ? std::get_if<ast::Name>(&assign->target->node) : nullptr;
  return name != nullptr ? &name->text : nullptr;
}

void add_reads(const ast::Block& block, Names& names) {
  for_each_statement(block, [&](const ast::Statement& statement) { names.merge(reads(statement)); });
}

// Nothing where the result is no int, or where the run would report a fault.
std::optional<Number> fold_integers(BinaryOperator op, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  bool failed = true;
  if (op == BinaryOperator::add) failed = __builtin_add_overflow(a, b, &result);
  if (op == BinaryOperator::subtract) failed = __builtin_sub_overflow(a, b, &result);
  if (op == BinaryOperator::multiply) failed = __builtin_mul_overflow(a, b, &result);
  if ((op == BinaryOperator::floor_divide || op == BinaryOperator::modulo) && b != 0 && (b != -1 || a != INT64_MIN)) {
    const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    if (op == BinaryOperator::modulo) return rounded_up ? (a % b) + b : a % b;
    return rounded_up ? (a / b) - 1 : a / b;
  }
  if (op == BinaryOperator::power && b < 64) {
    result = 1;
    failed = false;
    for (std::int64_t i = 0; i < b && !failed; ++i) failed = __builtin_mul_overflow(result, a, &result);
  }
  return failed ? std::nullopt : std::optional<Number>(result);
}

std::optional<Number> fold_binary(BinaryOperator op, const Number& left, const Number& right) {
  const double a = as_real(left);
  const double b = as_real(right);
  const bool gives_real = op == BinaryOperator::divide || (op == BinaryOperator::power && b < 0);
  if (std::holds_alternative<std::int64_t>(left) && std::holds_alternative<std::int64_t>(right) && !gives_real) {
    return fold_integers(op, std::get<std::int64_t>(left), std::get<std::int64_t>(right));
  }
  switch (op) {
    case BinaryOperator::add: return a + b;
    case BinaryOperator::subtract: return a - b;
    case BinaryOperator::multiply: return a * b;
    case BinaryOperator::divide: return b == 0 ? std::nullopt : std::optional<Number>(a / b);
    case BinaryOperator::power: return std::pow(a, b);
    default: return std::nullopt;
  }
}

std::optional<Number> fold_call(const ast::Expression& expression, const Constants& constants) {
  using Function = double (*)(double);
  for (const auto& [name, function] : {std::pair<const char*, Function>{"sqrt", [](double x) { return std::sqrt(x); }},
                                       {"exp", [](double x) { return std::exp(x); }},
                                       {"log", [](double x) { return std::log(x); }}}) {
    const auto* arguments = call_of(expression, name);
    if (arguments == nullptr || arguments->size() != 1 || constants.contains(name)) continue;
    if (const auto argument = fold(*arguments->front().value, constants)) return function(as_real(*argument));
  }
  return std::nullopt;
}

}  // namespace

void separate_constants(ast::File& file, const Names& data, Names data_reads) {
  const ast::Block statements = std::exchange(file.model.body, {});
  std::map<std::string_view, int> assignments;
  for_each_statement(statements, [&](const ast::Statement& statement) {
    for (const Write& write : writes(statement)) ++assignments[write.name];
  });

  Names varying{"sample", "observe", "factor", "condition"};
  for (const auto& [name, count] : assignments) {
    if (!data.contains(name)) varying.insert(name);
  }
  Names wanted = std::move(data_reads);
  for (const ast::Function& function : file.functions) {
    varying.insert(function.name.text);
    add_reads(function.body, wanted);
  }
  if (file.guide) add_reads(file.guide->body, wanted);
  for (const auto& statement : std::views::reverse(statements)) {
    const std::string* name = assigned_name(*statement);
    if (name != nullptr && wanted.contains(*name)) wanted.merge(reads(*statement));
  }

  bool leading = true;
  Names read_so_far;
  for (const auto& statement : statements) {
    leading = leading && std::holds_alternative<ast::Assign>(statement->node);
    const std::string* name = assigned_name(*statement);
    const bool constant = name != nullptr && (leading || wanted.contains(*name)) && assignments[*name] == 1 &&
                          !data.contains(*name) && !read_so_far.contains(*name) &&
                          std::ranges::none_of(reads(*statement), [&](auto read) { return varying.contains(read); });
    if (constant) varying.erase(*name);
    (constant ? file.constants : file.model.body).push_back(statement);
    add_reads({statement}, read_so_far);
  }
}

double as_real(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::optional<Number> fold(const ast::Expression& expression, const Constants& constants) {
  if (const auto* literal = std::get_if<ast::Literal>(&expression.node)) {
    if (const auto* real = std::get_if<double>(&literal->value)) return *real;
    return std::visit([](auto value) { return static_cast<std::int64_t>(value); }, literal->value);
  }
  if (const auto* name = std::get_if<ast::Name>(&expression.node)) {
    const auto found = constants.find(name->text);
    return found != constants.end() ? found->second : std::nullopt;
  }
  if (const auto* unary = std::get_if<ast::Unary>(&expression.node)) {
    const auto operand = unary->op == ast::UnaryOperator::negate ? fold(*unary->operand, constants) : std::nullopt;
    return operand ? fold_binary(BinaryOperator::multiply, std::int64_t{-1}, *operand) : std::nullopt;
  }
  if (const auto* binary = std::get_if<ast::Binary>(&expression.node)) {
    const auto left = fold(*binary->left, constants);
    const auto right = left ? fold(*binary->right, constants) : std::nullopt;
    return left && right ? fold_binary(binary->op, *left, *right) : std::nullopt;
  }
  return fold_call(expression, constants);
}

Constants fold_constants(const ast::Block& block) {
  Constants constants;
  for (const auto& statement : block) {
    const auto value = assigned_name(*statement) != nullptr
                           ? fold(*std::get<ast::Assign>(statement->node).value, constants)
                           : std::nullopt;
    for (const Write& write : writes(*statement)) constants[std::string(write.name)] = value;
  }
  return constants;
}

}  // namespace mote::frontend
