#include "ir/distributions/samplers.hpp"

#include <cmath>

#include "ir/distributions/formulas.hpp"

namespace mote::ir {
namespace {

// The top half of the 128-bit product of two unsigned numbers.
Int high_product(Int a, Int b) {
  const auto low = [](Int x) { return x & 0xffffffff; };
  const auto high = [](Int x) { return shift_right(x, 32); };
  const Int middle = high(a) * low(b) + high(low(a) * low(b));
  return high(a) * high(b) + high(middle) + high(low(a) * high(b) + low(middle));
}

}  // namespace

Real located(Real location, Real scale, Real z) {
  const Real x = location.constant() == 0 ? (scale.constant() == 1 ? z : scale * z) : fma(scale, z, location);
  if (std::abs(scale.constant().value_or(infinity)) < 1e12) return x;
  return clamp(x, -format_of(x).largest, format_of(x).largest);
}

Real keep_positive(Real x) { return clamp(x, format_of(x).smallest, format_of(x).largest); }

Real keep_fraction(Real x) { return clamp(x, format_of(x).smallest, 1 - format_of(x).epsilon / 2); }

Real GammaDraw::value() const {
  return except(base, boosted, [&] { return base * exp(log_boost); });
}

// Marsaglia and Tsang (2000). The log of the acceptance ratio is -3 d times the integral of s^3 / (1 + s) up to t,
// which gives a squeeze that fails hardly more often than the exact test.
GammaDraw draw_gamma(Random& random, Real shape) {
  Builder& builder = random.builder();
  const Bool boosted = shape < 1;
  const Real d = shape + select(boosted, like(shape, 2.0 / 3), -1.0 / 3);
  const Real c = (1.0 / 3) / sqrt(d);
  const Var<Real> root(like(shape, 0));
  builder.repeat_until([&] {
    const Real t = c * random.normal();
    const Real u = random.uniform();
    const Real w = t + 1;
    root.set(w);
    const Var<Bool> rejected(u * at_most(w, 1) <= square(t * t) * (0.75 * d));
    builder.when(*rejected && w > 0, [&] {
      const Real series = t * fma(fma(t, -1.0 / 3, 0.5), t, -1);
      rejected.set(log_in_range(1 - u) >= 3 * d * (log_in_range(w) + series));
    });
    return !*rejected;
  });
  const Real log_boost = except(like(shape, 0), boosted,
                                [&] { return at_least(-random.exponential() / shape, -format_of(shape).largest); });
  const Real w = *root;
  return {d * w * (w * w), log_boost, boosted};
}

Chance chance_of(Real p) { return {select(p > 0.5, 1 - p, p), p > 0.5}; }

Chance draw_beta(Random& random, Real a, Real b) {
  const GammaDraw first = draw_gamma(random, a);
  const GammaDraw second = draw_gamma(random, b);
  const Real lead = first.log_boost - second.log_boost;
  const Real factor = except(like(a, 1), first.boosted || second.boosted, [&] { return exp(-abs(lead)); });
  // Halving keeps the sum finite.
  const Real x = first.base * select(lead < 0, factor, 1) * 0.5;
  const Real y = second.base * select(lead > 0, factor, 1) * 0.5;
  return {at_most(x, y) / (x + y), x > y};
}

// The whole part of a random 128-bit fraction times the count. The second word can matter only if it might carry.
Int draw_up_to(Random& random, Int last) {
  const Int count = last + 1;
  const Int word = random.bits();
  const Int room = (word * count) ^ -1;
  const Var<Int> result(high_product(word, count));
  random.builder().when(unsigned_less(room, count),
                        [&] { result.set(*result + to_int(unsigned_less(room, high_product(random.bits(), count)))); });
  return select(count == 0, word, *result);
}

Int draw_index(Random& random, Int size, const std::function<Real(Int)>& weight) {
  Builder& builder = random.builder();
  // The two sums round alike, so the point lies below the total and never on an index of weight 0.
  const Real point = random.uniform(Machine::f64) * sum_over(builder, size, weight);
  const Var<Real> sum(like(point, 0));
  const Var<Int> index(builder, 0);
  builder.for_elements(size - 1, [&](Int i) {
    sum.set(*sum + weight(i));
    index.set(*index + to_int(*sum <= point));
  });
  return *index;
}

}  // namespace mote::ir
