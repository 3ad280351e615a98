#include "analysis/interval.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <tuple>

namespace mote::analysis {
namespace {

using ir::infinity;
using std::numbers::pi;

struct End {
  double value;
  bool open;
};

std::array<End, 2> ends(const Interval& a) { return {End{a.low, a.low_open}, End{a.high, a.high_open}}; }

void include(Interval& a, End end) {
  if (std::isnan(end.value)) return;
  if (end.value < a.low || (end.value == a.low && a.low_open)) {
    a.low = end.value;
    a.low_open = end.open;
  }
  if (end.value > a.high || (end.value == a.high && a.high_open)) {
    a.high = end.value;
    a.high_open = end.open;
  }
}

// A set that starts with no ends at all, so that `include` keeps the first end's openness.
Interval unbuilt(bool maybe_nan) { return {infinity, -infinity, maybe_nan, true, true}; }

// Rounding can bring two open ends together, or carry finite values to infinity, and the set is still not empty.
Interval inhabited(Interval a) {
  if (a.low != a.high || a.has_numbers()) return a;
  if (a.low == infinity) return {std::numeric_limits<double>::max(), infinity, a.maybe_nan, false, a.high_open};
  if (a.low == -infinity) return {-infinity, std::numeric_limits<double>::lowest(), a.maybe_nan, a.low_open, false};
  return {a.low, a.high, a.maybe_nan};
}

Interval or_nan(Interval a, bool maybe_nan) {
  a.maybe_nan = a.maybe_nan || maybe_nan;
  return a;
}

Interval negation(const Interval& a) { return {-a.high, -a.low, a.maybe_nan, a.high_open, a.low_open}; }

bool is_infinite(End end) { return std::isinf(end.value) && !end.open; }

// For an operator that is monotone in each operand while the other is fixed.
Interval corners(Op op, const Interval& a, const Interval& b) {
  Interval result = unbuilt(false);
  for (const End x : ends(a)) {
    for (const End y : ends(b)) {
      const double value = apply(op, x.value, y.value);
      const bool x_zero = x.value == 0 && !x.open;
      const bool y_zero = y.value == 0 && !y.open;
      if (op != Op::add && (x_zero || (op == Op::multiply && y_zero))) {
        include(result, {0, false});
      } else if (std::isinf(value)) {
        include(result, {value, !is_infinite(x) && !is_infinite(y)});
      } else {
        include(result, {value, (x.open || y.open) && !is_infinite(y)});
      }
    }
  }
  // An infinite value meets finite ones near an open end, where the corner itself is undefined.
  for (const auto& [first, second, swapped] : {std::tuple{a, b, false}, std::tuple{b, a, true}}) {
    const double inside = std::clamp(second.high > 0 ? 1.0 : -1.0, second.low, second.high);
    for (const End x : ends(first)) {
      if (is_infinite(x)) include(result, {swapped ? apply(op, inside, x.value) : apply(op, x.value, inside), false});
    }
  }
  return inhabited(result);
}

Interval sum(const Interval& a, const Interval& b) {
  const bool cancels =
      (a.contains(infinity) && b.contains(-infinity)) || (a.contains(-infinity) && b.contains(infinity));
  return or_nan(corners(Op::add, a, b), cancels);
}

Interval product(const Interval& a, const Interval& b) {
  return or_nan(corners(Op::multiply, a, b),
                (a.contains(0) && b.maybe_infinite()) || (b.contains(0) && a.maybe_infinite()));
}

Interval positive_part(const Interval& a) {
  Interval part = meet(a, {0, infinity, false, true, false});
  // An open end at -0.0 would turn the sign of a quotient.
  part.low += 0.0;
  return part;
}

Interval ratio(const Interval& a, const Interval& b) {
  Interval result{.maybe_nan = (a.contains(0) && b.contains(0)) || (a.maybe_infinite() && b.maybe_infinite())};
  if (const Interval part = positive_part(b); part.has_numbers()) result = join(result, corners(Op::divide, a, part));
  if (const Interval part = positive_part(negation(b)); part.has_numbers()) {
    result = join(result, negation(corners(Op::divide, a, part)));
  }
  // A zero may have either sign.
  if (b.contains(0) && (a.low != 0 || a.high != 0)) result = join(result, {-infinity, infinity});
  return result;
}

Interval magnitude(const Interval& a) {
  const Interval from_zero{0, infinity, true};
  return join(meet(a, from_zero), meet(negation(a), from_zero));
}

Interval least(const Interval& a, const Interval& b) { return meet(meet(join(a, b), below(a, true)), below(b, true)); }

Interval increasing(Op op, const Interval& a) {
  Interval domain{-infinity, infinity};
  if (op == Op::sqrt || op == Op::log || op == Op::logit) domain.low = 0;
  if (op == Op::log1p) domain.low = -1;
  if (op == Op::logit) domain.high = 1;
  const Interval inside = meet(a, domain);
  const bool outside = a.low < domain.low || a.high > domain.high;
  if (!inside.has_numbers()) return {.maybe_nan = outside};
  Interval result = unbuilt(outside);
  for (const End x : ends(inside)) {
    const double value = apply(op, x.value);
    // Only an end of the domain attains the function's limit there.
    const bool at_limit = value == apply(op, domain.low) || value == apply(op, domain.high);
    include(result, {value, x.open || (at_limit && x.value != domain.low && x.value != domain.high)});
  }
  if (result.low == result.high && !result.has_numbers() && std::isfinite(result.low)) {
    const bool at_bottom = result.low == apply(op, domain.low);
    const double near = std::nextafter(result.low, at_bottom ? infinity : -infinity);
    return at_bottom ? Interval{result.low, near, outside, true, false}
                     : Interval{near, result.high, outside, false, true};
  }
  return inhabited(result);
}

Interval rounding(Op op, const Interval& a) {
  Interval result{apply(op, a.low), apply(op, a.high), false, a.low_open && std::isinf(a.low),
                  a.high_open && std::isinf(a.high)};
  const bool down_at_high = op == Op::floor || (op == Op::truncate && a.high > 0);
  const bool up_at_low = op == Op::ceil || (op == Op::truncate && a.low < 0);
  if (down_at_high && a.high_open && result.high == a.high) result.high -= 1;
  if (up_at_low && a.low_open && result.low == a.low) result.low += 1;
  return result;
}

// Whether some phase + k * period lies in it, erring towards yes.
bool meets_phase(const Interval& a, double phase, double period) {
  constexpr double slack = 1e-6;
  constexpr double largest = 1e6;
  if (!(std::abs(a.low) < largest && std::abs(a.high) < largest)) return true;
  return std::ceil((a.low - phase) / period - slack) <= std::floor((a.high - phase) / period + slack);
}

Interval periodic(Op op, const Interval& a) {
  if (op == Op::tan && meets_phase(a, pi / 2, pi)) return or_nan(Interval::finite(), a.maybe_infinite());
  Interval result = unbuilt(a.maybe_infinite());
  for (const End x : ends(a)) include(result, {apply(op, x.value), x.open});
  if (op != Op::tan) {
    const double peak = op == Op::sin ? pi / 2 : 0;
    if (meets_phase(a, peak, 2 * pi)) include(result, {1, false});
    if (meets_phase(a, peak + pi, 2 * pi)) include(result, {-1, false});
  }
  return inhabited(result);
}

Interval angle(const Interval& y, const Interval& x) {
  const auto positive = [](const Interval& a) { return !meet(a, {-infinity, 0}).has_numbers(); };
  Interval result{-pi, pi};
  if (positive(x)) result = {-pi / 2, pi / 2};
  return positive(y) ? meet(result, {0, pi, false, !x.maybe_infinite(), false}) : result;
}

Interval log_gamma(const Interval& a) {
  // Where the function is least on the positive reals, and a value just under that.
  constexpr double turning_point = 1.4616321449683623;
  constexpr double minimum = -0.1214862905358497;
  if (a.low < 0) return {-infinity, infinity, a.contains(-infinity), true, false};
  Interval result = unbuilt(false);
  for (const End x : ends(a)) include(result, {apply(Op::lgamma, x.value), x.open});
  if (a.contains(turning_point)) include(result, {minimum, false});
  return inhabited(result);
}

Interval remainder(const Interval& a, const Interval& b) {
  const bool undefined = b.contains(0) || a.maybe_infinite() || b.maybe_infinite();
  if (!undefined && a.low >= 0 && a.high < b.low) return a;
  Interval result{std::min(b.low, 0.0), std::max(b.high, 0.0), undefined, b.low < 0 && !b.contains(-infinity),
                  b.high > 0 && !b.contains(infinity)};
  return a.low >= 0 && b.low >= 0 ? or_nan(meet(result, below(a, true)), undefined) : result;
}

Interval power_of_magnitude(const Interval& base, const Interval& exponent) {
  Interval result = unbuilt(false);
  for (const End x : ends(base)) {
    for (const End y : ends(exponent)) {
      const double value = std::pow(std::abs(x.value), y.value);
      const bool degenerate = ((x.value == 0 || std::isinf(x.value)) && !x.open) || is_infinite(y);
      const bool one = (x.value == 1 && !x.open) || (y.value == 0 && !y.open);
      include(result, {value, value == 0 || std::isinf(value) ? !degenerate : !one && (x.open || y.open)});
    }
  }
  // The corners miss 1 where they are limits, as for 0^0.
  if (base.contains(1) || exponent.contains(0)) include(result, {1, false});
  if (base.contains(0) && exponent.high > 0) include(result, {0, false});
  if (base.contains(0) && exponent.low < 0) include(result, {infinity, false});
  return inhabited(result);
}

Interval power(const Interval& base, const Interval& exponent) {
  const Interval plain = meet(base, {0, infinity});
  const Interval mirrored = positive_part(negation(base));
  Interval result = plain.has_numbers() ? power_of_magnitude(plain, exponent) : Interval{};
  if (base.contains(0) && exponent.low < 0) result = join(result, Interval::point(-infinity));
  if (!mirrored.has_numbers()) return result;
  const Interval size = power_of_magnitude(mirrored, exponent);
  if (!exponent.is_point() || exponent.low != std::floor(exponent.low)) {
    return or_nan(join(result, join(size, negation(size))), true);
  }
  return join(result, std::fmod(exponent.low, 2) == 0 || std::isinf(exponent.low) ? size : negation(size));
}

Interval comparison(Op op, const Interval& a, const Interval& b) {
  if (a.empty() || b.empty()) return {};
  const bool nan = a.maybe_nan || b.maybe_nan;
  if (op == Op::equal) return Interval::truth(!(a.is_point() && a == b), meet(a, b).has_numbers());
  if (op == Op::unsigned_less && b.low < 0) return Interval::truth(true, true);
  const Interval left = op == Op::unsigned_less ? meet(a, {0, infinity}) : a;
  const bool or_equal = op == Op::less_equal;
  const bool can_fail = nan || (op == Op::unsigned_less && a.low < 0) || meet(a, above(b, !or_equal)).has_numbers();
  return Interval::truth(can_fail, meet(left, below(b, or_equal)).has_numbers());
}

Interval arithmetic(Op op, const Interval& a, const Interval& b) {
  switch (op) {
    case Op::add: return sum(a, b);
    case Op::subtract: return sum(a, negation(b));
    case Op::multiply: return product(a, b);
    case Op::divide: return ratio(a, b);
    case Op::negate: return negation(a);
    case Op::min: return least(a, b);
    case Op::max: return negation(least(negation(a), negation(b)));
    case Op::abs: return magnitude(a);
    case Op::copysign:
      return join(b.high >= 0 ? magnitude(a) : Interval{}, b.low <= 0 ? negation(magnitude(a)) : Interval{});
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::truncate: return rounding(op, a);
    case Op::quotient: return join(image(Op::truncate, ratio(a, b)), b.contains(0) ? a : Interval{});
    case Op::floor_divide: return or_nan(image(Op::floor, ratio(a, b)), b.contains(0) || a.maybe_infinite());
    case Op::modulo: return remainder(a, b);
    case Op::power: return power(a, b);
    case Op::sin:
    case Op::cos:
    case Op::tan: return periodic(op, a);
    case Op::atan2: return angle(a, b);
    case Op::lgamma: return log_gamma(a);
    default: return increasing(op, a);
  }
}

bool is_binary(Op op) {
  return (op >= Op::add && op <= Op::divide) || op == Op::min || op == Op::max || op == Op::copysign ||
         (op >= Op::quotient && op <= Op::power) || op == Op::atan2;
}

}  // namespace

Interval Interval::point(double value) {
  return std::isnan(value) ? Interval{.maybe_nan = true} : Interval{value, value};
}

bool Interval::contains(double value) const {
  if (std::isnan(value)) return maybe_nan;
  return (low_open ? low < value : low <= value) && (high_open ? value < high : value <= high);
}

Interval join(const Interval& a, const Interval& b) {
  if (!a.has_numbers()) return or_nan(b, a.maybe_nan);
  Interval result = or_nan(a, b.maybe_nan);
  if (b.has_numbers()) {
    for (const End end : ends(b)) include(result, end);
  }
  return result;
}

Interval meet(const Interval& a, const Interval& b) {
  const Interval result{std::max(a.low, b.low), std::min(a.high, b.high), a.maybe_nan && b.maybe_nan,
                        (a.low >= b.low && a.low_open) || (b.low >= a.low && b.low_open),
                        (a.high <= b.high && a.high_open) || (b.high <= a.high && b.high_open)};
  return result.has_numbers() ? result : Interval{.maybe_nan = result.maybe_nan};
}

Interval below(const Interval& bound, bool or_equal) {
  if (!bound.has_numbers()) return {};
  return {-infinity, bound.high, false, false, bound.high_open || !or_equal};
}

Interval above(const Interval& bound, bool or_equal) { return negation(below(negation(bound), or_equal)); }

Interval whole(const Interval& a) {
  if (!a.has_numbers()) return {};
  const double low = a.low_open ? std::floor(a.low) + 1 : std::ceil(a.low);
  const double high = a.high_open ? std::ceil(a.high) - 1 : std::floor(a.high);
  return meet({low, high}, Interval::finite());
}

Interval image(Op op, const Interval& a, const Interval& b, const Interval& c) {
  switch (op) {
    case Op::def:
    case Op::test:
    case Op::copy: return a;
    case Op::select: return join(a.can_be_true() ? b : Interval{}, a.can_be_false() ? c : Interval{});
    // One side may be empty, having been computed where the other rules it out.
    case Op::both: return Interval::truth(a.can_be_false() || b.can_be_false(), a.can_be_true() && b.can_be_true());
    case Op::either: return Interval::truth(a.can_be_false() && b.can_be_false(), a.can_be_true() || b.can_be_true());
    case Op::invert: return Interval::truth(a.can_be_true(), a.can_be_false());
    case Op::is_nan: return Interval::truth(a.has_numbers(), a.maybe_nan);
    case Op::fits: return Interval::truth(false, true);
    case Op::fma: return image(Op::add, image(Op::multiply, a, b), c);
    default: break;
  }
  if (is_comparison(op)) return comparison(op, a, b);
  const bool binary = is_binary(op);
  if (a.empty() || (binary && b.empty())) return {};
  const bool nan = a.maybe_nan || (binary && b.maybe_nan);
  Interval result = a.has_numbers() && (!binary || b.has_numbers()) ? arithmetic(op, a, b) : Interval{};
  if (nan && op == Op::truncate) return join(result, Interval::point(0));
  if (nan && op == Op::power) result = join(result, Interval::point(1));
  if (b.maybe_nan && op == Op::copysign) result = join(magnitude(a), negation(magnitude(a)));
  return or_nan(result, nan);
}

Interval square(const Interval& a) {
  const Interval size = magnitude(a);
  return size.has_numbers() ? or_nan(corners(Op::multiply, size, size), a.maybe_nan) : size;
}

}  // namespace mote::analysis
