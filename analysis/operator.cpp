#include "analysis/operator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mote::analysis {
namespace {

double modulo(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

}  // namespace

double apply(Op op, double a, double b, double c) {
  switch (op) {
    case Op::def:
    case Op::test:
    case Op::copy: return a;
    case Op::select: return a != 0 ? b : c;
    case Op::both: return a != 0 && b != 0;
    case Op::either: return a != 0 || b != 0;
    case Op::invert: return a == 0;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::equal: return a == b;
    case Op::unsigned_less: return (a < 0) == (b < 0) ? a < b : b < 0;
    case Op::is_nan: return std::isnan(a);
    case Op::fits: return 1;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::negate: return -a;
    case Op::fma: return std::fma(a, b, c);
    case Op::min: return std::isnan(b) ? b : std::min(a, b);
    case Op::max: return std::isnan(b) ? b : std::max(a, b);
    case Op::abs: return std::abs(a);
    case Op::copysign: return std::copysign(a, b);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::round: return std::rint(a);
    case Op::truncate: return std::isnan(a) ? 0 : std::trunc(a);
    case Op::quotient: return b == 0 ? a : std::trunc(a / b);
    case Op::floor_divide: return std::floor(a / b);
    case Op::modulo: return modulo(a, b);
    case Op::power: return std::pow(a, b);
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return std::exp(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log1p: return std::log1p(a);
    case Op::tanh: return std::tanh(a);
    case Op::erf: return std::erf(a);
    case Op::sigmoid: return 1 / (1 + std::exp(-a));
    case Op::logit: return std::log(a) - std::log1p(-a);
    case Op::softplus: return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)));
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::atan2: return std::atan2(a, b);
    case Op::lgamma: return log_gamma(a);
    default: return std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace mote::analysis
