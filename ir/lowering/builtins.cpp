#include "ir/lowering/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/join.hpp"
#include "ir/lowering/linear_algebra.hpp"
#include "ir/lowering/measures.hpp"
#include "ir/lowering/operators.hpp"
#include "ir/lowering/sites.hpp"
#include "ir/math.hpp"

namespace mote::ir {
namespace {

constexpr int math_cost = 12;

Real as_real(Value x) { return Real(widen(x, Type::real)); }

// The widest type among the terms, and at least int.
Type number_type(const Terms& terms, const Span& span) {
  Type type = Type::integer;
  for (const Term& term : terms) {
    require_numeric(term, span);
    type = std::max(type, term.type());
  }
  return type;
}

Builtin real_function(std::string_view name, Real (*function)(Real)) {
  return {name, 1, 1, [function](Context& context, const Terms& x, const Span& span) {
            return elementwise(context, x, Type::real, math_cost, span,
                               [function](const auto& v) { return function(as_real(v[0])); });
          }};
}

Builtin rounding(std::string_view name, Real (*function)(Real)) {
  return {name, 1, 1, [name, function](Context& context, const Terms& x, const Span& span) {
            return elementwise(context, x, Type::integer, 3, span, [&context, name, function, span](const auto& v) {
              if (type_of(v[0]) != Type::real) return widen(v[0], Type::integer);
              const Real whole(Context::locate(function(Real(v[0])), span));
              context.check(abs(whole) < 0x1p63, Hazard::overflow, span,
                            fmt::format("integer overflow: {}({{}}) is no 64-bit int", name), {v[0]});
              return Value(to_int(whole));
            });
          }};
}

Builtin of_array(std::string_view name, Term (*function)(Context&, const Term&, const Span&)) {
  return {name, 1, 1,
          [function](Context& context, const Terms& x, const Span& span) { return function(context, x[0], span); }};
}

Builtin extremum(std::string_view name, bool greatest) {
  return {name, 1, SIZE_MAX, [greatest](Context& context, const Terms& x, const Span& span) {
            if (x.size() == 1) return extreme(context, x[0], greatest, span);
            return elementwise(context, x, number_type(x, span), 2, span, [greatest](const auto& v) {
              Value best = v[0];
              for (std::size_t i = 1; i < v.size(); ++i) best = extreme(best, v[i], greatest);
              return best;
            });
          }};
}

Builtin part_of_pair(std::string_view name, std::size_t part) {
  return {name, 1, 1, [name, part](Context&, const Terms& x, const Span& span) {
            if (x[0].as<TupleForm>() == nullptr || x[0].parts().size() != 2) {
              throw Error(span, fmt::format("`{}` takes a pair, but this is {}", name, describe(x[0])));
            }
            return x[0][part];
          }};
}

Builtin scoring(std::string_view name, Score kind) {
  return {name, 2, 2, [kind](Context& context, const Terms& x, const Span& span) {
            return score(context, kind, x[0], x[1], span);
          }};
}

Builtin effect(std::string_view name, void (*emit)(Context&, const Term&, const Span&)) {
  return {name, 1, 1, [emit](Context& context, const Terms& x, const Span& span) {
            emit(context, x[0], span);
            return Term();
          }};
}

Term absolute(Context& context, const Terms& x, const Span& span) {
  return elementwise(context, x, number_type(x, span), 1, span, [&context, span](const auto& v) -> Value {
    if (type_of(v[0]) == Type::real) return abs(Real(v[0]));
    const Int value(widen(v[0], Type::integer));
    context.check(difference_fits(context.builder.integer(0), value), Hazard::overflow, span,
                  "integer overflow in abs({})", {value});
    return max(value, -value);
  });
}

Term sign(Context& context, const Terms& x, const Span& span) {
  return elementwise(context, x, number_type(x, span), 4, span, [span](const auto& v) {
    const auto of = [&]<class T>(T value) -> Value {
      const Bool positive(Context::locate(value > 0, span));
      return select(positive, T(1), select(Bool(Context::locate(value < 0, span)), T(-1), value));
    };
    return type_of(v[0]) == Type::real ? of(Real(v[0])) : of(Int(widen(v[0], Type::integer)));
  });
}

Term clamp(Context& context, const Terms& x, const Span& span) {
  return elementwise(context, x, number_type(x, span), 4, span, [&context, span](const auto& v) {
    context.check(!truth(compare(context, ast::Relation::greater, v[1], v[2], span), span), Hazard::invalid_parameter,
                  span, "the bounds of clamp must be in order, but are {} and {}", {v[1], v[2]});
    return extreme(extreme(v[0], v[1], true), v[2], false);
  });
}

Term arctangent(Context& context, const Terms& x, const Span& span) {
  return elementwise(context, x, Type::real, math_cost, span,
                     [](const auto& v) { return atan2(as_real(v[0]), as_real(v[1])); });
}

Term length(Context& context, const Term& term, const Span& span) {
  return dispatch(
      context, term,
      [&](const Term& one) -> Term {
        if (one.as<ListForm>() != nullptr) return context.builder.integer(one.parts().size());
        if (!one.is_array()) throw Error(span, "`len` takes an array, but this is " + describe(one));
        const Extent& extent = one.shape()[0];
        if (!extent.size.constant()) context.constants.bound(extent.size, 0, extent.capacity + 1);
        return extent.size;
      },
      span);
}

Term dot(Context& context, const Terms& x, const Span& span) {
  if (x[0].rank() != 1 || x[1].rank() != 1) {
    throw Error(span, fmt::format("`dot` takes two arrays of one dimension, but these are {} and {}", describe(x[0]),
                                  describe(x[1])));
  }
  return matrix_product(context, x[0], x[1], span);
}

Term checked_cholesky(Context& context, const Term& matrix, const Span& span) {
  Term factor = cholesky(context, matrix, span);
  const Int last = factor.shape()[0].size - 1;
  context.check(last < 0 || Real(element(context, factor, {last, last}, span)) > 0, Hazard::invalid_parameter, span,
                "the matrix of cholesky must be symmetric and positive definite");
  return factor;
}

}  // namespace

std::span<const Builtin> builtins() {
  static const std::vector<Builtin> table{
      {"abs", 1, 1, absolute},
      {"sign", 1, 1, sign},
      rounding("floor", floor),
      rounding("ceil", ceil),
      rounding("round", round),
      real_function("sqrt", sqrt),
      real_function("exp", exp),
      real_function("expm1", expm1),
      real_function("log", log),
      real_function("log1p", log1p),
      real_function("sin", sin),
      real_function("cos", cos),
      real_function("tan", tan),
      {"atan2", 2, 2, arctangent},
      real_function("tanh", tanh),
      real_function("erf", erf),
      real_function("lgamma", lgamma),
      real_function("sigmoid", sigmoid),
      real_function("logit", logit),
      real_function("softplus", softplus),
      extremum("min", false),
      extremum("max", true),
      {"clamp", 3, 3, clamp},
      of_array("len", length),
      of_array("sum", sum),
      of_array("mean", mean),
      {"dot", 2, 2, dot},
      of_array("cumsum", cumsum),
      of_array("sort", sort),
      of_array("softmax", softmax),
      of_array("logsumexp", logsumexp),
      of_array("transpose", transpose),
      of_array("cholesky", checked_cholesky),
      part_of_pair("fst", 0),
      part_of_pair("snd", 1),
      scoring("log_density", Score::density),
      scoring("log_cdf", Score::cdf),
      scoring("log_ccdf", Score::ccdf),
      effect("factor", emit_factor),
      effect("condition", emit_condition),
  };
  return table;
}

const Builtin* find_builtin(std::string_view name) {
  const auto table = builtins();
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace mote::ir
