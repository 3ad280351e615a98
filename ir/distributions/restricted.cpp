// Scalar laws restricted to an interval, by truncation or by censoring. Both ends belong to the interval.
#include <fmt/format.h>

#include "ir/distribution.hpp"
#include "ir/distributions/formulas.hpp"

namespace mote::ir {
namespace {

// Enough that a law with a fifth of its mass inside seldom needs the search.
constexpr int rejection_attempts = 40;

bool is_integer(Args a) { return domain_of(a.law(0)) == Domain::integer; }

// A number in the type in which the law's outcomes are compared.
Real position(const Point& x, Args a) { return is_integer(a) ? x.wide() : x.real(); }
Real low_end(Args a) { return position(a.point(1), a); }
Real high_end(Args a) { return position(a.point(2), a); }

Bool within(const Point& x, Args a) { return position(x, a) >= low_end(a) && position(x, a) <= high_end(a); }

// A point whose CDF is P(X < x).
Real before(Real x, Args a) {
  if (is_integer(a)) return ceil(x) - 1;
  return has_atoms(a.law(0)) && x.constant() != -infinity ? just_below(x) : x;
}

Bounds clamped_bounds(Args a) {
  const Bounds inner = bounds_of(a.law(0));
  return {clamp(inner.low, a[1], a[2]), clamp(inner.high, a[1], a[2])};
}

// The inner law's mass between two points, as a difference of two lower tails or of two upper ones.
struct Stretch {
  Bool upper;
  // The logs of the larger and the smaller tail.
  Real near;
  Real far;
};

Stretch stretch(const Law& law, Real from, Real to) {
  if (from.constant() == -infinity) return {false, log_cdf(law, to), log_cdf(law, from)};
  if (to.constant() == infinity) return {true, log_ccdf(law, from), log_ccdf(law, to)};
  const Real near = log_cdf(law, to);
  const Real far = log_cdf(law, from);
  // The log of a CDF near 1 holds the digits of the upper tail, until that nears underflow.
  const Bool upper = far > (far.single() ? -1e-20 : -1e-200);
  return {upper, except(near, upper, [&] { return log_ccdf(law, from); }),
          except(far, upper, [&] { return log_ccdf(law, to); })};
}

// Whether the two tails are too close to subtract, in a family whose density is then flat between them.
Bool is_sliver(const Law& law, const Stretch& part) {
  const Distribution& family = *law.family;
  if (family.traits || family.bounds || family.range.low > -infinity || part.far.constant() == -infinity) return false;
  return part.near - part.far < (part.near.single() ? 1e-3 : 1e-8) * at_most(-part.far, 1);
}

Real log_mass_between(const Law& law, Real from, Real to) {
  const bool one_sided = from.constant() == -infinity || to.constant() == infinity;
  if (law.family->log_mass_between && !one_sided) {
    return select(from < to, law.family->log_mass_between(from, to, Args(law)), -infinity);
  }
  const Stretch part = stretch(law, from, to);
  if (part.far.constant() == -infinity) return part.near;
  const Bool some = part.far < part.near;
  const Real difference = select(some, part.near + log_complement(select(some, part.far - part.near, -1)), -infinity);
  return except(difference, is_sliver(law, part),
                [&] { return log(to - from) + log_density(law, fma(to - from, 0.5, from)); });
}

Real log_mass_kept(Args a) { return log_mass_between(a.law(0), before(low_end(a), a), high_end(a)); }

// The integers in the order of the floating-point numbers whose bits they are. It is its own inverse.
Int ordered(Int bits) {
  const int top = bits.type() == Machine::i32 ? 31 : 63;
  return bits ^ shift_right(bits >> top, 1);
}

// The least key in (low, high] that is `reached`, by bisection. Steps that start at `stride` and double bound it at
// first, so that an answer near `low` is found early.
Int search(Int low, Int high, std::int64_t stride, const std::function<Bool(Int)>& reached) {
  Builder& builder = low.builder();
  const Var<Int> below(low);
  const Var<Int> above(high);
  const Var<Int> step(builder, stride);
  builder.repeat_while([&] { return *below < *above && *below + 1 < *above; },
                       [&] {
                         const Int middle = *below + min(shift_right(*above - *below, 1), *step);
                         const Bool past = reached(middle);
                         above.set(select(past, middle, *above));
                         below.set(select(past, *below, middle));
                         step.set(max(*step, *step * 2));
                       });
  return *above;
}

// Inverts the inner law's tail at a uniform point of the stretch that is kept.
Outcome draw_by_inversion(Random& random, Args a) {
  const Law& inner = a.law(0);
  const Stretch part = stretch(inner, before(low_end(a), a), high_end(a));
  const Real u = random.uniform();
  const Real target = part.near + log1p(u * expm1(part.far - part.near));
  const auto reached = [&](const Outcome& x) {
    const Real tail = log_tail(inner, x, part.upper);
    return select(part.upper, tail <= target, tail >= target);
  };
  const Bounds bounds = bounds_of(inner);
  if (is_integer(a)) {
    // Rounded bounds are widened, since they only start the search.
    const Real low = at_least(low_end(a), to_double(just_below(bounds.low)));
    return search(to_int(at_least(ceil(low), -0x1p63 + 1024)) - 1, to_int(floor(high_end(a))), 1, reached);
  }
  const Real low = at_least(a[1], bounds.low);
  const Real high = at_most(a[2], bounds.high);
  const auto inside = [&](Real found) {
    // Where even the log of the mass overflows, all of it lies at the nearer end.
    Real x = select(part.near > -infinity, found, select(part.upper, low, high));
    x = select(is_sliver(inner, part), fma(u, high - low, low), x);
    return has_atoms(inner) ? clamp(x, low, high) : clamp(x, just_above(low), just_below(high));
  };
  if (inner.family->quantile) return inside(inner.family->quantile(target, Args(inner), part.upper));
  const auto key = [](Real x) { return resize(ordered(bits_of(x)), Machine::i64); };
  const auto number = [&](Int k) { return from_bits(ordered(resize(k, bits_of(low).type()))); };
  const auto reached_key = [&](Int k) { return reached(number(k)); };
  return inside(number(search(key(just_below(low)), key(high), std::int64_t{1} << 62, reached_key)) + 0);
}

// Rejection is quick when much of the mass is kept. Its attempts are few, and inversion is exact when they all fail.
template <class T>
T draw_by_rejection(Random& random, Args a) {
  Builder& builder = random.builder();
  const Var<T> result(builder, 0);
  const Var<Bool> found(builder, false);
  const Var<Int> attempts(builder, 0);
  builder.repeat_until([&] {
    const Point x = draw(a.law(0), random);
    result.set(x);
    found.set(has_atoms(a.law(0)) ? within(x, a) : x.real() > a[1] && x.real() < a[2]);
    attempts.set(*attempts + 1);
    return *found || *attempts == rejection_attempts;
  });
  builder.when(!*found, [&] { result.set(std::get<T>(draw_by_inversion(random, a))); });
  return *result;
}

Outcome draw_truncated(Random& random, Args a) {
  if (a.law(0).family->quantile) return draw_by_inversion(random, a);
  if (is_integer(a)) return draw_by_rejection<Int>(random, a);
  return draw_by_rejection<Real>(random, a);
}

// Whether the least or the greatest count that is kept has mass: a sign of some mass that the checker can read.
Bool keeps_an_end(Args a) {
  if (!is_integer(a)) return false;
  const Bounds bounds = bounds_of(a.law(0));
  const auto has_mass = [&](Real end) { return within({end}, a) && in_support(a.law(0), end); };
  return has_mass(ceil(at_least(a[1], bounds.low))) || has_mass(floor(at_most(a[2], bounds.high)));
}

void truncated_relations(Args a, const Require& require) {
  const Law& inner = a.law(0);
  const std::vector<Value> ends{a.point(1).value(), a.point(2).value()};
  const Bool ordered_ends = has_atoms(inner) ? low_end(a) <= high_end(a) : a[1] < a[2];
  require({ordered_ends, 2, "the high of Truncated must be above its low, {}, but is {}", ends});
  const Bounds bounds = bounds_of(inner);
  // The checker can decide the comparison, which is all that a support without gaps needs.
  const bool gapless = !has_atoms(inner) && !inner.family->traits;
  const Bool has_mass =
      gapless ? a[1] < bounds.high && a[2] > bounds.low : keeps_an_end(a) || log_mass_kept(a) > -infinity;
  require({has_mass, 1, fmt::format("Truncated needs some of the mass of {} between {{}} and {{}}", inner.family->name),
           ends});
}

Real normalised(Real inner, const Point& x, Args a) {
  const Real mass = log_mass_kept(a);
  const Bool outside = position(x, a) < low_end(a) || position(x, a) > high_end(a);
  return select(outside || mass == -infinity, -infinity, inner - mass);
}

Real truncated_log_tail(const Point& x, Args a, Bool upper) {
  const Real start = before(low_end(a), a);
  const Real cut = clamp(position(x, a), start, high_end(a));
  const Real below = log_mass_between(a.law(0), start, cut);
  const Real above = log_mass_between(a.law(0), cut, high_end(a));
  return -softplus(negated_if(upper, select(above == below, 0, above - below)));
}

// What Truncated and Censored have in common.
Distribution restricted(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .parameters = {{"D", one_law}, {"low", any_number}, {"high", any_number}},
      .summary = summary,
      .bounds = clamped_bounds,
      .explicable = [](const Point& x, Args a) { return explicable(a.law(0), x.outcome()); },
      .malformation =
          [name](Args a) {
            return has_cdf(a.law(0)) ? ""
                                     : fmt::format("{} needs a scalar distribution with a CDF, which this {} is not",
                                                   name, a.law(0).family->name);
          },
  };
}

Distribution truncated() {
  Distribution record = restricted(
      "Truncated",
      "`D`, given that the value lies from `low` to `high`. `D` is any scalar distribution with some mass there, and "
      "either end may be infinite.");
  record.relations = truncated_relations;
  record.supports = [](const Point& x, Args a) {
    const Bool inside = has_atoms(a.law(0)) ? within(x, a) : x.real() > a[1] && x.real() < a[2];
    return inside && in_support(a.law(0), x.outcome());
  };
  record.observable = [](const Point& x, Args a) { return within(x, a) && observable(a.law(0), x.outcome()); };
  record.log_density = [](const Point& x, Args a) { return normalised(log_density(a.law(0), x.outcome()), x, a); };
  record.log_tail = truncated_log_tail;
  record.draw = draw_truncated;
  record.traits = [](Args a) { return Traits{domain_of(a.law(0)), has_atoms(a.law(0)), has_density(a.law(0)), true}; };
  record.log_atom = [](const Point& x, Args a) { return normalised(log_atom(a.law(0), x.outcome()), x, a); };
  return record;
}

// Whether x is an end on which mass from beyond it is piled.
struct Piled {
  Bool low;
  Bool high;
};

Piled piled_at(const Point& x, Args a) {
  const Bounds inner = bounds_of(a.law(0));
  const auto at = [&](Real end) { return is_finite(end) && position(x, a) == end; };
  return {at(low_end(a)) && a[1] > inner.low, at(high_end(a)) && a[2] < inner.high};
}

Real censored_score(const Point& x, Args a, Real (*inner_score)(const Law&, const Outcome&)) {
  const Piled piled = piled_at(x, a);
  const Bool outside = position(x, a) < low_end(a) || position(x, a) > high_end(a);
  return choose(
      piled.low || piled.high, a.builder().real_type(),
      [&] { return log_tail(a.law(0), select(piled.high, before(high_end(a), a), low_end(a)), piled.high); },
      [&] { return select(outside, -infinity, inner_score(a.law(0), x.outcome())); });
}

void censored_relations(Args a, const Require& require) {
  require({low_end(a) < high_end(a),
           2,
           "the high of Censored must be above its low, {}, but is {}",
           {a.point(1).value(), a.point(2).value()}});
  for (const std::size_t i : {1, 2}) {
    if (!is_integer(a) || a.integral(i)) continue;
    require({floor(a[i]) == a[i], i, "the ends of a censored count must be whole or infinite, but one is {}", {a[i]}});
  }
}

Distribution censored() {
  Distribution record = restricted(
      "Censored",
      "The law of `clamp(y, low, high)`, where `y ~ D`. A value at an end scores the probability of that end and all "
      "beyond it. `D` is any scalar distribution, and either end may be infinite.");
  record.relations = censored_relations;
  const auto piled_or = [](Bool (*inner)(const Law&, const Outcome&)) {
    return [inner](const Point& x, Args a) {
      const Piled piled = piled_at(x, a);
      return piled.low || piled.high || (within(x, a) && inner(a.law(0), x.outcome()));
    };
  };
  record.supports = piled_or(in_support);
  record.observable = piled_or(observable);
  record.log_density = [](const Point& x, Args a) { return censored_score(x, a, log_density); };
  record.log_tail = [](const Point& x, Args a, Bool upper) {
    const Bool below = position(x, a) < low_end(a);
    return select(below || position(x, a) >= high_end(a), log_indicator(!(below ^ upper), a[1]),
                  log_tail(a.law(0), x.outcome(), upper));
  };
  record.draw = [](Random& random, Args a) -> Outcome {
    const Point x = draw(a.law(0), random);
    if (x.integral()) return min(max(x.integer(), a.integer(1)), a.integer(2));
    return clamp(x, a[1], a[2]);
  };
  record.traits = [](Args a) { return Traits{domain_of(a.law(0)), true, has_density(a.law(0)), true}; };
  record.log_atom = [](const Point& x, Args a) { return censored_score(x, a, log_atom); };
  return record;
}

}  // namespace

std::vector<Distribution> restricted_distributions() { return {truncated(), censored()}; }

}  // namespace mote::ir
