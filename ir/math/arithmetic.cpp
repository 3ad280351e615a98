// Minima, Python's division, and integer arithmetic that reports overflow.
#include "ir/math/floating.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();

Value call_integer(std::string_view name, Int a, Int b) {
  Builder& builder = a.emitted() ? a.builder() : b.builder();
  return apply_math(name, {builder.integer(a), builder.integer(b)});
}

// C's fmod on magnitudes, exactly. Each round removes a multiple of b that leaves an exact remainder and
// shortens the quotient by nearly a whole fraction, so a round or two serve all but extreme ratios.
Real reduce(Real a, Real b) {
  Builder& builder = a.builder();
  const Format format = format_of(a);
  const double reach = 0.25 / format.epsilon;
  const Var<Real> rest(a);
  builder.repeat_while([&] { return abs(*rest) >= b && b > 0 && is_finite(*rest); },
                       [&] {
                         const Var<Real> step(b);
                         builder.repeat_while([&] { return *step * reach < abs(*rest); },
                                              [&] { step.set(*step * reach); });
                         rest.set(fma(-round(*rest / *step), *step, *rest));
                       });
  return select(b > 0 && is_finite(a), select(*rest < 0, *rest + b, *rest), not_a_number);
}

struct Division {
  Real whole;
  Real rest;
};

// As CPython's float divmod has it.
Division divide(Real a, Real b) {
  const Real truncated = copysign(reduce(abs(a), abs(b)), a);
  const Bool crosses = truncated != 0 && ((truncated < 0) ^ (b < 0));
  const Real whole = round((a - truncated) / b);
  return {select(b == 0, a / b, select(crosses, whole - 1, whole)),
          copysign(select(crosses, truncated + b, truncated), b)};
}

Int floor_quotient(Int a, Int b) {
  const Int whole = quotient(a, b);
  const Int rest = a - whole * b;
  return whole - to_int(rest != 0 && (rest ^ b) < 0);
}

// The product in double is within 2^12 of a wrapped product that is right, and about 2^64 or more from one that is not.
Bool product_is_exact(Int a, Int b) {
  const auto wide = [](Int x) { return to_real(x, Machine::f64); };
  return abs(wide(a) * wide(b) - wide(a * b)) < 0x1p62;
}

struct Power {
  Int value;
  Bool fits;
};

Power raise(Int base, Int exponent) {
  Builder& builder = base.builder();
  const Var<Int> result(builder, 1);
  const Var<Int> factor(base);
  const Var<Int> rest(exponent);
  const Var<Bool> fits(builder, true);
  builder.repeat_while(
      [&] { return *rest > 0; },
      [&] {
        const Int used = select((*rest & 1) != 0, *factor, 1);
        rest.set(*rest >> 1);
        fits.set(*fits && product_is_exact(*result, used) && (*rest == 0 || product_is_exact(*factor, *factor)));
        result.set(*result * used);
        factor.set(*factor * *factor);
      });
  return {*result, *fits};
}

Partials chosen(Operands x, Real result) {
  const Real first = select(x[0] == result, like(result, 1), 0);
  return {first, 1 - first};
}

}  // namespace

std::vector<MathFunction> arithmetic_functions() {
  return {
      {.name = "min",
       .body = [](Operands x) { return select(is_nan(x[1]), x[1], at_most(x[0], x[1])); },
       .partials = chosen},
      {.name = "max",
       .body = [](Operands x) { return select(is_nan(x[1]), x[1], at_least(x[0], x[1])); },
       .partials = chosen},
      {.name = "floor_divide",
       .body = [](Operands x) -> Value {
         if (x.integral()) return floor_quotient(x.integer(0), x.integer(1));
         return divide(x[0], x[1]).whole;
       },
       .partials = [](Operands, Real) { return Partials{0, 0}; }},
      {.name = "modulo",
       .body = [](Operands x) -> Value {
         if (!x.integral()) return divide(x[0], x[1]).rest;
         const Int a = x.integer(0);
         const Int b = x.integer(1);
         return select(a == lowest && b == -1, 0, a - floor_quotient(a, b) * b);
       },
       .partials = [](Operands x, Real) { return Partials{1, -floor_divide(x[0], x[1])}; }},
      {.name = "power", .body = [](Operands x) { return raise(x.integer(0), x.integer(1)).value; }},
      {.name = "sum_fits",
       .body =
           [](Operands x) {
             const Int sum = x.integer(0) + x.integer(1);
             return ((x.integer(0) ^ sum) & (x.integer(1) ^ sum)) >= 0;
           },
       .result = Machine::i1},
      {.name = "difference_fits",
       .body =
           [](Operands x) {
             const Int a = x.integer(0);
             return ((a ^ x.integer(1)) & (a ^ (a - x.integer(1)))) >= 0;
           },
       .result = Machine::i1},
      {.name = "product_fits",
       .body = [](Operands x) { return product_is_exact(x.integer(0), x.integer(1)); },
       .result = Machine::i1},
      {.name = "power_fits",
       .body = [](Operands x) { return raise(x.integer(0), x.integer(1)).fits; },
       .result = Machine::i1},
  };
}

Real min(Real a, Real b) { return call_real("min", {a, b}); }
Real max(Real a, Real b) { return call_real("max", {a, b}); }
Real floor_divide(Real a, Real b) { return call_real("floor_divide", {a, b}); }
Real modulo(Real a, Real b) { return call_real("modulo", {a, b}); }
Int floor_divide(Int a, Int b) { return Int(call_integer("floor_divide", a, b)); }
Int modulo(Int a, Int b) { return Int(call_integer("modulo", a, b)); }
Int power(Int base, Int exponent) { return Int(call_integer("power", base, exponent)); }
Bool sum_fits(Int a, Int b) { return Bool(call_integer("sum_fits", a, b)); }
Bool difference_fits(Int a, Int b) { return Bool(call_integer("difference_fits", a, b)); }
Bool product_fits(Int a, Int b) { return Bool(call_integer("product_fits", a, b)); }
Bool power_fits(Int base, Int exponent) { return Bool(call_integer("power_fits", base, exponent)); }

}  // namespace mote::ir
