// Poisson and binomial variates: by inversion for small means, and by transformed rejection for large ones.
// Both work in double, whatever the working precision.
#include "ir/distributions/samplers.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

// Inversion takes a step for each count, but a step is so short that it wins up to about this mean.
constexpr double largest_inverted_mean = 64;
// Below the largest factorial in a double, and so far above that mean that the chance of more is under 1e-23.
constexpr int most_inversion_steps = 160;
constexpr int steps_between_tests = 4;

// Counts the k whose CDF is below a uniform, where P(k) = P(k - 1) gain(k) / k. All lanes are at the same k,
// and both the probability and what is left of the uniform carry a factor of k!, so no step divides.
Int invert(Random& random, Real log_first, const std::function<Real(Real)>& gain) {
  Builder& builder = random.builder();
  const Cell step(builder, Machine::f64);
  const Cell term(builder, Machine::f64);
  const Cell rest(builder, Machine::f64);
  const Cell passed(builder, Machine::i64);
  // Raising the first term by more than its rounding error keeps the total from falling short of 1.
  const Real first = exp(log_first * (1 - 0x1p-49));
  step.store(like(first, 0));
  term.store(first);
  rest.store(random.uniform(Machine::f64) - first);
  passed.store(builder.integer(0));
  builder.loop(
      [&] {
        return builder.any(builder.predicate() && builder.live() && Real(rest.load()) >= 0) &&
               Real(step.load()) < most_inversion_steps;
      },
      [&] {
        for (int i = 0; i < steps_between_tests; ++i) {
          const Real k = Real(step.load()) + 1;
          passed.store(Int(passed.load()) + shift_right(bits_of(Real(rest.load())), 63));
          term.store(Real(term.load()) * gain(k));
          rest.store(fma(Real(rest.load()), k, -Real(term.load())));
          step.store(k);
        }
      });
  return to_int(Real(step.load())) - Int(passed.load());
}

// The error of Stirling's formula for k!, from 1 / k. Counts small enough for its error to show are never drawn.
Real stirling_tail(Real inverse) {
  const Real z = inverse * inverse;
  return inverse * fma(fma(z, 1.0 / 1260, -1.0 / 360), z, 1.0 / 12);
}

// The hat of Hörmann (1993): "The transformed rejection method for generating Poisson random variables" and
// "The generation of binomial random variates". Candidates are offsets from a whole number near the mean, which
// stay exact where the counts themselves are too large for a double.
struct Hat {
  Real a;
  Real b;
  Real centre;
};

// `rejects` is given an offset, and a uniform divided by the slope of the transformation there.
Int reject(Random& random, Real mean, const Hat& hat, Real base, const std::function<Bool(Real, Real)>& rejects) {
  Builder& builder = random.builder();
  const Var<Real> offset(builder, 0);
  builder.masked(mean >= largest_inverted_mean && mean < 0x1p63, [&] {
    builder.repeat_until([&] {
      const Real u = random.symmetric() * 0.5;
      const Real margin = 0.5 - abs(u);
      const Real margin2 = margin * margin;
      const Real candidate = floor(fma(2 * hat.a / margin + hat.b, u, hat.centre));
      offset.set(candidate);
      return !rejects(candidate, random.uniform() * margin2 / fma(hat.b, margin2, hat.a));
    });
  });
  return to_int(base) + to_int(*offset);
}

Int reject_poisson(Random& random, Real mean) {
  const Real base = floor(mean);
  const Real fraction = mean - base;
  const Real b = fma(sqrt(mean), 2.53, 0.931);
  // The usual hat dips up to 0.3% below the probabilities at means under 1000, so this one is raised by 0.5%.
  const Real height = 2 * pi * square(1.005 * (1.1239 + 1.1328 / (b - 3.4)));
  return reject(random, mean, {fma(b, 0.02483, -0.059), b, fraction + 0.43}, base, [&](Real offset, Real v) {
    const Real k = base + offset;
    const Real inverse = 1 / k;
    const Real loss = fma(k, log_gap(mean * inverse, (fraction - offset) * inverse), stirling_tail(inverse));
    return k < 1 || fma(log_in_range(v * v * height * k), 0.5, loss) > 0;
  });
}

Int reject_binomial(Random& random, Real n, Real p) {
  const Real mean = n * p;
  const Real sd = sqrt(mean * (1 - p));
  const Real b = fma(sd, 2.53, 1.15);
  const Real mode = floor(mean + p);
  const Real others = n - mode;
  const Real per_pair = 1 / (mode * others);
  const Real height = square((2.83 + 5.1 / b) * sd) * per_pair;
  const Real tilt = log1p_in_range((mean - mode) / ((1 - p) * mode));
  const Real at_mode = stirling_tail(others * per_pair) + stirling_tail(mode * per_pair);
  const Hat hat{fma(b, 0.0248, fma(p, 0.01, -0.0873)), b, mean - mode + 0.5};
  return reject(random, select(p > 0 && p <= 0.5, mean, 0), hat, mode, [&](Real offset, Real v) {
    const Real k = mode + offset;
    const Real rest = others - offset;
    const Real pair = k * rest;
    const Real inverse = 1 / pair;
    const auto loss = [](Real count, Real per_count, Real usual, Real excess) {
      return fma(count, log_gap(usual * per_count, excess * per_count), stirling_tail(per_count));
    };
    const Real losses = loss(k, rest * inverse, mode, -offset) + loss(rest, k * inverse, others, offset);
    return pair < 1 || fma(log_in_range(v * v * height * pair), 0.5, losses) > fma(offset, tilt, at_mode);
  });
}

// Rejection is long, so it is a function of its own, which seeds a stream from its last two operands.
Int draw_count(Random& random, Real mean, const std::function<Int()>& by_inversion, std::string_view by_rejection,
               const std::vector<Real>& parameters) {
  Builder& builder = random.builder();
  const Var<Int> count(builder, 0);
  builder.when(
      mean < largest_inverted_mean, [&] { count.set(by_inversion()); },
      [&] {
        std::vector<Value> operands(parameters.begin(), parameters.end());
        operands[0] = select(builder.predicate(), parameters[0], 0);
        operands.push_back(random.bits());
        operands.push_back(random.bits());
        count.set(Int(apply_math(by_rejection, operands)));
      });
  return *count;
}

}  // namespace

std::vector<MathFunction> rejection_functions() {
  return {
      {.name = "draw_poisson",
       .body =
           [](Operands x) {
             Random random({x.integer(1), x.integer(2)});
             return reject_poisson(random, x[0]);
           },
       .placement = Placement::called,
       .result = Machine::i64},
      {.name = "draw_binomial",
       .body =
           [](Operands x) {
             Random random({x.integer(2), x.integer(3)});
             return reject_binomial(random, x[0], x[1]);
           },
       .placement = Placement::called,
       .result = Machine::i64},
  };
}

Int draw_poisson(Random& random, Real rate) {
  const Real mean = to_double(rate);
  return draw_count(random, mean, [&] { return invert(random, -mean, [&](Real) { return mean; }); }, "draw_poisson",
                    {mean});
}

Int draw_binomial(Random& random, Int n, Chance p) {
  const Real size = to_real(n, Machine::f64);
  const Real chance = to_double(p.smaller);
  const auto by_inversion = [&] {
    const Real odds = chance / (1 - chance);
    const Real top = fma(size, odds, odds);
    return min(invert(random, size * log1p_in_range(-chance), [&](Real k) { return fma(k, -odds, top); }), n);
  };
  const Int count = draw_count(random, size * chance, by_inversion, "draw_binomial", {size, chance});
  return select(p.flipped, n - count, count);
}

}  // namespace mote::ir
