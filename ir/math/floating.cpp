#include "ir/math/floating.hpp"

#include <span>
#include <vector>

namespace mote::ir {
namespace {

template <class T>
constexpr Format format() {
  using Limits = std::numeric_limits<T>;
  return {Limits::digits - 1, Limits::max_exponent - 1, Limits::epsilon(), Limits::min(), Limits::max()};
}

Real horner(std::span<const double> coefficients, std::size_t stride, Real x) {
  std::size_t i = (coefficients.size() - 1) / stride * stride;
  Real sum = coefficients[i];
  while (i > 0) {
    i -= stride;
    sum = fma(sum, x, coefficients[i]);
  }
  return sum;
}

// A long polynomial runs as two chains, of its even and its odd terms, which halves its latency.
Real evaluate(std::span<const double> coefficients, Real x) {
  if (coefficients.size() < 9) return horner(coefficients, 1, x);
  const Real x2 = x * x;
  const Real odd = horner(coefficients.subspan(1), 2, x2);
  return fma(fma(horner(coefficients.subspan(2), 2, x2), x, odd), x, coefficients[0]);
}

}  // namespace

Format format_of(Real x) { return x.single() ? format<float>() : format<double>(); }

Real Polynomial::operator()(Real x) const { return evaluate(x.single() ? narrow : wide, x); }

Real Polynomial::slope(Real x) const {
  std::vector<double> terms(x.single() ? narrow : wide);
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] *= static_cast<double>(i);
  return evaluate(std::span(terms).subspan(1), x);
}

Real like(Real model, Real value) { return model.builder().real(value, model.type()); }

Real square(Real x) { return x * x; }

Real clamp(Real x, Real low, Real high) { return at_most(at_least(x, low), high); }

Real just_above(Real x) {
  const Format format = format_of(x);
  // The step is between 0.625 and 1.25 times the spacing, so the sum rounds to the neighbour.
  const Real step = clamp(abs(x) * (0.625 * format.epsilon), format.smallest, format.largest);
  return clamp(x + step, -format.largest, format.largest);
}

Real just_below(Real x) { return -just_above(-x); }

Real choose(Bool condition, Machine type, const Formula& then, const Formula& otherwise) {
  if (const auto known = condition.constant()) {
    const Real value = *known ? then() : otherwise();
    return condition.emitted() ? condition.builder().real(value, type) : to_real(value, type);
  }
  Builder& builder = condition.builder();
  const Var<Real> result(builder.real(0, type));
  builder.when(condition, [&] { result.set(then()); }, [&] { result.set(otherwise()); });
  return *result;
}

Real except(Real usual, Bool condition, const Formula& instead) {
  if (const auto known = condition.constant()) return *known ? to_real(instead(), usual.type()) : usual;
  const Var<Real> result(condition.builder(), usual);
  condition.builder().when(condition, [&] { result.set(instead()); });
  return *result;
}

}  // namespace mote::ir
