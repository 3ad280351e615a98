#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/builtins.hpp"
#include "ir/lowering/interpreter.hpp"
#include "ir/lowering/join.hpp"
#include "ir/lowering/linear_algebra.hpp"
#include "ir/lowering/operators.hpp"
#include "ir/lowering/stan_builtins.hpp"

namespace mote::ir {
namespace {

using Op = ast::BinaryOperator;
constexpr auto if_expression = Construct::Kind::if_expression;

bool is_negation(const ast::Expr& expression) {
  const auto* unary = std::get_if<ast::Unary>(&expression->node);
  return unary != nullptr && unary->op == ast::UnaryOperator::negate;
}

// The item of a list or tuple at an index that may be random.
Term pick(Context& context, const Term& list, Int index, std::size_t from, const Span& span) {
  if (from + 1 == list.parts().size()) return list[from];
  const Context::Step step(context, span);
  return choose(
      context, index == from, [&] { return list[from]; }, [&] { return pick(context, list, index, from + 1, span); },
      span);
}

}  // namespace

Term Interpreter::evaluate_any(const ast::Expr& expression) {
  const Context::Step step(context_, expression->span);
  return std::visit([&](const auto& node) { return evaluate(node, *expression); }, expression->node);
}

Term Interpreter::evaluate(const ast::Expr& expression) {
  Term value = evaluate_any(expression);
  if (value.unset()) throw Error(expression->span, "this call returns no value");
  return value;
}

Term Interpreter::evaluate(const ast::Literal& literal, const ast::Expression& /*whole*/) {
  if (const auto* real = std::get_if<double>(&literal.value)) return builder_.real(*real);
  if (const auto* integer = std::get_if<std::int64_t>(&literal.value)) return builder_.integer(*integer);
  return builder_.boolean(std::get<bool>(literal.value));
}

Term Interpreter::read(Binding& binding, std::string_view name, const Span& span) {
  if (binding.read) *binding.read = true;
  from_data_ = from_data_ || binding.from_data;
  if (name == result_variable) {
    context_.check(binding.assigned, Hazard::missing_data, span, "this function ends without returning a value");
  } else if (is_reportable(binding.term)) {
    context_.check(
        binding.assigned, Hazard::unassigned_variable, span,
        fmt::format("`{}` is not assigned on every path to here, and reads as 0 on the others", literally(name)));
  } else {
    context_.check(binding.assigned, Hazard::missing_data, span,
                   fmt::format("`{}` has not been assigned on this path", literally(name)));
  }
  return binding.term;
}

int Interpreter::data_named(std::string_view name) const {
  if (frame_->bindings.contains(name) ||
      (frame_->scope != nullptr && frame_->scope->variables.contains(std::string(name))))
    return -1;
  const auto& declarations = context_.program.declarations;
  const auto found =
      std::ranges::find_if(declarations, [&](const DataDeclaration& one) { return !one.implicit && one.name == name; });
  return found == declarations.end() ? -1 : static_cast<int>(found - declarations.begin());
}

Term Interpreter::function_named(const std::string& name) const {
  if (const auto found = routines_.functions.find(name); found != routines_.functions.end()) {
    return {FunctionForm{&found->second.function, {}}, {}};
  }
  if (const Distribution* family = find_distribution(name)) return {FunctionForm{family, {}}, {}};
  if (context_.is_stan() && find_stan_builtin(name) != nullptr) return {FunctionForm{name, {}}, {}};
  if (find_builtin(name) != nullptr || name == "sample" || name == "observe") return {FunctionForm{name, {}}, {}};
  return {};
}

Term Interpreter::evaluate(const ast::Name& name, const ast::Expression& whole) {
  const std::string& text = name.text;
  if (Binding* binding = frame_->find(text)) return read(*binding, text, whole.span);
  if (const int data = data_named(text); data >= 0) {
    from_data_ = true;
    const Term& array = data_.arrays[data];
    return array.rank() == 0 ? element(context_, array, {}, whole.span) : array;
  }
  if (frame_->scope == nullptr || !frame_->scope->variables.contains(text)) {
    if (Binding* constant = constants_.find(text)) return read(*constant, text, whole.span);
    if (Term function = function_named(text); !function.unset()) return function;
  }
  if (frame_ == &constants_ || frame_->scope == nullptr || !frame_->scope->variables.contains(text)) {
    throw Error(whole.span, fmt::format("`{}` is used before it is assigned", text));
  }
  Binding nothing{.term = builder_.integer(0), .assigned = false};
  return read(nothing, text, whole.span);
}

Term Interpreter::evaluate(const ast::String& string, const ast::Expression& /*whole*/) {
  Terms holes;
  for (const ast::Expr& hole : string.holes)
    holes.emplace_back(require_integer(evaluate(hole), hole->span, "a value in an address"));
  return {TextForm{&string}, std::move(holes)};
}

Term Interpreter::evaluate(const ast::List& list, const ast::Expression& whole) {
  Terms items;
  for (const ast::Expr& item : list.items) items.push_back(evaluate(item));
  if (items.empty() || items[0].is_numeric()) return array_literal(context_, items, whole.span);
  return {ListForm(), std::move(items)};
}

Term Interpreter::evaluate(const ast::Tuple& tuple, const ast::Expression& /*whole*/) {
  Terms parts;
  for (const ast::Expr& part : tuple.parts) parts.push_back(evaluate(part));
  return {TupleForm(), std::move(parts)};
}

Term Interpreter::evaluate(const ast::Unary& unary, const ast::Expression& whole) {
  const Term operand = evaluate(unary.operand);
  return unary.op == ast::UnaryOperator::negate ? negate(context_, operand, whole.span)
                                                : logical_not(context_, operand, whole.span);
}

Term Interpreter::evaluate(const ast::Binary& binary, const ast::Expression& whole) {
  Term left = evaluate(binary.left);
  if ((binary.op == Op::logical_and || binary.op == Op::logical_or) && !left.is_array()) {
    const bool both = binary.op == Op::logical_and;
    const TermFunction settled = [&] { return builder_.boolean(!both); };
    const TermFunction right = [&] { return truth(evaluate(binary.right), binary.right->span); };
    return choose(context_, truth(left, binary.left->span), both ? right : settled, both ? settled : right, whole.span,
                  if_expression, binary.left->span);
  }
  const Term right = evaluate(binary.right);
  if (binary.op == Op::matrix_product) return matrix_product(context_, left, right, whole.span);
  if (binary.op == Op::power && is_negation(binary.right)) {
    left =
        elementwise(context_, {left}, Type::real, 0, whole.span, [](const auto& x) { return widen(x[0], Type::real); });
  }
  return apply_binary(context_, binary.op, left, right, whole.span);
}

Term Interpreter::compare_from(const Term& left, const ast::Comparison& comparison, std::size_t i, const Span& span) {
  const Term right = evaluate(comparison.operands[i + 1]);
  Term holds = compare(context_, comparison.relations[i], left, right, span);
  if (i + 1 == comparison.relations.size()) return holds;
  const Context::Step step(context_, span);
  const TermFunction rest = [&] { return compare_from(right, comparison, i + 1, span); };
  if (holds.is_array()) return apply_binary(context_, Op::logical_and, holds, rest(), span);
  return choose(context_, truth(holds, span), rest, [&] { return builder_.boolean(false); }, span, if_expression, span);
}

Term Interpreter::evaluate(const ast::Comparison& comparison, const ast::Expression& whole) {
  return compare_from(evaluate(comparison.operands[0]), comparison, 0, whole.span);
}

Term Interpreter::evaluate(const ast::Conditional& conditional, const ast::Expression& whole) {
  const Span& test = conditional.condition->span;
  return choose(
      context_, truth(evaluate(conditional.condition), test), [&] { return evaluate_any(conditional.then); },
      [&] { return evaluate_any(conditional.otherwise); }, whole.span, if_expression, test);
}

Term Interpreter::evaluate(const ast::Lambda& lambda, const ast::Expression& whole) {
  FunctionForm form{&lambda, {}};
  Terms captured;
  for (const std::string& name : lambda.free_names) {
    if (Binding* binding = frame_->find(name)) {
      form.captured.push_back(name);
      captured.push_back(read(*binding, name, whole.span));
    } else if (frame_->scope != nullptr && frame_->scope->variables.contains(name) && function_named(name).unset()) {
      throw Error(whole.span, fmt::format("this function captures `{0}` before it has a value; if `{0}` is the "
                                          "function itself, recursion is not allowed: {0} -> {0}",
                                          name));
    }
  }
  return {std::move(form), std::move(captured)};
}

std::vector<Subscript> Interpreter::subscripts_of(const ast::Expr& target) {
  std::vector<Subscript> subscripts;
  if (const auto* index = std::get_if<ast::Index>(&target->node)) {
    for (const ast::Subscript& subscript : index->subscripts) {
      const Term low = subscript.low ? evaluate(subscript.low) : Term();
      subscripts.push_back({low, subscript.high ? evaluate(subscript.high) : Term(), subscript.slice, subscript.span});
    }
  }
  return subscripts;
}

Term Interpreter::evaluate(const ast::Index& index, const ast::Expression& whole) {
  const Term array = evaluate(index.array);
  const std::string_view name = index.array->span.text();
  const std::vector<Subscript> subscripts = subscripts_of({ast::Expr(), &whole});
  if (array.is_array()) return read_part(context_, array, select_part(context_, array, subscripts, name), whole.span);

  const auto item = [&](const Term& list) {
    if ((list.as<ListForm>() == nullptr && list.as<TupleForm>() == nullptr) || subscripts.size() > 1 ||
        subscripts[0].slice) {
      const bool unassigned =
          std::holds_alternative<ast::Name>(index.array->node) && frame_->find(name) == nullptr && data_named(name) < 0;
      throw Error(
          whole.span,
          unassigned && list.is_scalar() && constants_.find(name) == nullptr
              ? fmt::format("`{0}` is indexed before it has a value; declare it first, as in `{0}: real[n]`", name)
              : fmt::format("`{}` is {}, which cannot be indexed like this", name, describe(list)));
    }
    const Int at = require_integer(subscripts[0].low, subscripts[0].span, "an index");
    check_index(context_, at, builder_.integer(list.parts().size()), name, subscripts[0].span);
    return pick(context_, list, at, 0, whole.span);
  };
  return dispatch(context_, array, item, whole.span);
}

}  // namespace mote::ir
