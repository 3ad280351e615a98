#include "ir/lowering/operators.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/math.hpp"

namespace mote::ir {
namespace {

using Op = ast::BinaryOperator;
using ast::Relation;

constexpr int math_cost = 12;

Value integer_operation(Context& context, Op op, Int a, Int b, const Span& span) {
  const auto fits = [&](Bool holds, std::string_view symbol) {
    context.check(holds, Hazard::overflow, span, fmt::format("integer overflow in {{}} {} {{}}", symbol), {a, b});
  };
  if (op == Op::divide || op == Op::floor_divide || op == Op::modulo) {
    context.check(b != 0, Hazard::zero_divisor, span, "division by zero: {} is divided by 0", {a});
  }
  switch (op) {
    case Op::add: fits(sum_fits(a, b), "+"); return a + b;
    case Op::subtract: fits(difference_fits(a, b), "-"); return a - b;
    case Op::multiply: fits(product_fits(a, b), "*"); return a * b;
    case Op::divide: return to_real(a) / to_real(b);
    case Op::modulo: return Context::locate(modulo(a, b), span);
    case Op::floor_divide:
      fits(context.constants.fold(b) != -1 || a != std::numeric_limits<std::int64_t>::min(), "//");
      return Context::locate(floor_divide(a, b), span);
    default: break;
  }
  if (context.constants.fold(b).constant() == 2) return integer_operation(context, Op::multiply, a, a, span);
  context.check(b >= 0, Hazard::zero_divisor, span,
                "the int {} is raised to the negative power {}, which gives no int; make the base a real, as in `2.0`",
                {a, b});
  fits(power_fits(a, b), "^");
  return power(a, b);
}

Real real_power(Context& context, Real base, Real exponent) {
  const double known = context.constants.fold(exponent).constant().value_or(not_a_number);
  if (known == 2) return base * base;
  if (known == 3) return base * base * base;
  if (known == 4) return real_power(context, base * base, 2);
  if (known == -1) return 1 / base;
  return known == 0.5 ? sqrt(base) : pow(base, exponent);
}

Real real_operation(Context& context, Op op, Real a, Real b, const Span& span) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::floor_divide: return Real(Context::locate(floor_divide(a, b), span));
    case Op::modulo: return Real(Context::locate(modulo(a, b), span));
    default: return real_power(context, a, b);
  }
}

template <class T>
Bool relate(Relation relation, T a, T b) {
  switch (relation) {
    case Relation::equal: return a == b;
    case Relation::not_equal: return a != b;
    case Relation::less: return a < b;
    case Relation::less_equal: return a <= b;
    case Relation::greater: return a > b;
    case Relation::greater_equal: break;
  }
  return a >= b;
}

Term compare_tuples(Context& context, Relation relation, const Term& a, const Term& b, const Span& span) {
  if (!same_form(a, b)) throw Error(span, fmt::format("cannot compare {} with {}", describe(a), describe(b)));
  if (relation == Relation::not_equal) return !truth(compare_tuples(context, Relation::equal, a, b, span), span);
  if (relation == Relation::less || relation == Relation::greater) {
    throw Error(
        span,
        "`<` and `>` have no one meaning for pairs; use `<=`, `>=` or `==`, which hold when they hold for both parts");
  }
  Bool all = true;
  for (std::size_t i = 0; i < a.parts().size(); ++i)
    all = all && truth(compare(context, relation, a[i], b[i], span), span);
  return all;
}

}  // namespace

Bool truth(const Term& term, const Span& span) {
  if (!term.is_scalar() || term.type() == Type::real) {
    throw Error(span, "a condition must be a bool or an int, but this is " + describe(term));
  }
  return term.type() == Type::boolean ? Bool(term.scalar()) : Int(term.scalar()) != 0;
}

Term negate(Context& context, const Term& operand, const Span& span) {
  require_numeric(operand, span);
  if (operand.type() != Type::real)
    return apply_binary(context, Op::subtract, context.builder.integer(0), operand, span);
  return elementwise(context, {operand}, Type::real, 1, span, [](const auto& x) { return -Real(x[0]); });
}

Term logical_not(Context& context, const Term& operand, const Span& span) {
  return elementwise(context, {operand}, Type::boolean, 1, span, [span](const auto& x) { return !truth(x[0], span); });
}

Term apply_binary(Context& context, Op op, const Term& a, const Term& b, const Span& span) {
  require_numeric(a, span);
  require_numeric(b, span);
  if (op == Op::logical_and || op == Op::logical_or) {
    return elementwise(context, {a, b}, Type::boolean, 1, span, [op, span](const auto& x) {
      return op == Op::logical_and ? truth(x[0], span) && truth(x[1], span) : truth(x[0], span) || truth(x[1], span);
    });
  }
  Type type = std::max({a.type(), b.type(), Type::integer});
  if (op == Op::power && b.is_scalar() && b.type() == Type::integer) {
    const auto range = context.constants.range_of(Int(b.scalar()));
    if (range && range->first < 0) type = Type::real;
  }
  return elementwise(context, {a, b}, op == Op::divide ? Type::real : type, op >= Op::divide ? math_cost : 1, span,
                     [&context, op, type, span](const auto& x) -> Value {
                       const Value left = widen(x[0], type);
                       const Value right = widen(x[1], type);
                       if (type == Type::real) return real_operation(context, op, Real(left), Real(right), span);
                       return integer_operation(context, op, Int(left), Int(right), span);
                     });
}

Term compare(Context& context, Relation relation, const Term& a, const Term& b, const Span& span) {
  if (a.as<TupleForm>() != nullptr || b.as<TupleForm>() != nullptr)
    return compare_tuples(context, relation, a, b, span);
  return elementwise(context, {a, b}, Type::boolean, 1, span, [relation, span](const auto& x) {
    const Type type = std::max({type_of(x[0]), type_of(x[1]), Type::integer});
    const Value left = widen(x[0], type);
    const Value right = widen(x[1], type);
    return Context::locate(
        type == Type::real ? relate(relation, Real(left), Real(right)) : relate(relation, Int(left), Int(right)), span);
  });
}

}  // namespace mote::ir
