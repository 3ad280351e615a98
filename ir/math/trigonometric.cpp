// Sines, cosines, tangents and the arc tangent, for arguments of any size.
#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

constexpr double half_pi = pi / 2;
constexpr double half_pi_rest = 6.123233995736766e-17;
constexpr double half_pi_last = -1.4973849048591698e-33;

// Payne and Hanek's reduction in floating point: each digit of 1 / (2 pi) gives an exact product whose whole turns
// are dropped. The result is the nearest number of right angles, or the angle left over where `part` is 0.
Real reduce_far(Real x, Real part) {
  Builder& builder = x.builder();
  const Var<Real> scaled(x);
  const Var<Real> high(builder, 0);
  const Var<Real> low(builder, 0);
  builder.for_range(0, fits::inverse_turn_digits.size(), [&](Int j) {
    Real digit = 0;
    for (std::size_t i = 0; i < fits::inverse_turn_digits.size(); ++i) {
      digit = select(j == i, fits::inverse_turn_digits[i], digit);
    }
    scaled.set(*scaled * 0x1p-52);
    const Real product = *scaled * digit;
    for (const Real term : {product, fma(*scaled, digit, -product)}) {
      const Real fraction = term - round(term);
      const Real sum = *high + fraction;
      const Real taken = sum - *high;
      low.set(*low + ((*high - (sum - taken)) + (fraction - taken)));
      high.set(sum - round(sum));
    }
  });
  const Real quadrant = round(*high * 4);
  const Real turns = fma(quadrant, -0.25, *high);
  return select(part == 0, fma(turns, 2 * pi, fma(turns, 4 * half_pi_rest, *low * (2 * pi))), quadrant);
}

// The sine and cosine of what is left of x after a number of right angles, which the low bits of `quadrant` hold.
struct Octant {
  Real sine;
  Real cosine;
  Int quadrant;
};

Octant reduce(Real x) {
  const double shifter = 1.5 / format_of(x).epsilon;
  const Var<Real> shifted(fma(x, 1 / half_pi, shifter));
  const Real k = *shifted - shifter;
  const double first = x.single() ? static_cast<float>(half_pi) : half_pi;
  const double second = x.single() ? static_cast<float>(half_pi - first) : half_pi_rest;
  const double third = x.single() ? half_pi - first - second + half_pi_rest : half_pi_last;
  const Var<Real> rest(fma(k, -third, fma(k, -second, fma(k, -first, x))));
  x.builder().when(abs(x) > (x.single() ? 0x1p15 : 0x1p40), [&] {
    rest.set(call_wide("reduce_far", {x, 0}));
    shifted.set(call_wide("reduce_far", {x, 1}) + shifter);
  });
  const Real r = *rest;
  const Real z = r * r;
  return {select(x == 0, x, fma(r * z, fits::sin_remainder(z), r)), fma(z, fits::cos_remainder(z), 1),
          bits_of(*shifted)};
}

Real sine_after(Real x, int right_angles) {
  const Octant octant = reduce(x);
  const Int quadrant = octant.quadrant + right_angles;
  const Real value = select((quadrant & 1) != 0, octant.cosine, octant.sine);
  return select((quadrant & 2) != 0, -value, value);
}

Real tan_body(Real x) {
  const auto [sine, cosine, quadrant] = reduce(x);
  const Bool odd = (quadrant & 1) != 0;
  return select(odd, -cosine, sine) / select(odd, sine, cosine);
}

Real atan2_body(Real y, Real x) {
  const Bool steep = abs(y) > abs(x);
  const Real rise = select(steep, abs(x), abs(y));
  const Real run = select(steep, abs(y), abs(x));
  const Real slope = select(rise == run, select(run == 0, run, 1), rise / run);
  const Bool beyond_eighth = slope > std::numbers::sqrt2 - 1;
  const Real t = select(beyond_eighth, (slope - 1) / (slope + 1), slope);
  const Real z = t * t;
  Real angle = fma(t * z, fits::atan_remainder(z), t);
  angle = select(beyond_eighth, angle + pi / 4, angle);
  angle = select(steep, half_pi - angle, angle);
  return copysign(select(bits_of(x) < 0, pi - angle, angle), y);
}

}  // namespace

std::vector<MathFunction> trigonometric_functions() {
  return {
      {.name = "sin",
       .body = [](Operands x) { return sine_after(x[0], 0); },
       .partials = [](Operands x, Real) { return Partials{cos(x[0])}; }},
      {.name = "cos",
       .body = [](Operands x) { return sine_after(x[0], 1); },
       .partials = [](Operands x, Real) { return Partials{-sin(x[0])}; }},
      {.name = "tan",
       .body = [](Operands x) { return tan_body(x[0]); },
       .partials = [](Operands, Real result) { return Partials{fma(result, result, 1)}; }},
      {.name = "atan2",
       .body = [](Operands x) { return atan2_body(x[0], x[1]); },
       .partials =
           [](Operands x, Real) {
             const Real inverse = 1 / fma(x[0], x[0], x[1] * x[1]);
             return Partials{x[1] * inverse, -x[0] * inverse};
           }},
      {.name = "reduce_far", .body = [](Operands x) { return reduce_far(x[0], x[1]); }, .placement = Placement::rare},
  };
}

Real sin(Real x) { return call_real("sin", {x}); }
Real cos(Real x) { return call_real("cos", {x}); }
Real tan(Real x) { return call_real("tan", {x}); }
Real atan2(Real y, Real x) { return call_real("atan2", {y, x}); }

Real tan_of_right_angles(Real v) { return v * fits::tan_numerator(v * v) / fma(-v, v, 1); }

}  // namespace mote::ir
