// Distributions of vectors.
#include <fmt/format.h>

#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

Real sum_of(const Vector& x) {
  return sum_over(x.handle.builder(), x.size, [&](Int i) { return x[i]; });
}

Int first_size(Args a) { return a.vector(0).size; }

Bool is_finite_vector(Vector x, Args /*a*/) {
  return all_of(x, [](Real element) { return tests::finite({element}); });
}

// The sum over the columns before `end` of row `i` of the factor, times z. All lanes share the end.
Real row_times(const Vector& factor, Int i, Int end, const Buffer& z) {
  Builder& builder = z.handle().builder();
  const Cell sum(builder, builder.real_type());
  const Cell column(builder, Machine::i64);
  sum.store(builder.real(-0.0));
  column.store(builder.integer(0));
  const auto add = [&](Int j) { sum.store(fma(factor(i, j), Real(z.get(j)), Real(sum.load()))); };
  if (end.constant()) {
    builder.for_elements(end, add);
  } else {
    builder.loop([&] { return Int(column.load()) < end; },
                 [&] {
                   const Int j(column.load());
                   add(j);
                   column.store(builder.advance(j));
                 });
  }
  return Real(sum.load());
}

// For a law with a centre and the Cholesky factor of a scale: `radial` of the squared distance in that scale.
Real elliptical_log_density(const Vector& x, Args a, const std::function<Real(Real)>& radial) {
  const Vector& factor = a.vector(1);
  const Int size = first_size(a);
  const Buffer z(a.builder(), a.builder().real_type(), size, true);
  const Real squares = sum_over(a.builder(), size, [&](Int i) {
    const Real solved = standardise(x[i] - a.vector(0)[i], row_times(factor, i, i, z), factor(i, i));
    z.set(i, solved);
    return solved * solved;
  });
  // This loop is shared work if the covariance is. No element exceeds the root of a variance, so two have a finite
  // product.
  const Real log_volume = sum_over(a.builder(), quotient(size + 1, 2), [&](Int pair) {
    const Int i = 2 * pair;
    return log(factor(i, i) * select(i + 1 < size, factor(i + 1, i + 1), 1));
  });
  const Real magnitude = sum_over(a.builder(), size, [&](Int i) { return abs(x[i]); });
  return select(magnitude < infinity, radial(squares) - log_volume, -magnitude);
}

Real half_dimension(Args a) { return to_real(a.builder().integer(first_size(a)), Machine::f64) * 0.5; }

Real normal_vector_log_density(Vector x, Args a) {
  return elliptical_log_density(
      x, a, [&](Real squares) { return fma(squares, -0.5, half_dimension(a) * (-2 * half_log_two_pi)); });
}

Vector draw_elliptical(Random& random, Args a, const std::function<Real(Real)>& stretched) {
  Builder& builder = random.builder();
  const Buffer z(builder, builder.real_type(), first_size(a), true);
  const Buffer x(builder, builder.real_type(), first_size(a));
  builder.for_elements(first_size(a), [&](Int i) {
    z.set(i, random.normal());
    x.set(i, a.vector(0)[i] + stretched(row_times(a.vector(1), i, i + 1, z)));
  });
  return x.vector();
}

Distribution multivariate_normal(std::string_view name, const Parameter& spread, std::string_view summary) {
  return {
      .name = name,
      .parameters = {{"mean", finite_vector}, spread},
      .summary = summary,
      .domain = Domain::real_vector,
      .relations =
          [name, spread](Args a, const Require& require) {
            const std::string subject = fmt::format("the {} of {} must", spread.name, name);
            const Int elements = a.builder().integer(first_size(a));
            const Int rows = a.builder().integer(a.vector(1).size);
            require({elements == rows,
                     1,
                     subject + " have a row for each of the mean's {} elements, but has {}",
                     {elements, rows}});
            if (spread.kind == Parameter::Kind::factor)
              require({is_lower_triangular(a.vector(1)), 1, subject + " be 0 above its diagonal", {}});
          },
      .supports = is_finite_vector,
      .log_density = normal_vector_log_density,
      .draw = [](Random& random, Args a) { return draw_elliptical(random, a, std::identity()); },
      .dimension = first_size,
      .explicable = is_finite_vector,
  };
}

Distribution multivariate_student() {
  Distribution record = multivariate_normal(
      "MvStudentT", {"scale", positive_definite},
      "The law of `mean + y sqrt(df / c)`, where `y ~ MvNormal(0, scale)` and `c ~ ChiSquared(df)`.");
  record.parameters.emplace_back("df", positive);
  record.log_density = [](Vector x, Args a) {
    return elliptical_log_density(x, a, [df = a.wide(2), half = half_dimension(a)](Real squares) {
      return lgamma(half) - log_beta(df * 0.5, half) - half * log(df * pi) - (df * 0.5 + half) * log1p(squares / df);
    });
  };
  record.draw = [](Random& random, Args a) {
    const Real stretch = sqrt(a[2] * 0.5) / sqrt(keep_positive(draw_gamma(random, a[2] * 0.5).value()));
    return draw_elliptical(random, a, [&](Real y) { return y * stretch; });
  };
  return record;
}

Bool on_simplex(Vector x, Args /*a*/) {
  return all_of(x, [](Real element) { return element >= 0; }) && sums_to_one(sum_of(x));
}

// Independent gammas of one rate, given their sum. This rate puts each near its peak, so nothing large cancels.
Real dirichlet_log_density(Vector x, Args a) {
  const Vector& alpha = a.vector(0);
  const Real total = to_working(sum_of(alpha));
  const Real sum = sum_over(a.builder(), alpha.size, [&](Int i) { return gamma_log_density(x[i], alpha[i], total); });
  return where_possible(on_simplex(x, a), x, sum - gamma_log_density(to_working(sum_of(x)), total, total));
}

Vector draw_dirichlet(Random& random, Args a) {
  Builder& builder = random.builder();
  const Vector& alpha = a.vector(0);
  const Buffer x(builder, builder.real_type(), alpha.size);
  const Buffer log_boosts(builder, builder.real_type(), alpha.size);
  const Var<Real> shift(builder, -infinity);
  builder.for_range(0, alpha.size, [&](Int i) {
    const GammaDraw part = draw_gamma(random, alpha[i]);
    x.set(i, part.base);
    log_boosts.set(i, part.log_boost);
    shift.set(at_least(*shift, part.log_boost));
  });
  const Var<Real> total(builder.real(0, Machine::f64));
  builder.for_range(0, alpha.size, [&](Int i) {
    const Real log_boost = Real(log_boosts.get(i)) - *shift;
    const Real part = GammaDraw{Real(x.get(i)), log_boost, log_boost < 0}.value();
    x.set(i, part);
    total.set(*total + part);
  });
  const Real inverse = to_working(1 / *total);
  builder.for_elements(alpha.size,
                       [&](Int i) { x.set(i, select(alpha.size == 1, 1, keep_fraction(Real(x.get(i)) * inverse))); });
  return x.vector();
}

Distribution dirichlet() {
  return {
      .name = "Dirichlet",
      .parameters = {{"alpha", positive_vector}},
      .summary = "Shares that sum to 1, with density proportional to the product of `x[i]^(alpha[i] - 1)`.",
      .domain = Domain::real_vector,
      .range = {0, 1},
      .supports = [](Vector x,
                     Args a) { return on_simplex(x, a) && all_of(x, [](Real element) { return element > 0; }); },
      .log_density = dirichlet_log_density,
      .draw = draw_dirichlet,
      .dimension = first_size,
      .explicable = on_simplex,
  };
}

Bool are_counts(Vector x, Args /*a*/) {
  return all_of(x, [](Real element) { return tests::nonnegative({element}) && floor(element) == element; });
}

Bool share_the_trials(const Vector& x, Args a) { return are_counts(x, a) && sum_of(x) == a.wide(0); }

// Independent Poisson counts, given their sum.
Real multinomial_log_density(Vector x, Args a) {
  const Real sum = sum_over(a.builder(), x.size, [&](Int i) {
    const Real count = at_least(x[i], 0);
    const Real excess = to_working(fma(a.wide(0), a.vector(1)[i], -count));
    return log_poisson_peak(count) - deviance(count, a[0] * a.vector(1)[i], excess);
  });
  return where_possible(share_the_trials(x, a), x, sum - log_poisson_peak(a[0]));
}

// Each count is binomial, given those after it. Going backwards makes the probability that is left a plain sum.
Vector draw_multinomial(Random& random, Args a) {
  Builder& builder = random.builder();
  const Vector& probs = a.vector(1);
  const Buffer before(builder, Machine::f64, probs.size);
  const Var<Real> sum(builder.real(0, Machine::f64));
  builder.for_elements(probs.size, [&](Int i) {
    before.set(i, *sum);
    sum.set(*sum + probs[i]);
  });
  const Buffer x(builder, builder.real_type(), probs.size);
  const Var<Int> left(a.integer(0));
  builder.for_range(1, probs.size, [&](Int step) {
    const Int i = probs.size - step;
    const Real others(before.get(i));
    const Real both = others + probs[i];
    const Int count =
        draw_binomial(random, *left, {at_most(others, probs[i]) / select(both > 0, both, 1), probs[i] > others});
    x.set(i, to_real(count));
    left.set(*left - count);
  });
  x.set(0, to_real(*left));
  return x.vector();
}

Distribution multinomial() {
  return {
      .name = "Multinomial",
      .parameters = {{"n", trials}, {"probs", simplex}},
      .summary = "How often each index comes up in `n` draws from `Categorical(probs)`.",
      .domain = Domain::integer_vector,
      .draw_limit = DrawLimit{.parameter = 0, .most = 0x1p53, .most_in_float = 0x1p24},
      .bounds = [](Args a) { return Bounds{0, a.wide(0)}; },
      .supports =
          [](Vector x, Args a) {
            return share_the_trials(x, a) &&
                   all_over(a.builder(), x.size, [&](Int i) { return a.vector(1)[i] > 0 || x[i] == 0; });
          },
      .log_density = multinomial_log_density,
      .draw = draw_multinomial,
      .dimension = [](Args a) { return a.vector(1).size; },
      .explicable = are_counts,
  };
}

}  // namespace

std::vector<Distribution> vector_distributions() {
  return {
      multivariate_normal("MvNormal", {"covariance", positive_definite}, "The multivariate normal distribution."),
      multivariate_normal("MvNormalCholesky", {"factor", lower_factor},
                          "The same as `MvNormal(mean, factor @ transpose(factor))`, for a lower triangular `factor`."),
      multivariate_student(), dirichlet(), multinomial()};
}

}  // namespace mote::ir
