#include "analysis/narrowing.hpp"

#include <algorithm>
#include <cmath>

namespace mote::analysis {
namespace {

using ir::infinity;

constexpr int visit_limit = 64;
// Doubles hold every integer below this.
constexpr double exact_integers = 0x1p53;

double step(double value, double towards, bool single) {
  return single ? std::nextafter(static_cast<float>(value), static_cast<float>(towards))
                : std::nextafter(value, towards);
}

// A result that is no larger than what the machine gives for an exact result of `value`.
double lowered(const Node& node, double value) {
  // The math library is accurate to a few units in the last place; near a zero of these, only absolutely.
  if (node.op > Op::sqrt || node.op == Op::power || node.op == Op::fma) {
    const double error = node.single ? 1e-4 : 1e-11;
    const double tiny = node.single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
    const double huge = node.single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    value = std::min(value, huge);
    value -= error * std::abs(value);
    if (std::abs(value) < 2 * tiny && value != 0) value = value > 0 ? 0 : -4 * tiny;
    if (node.op >= Op::sin || node.op == Op::logit) value -= error;
  }
  // A rounded quotient may fall on the other side of an integer.
  if (node.op == Op::floor_divide) value = std::floor(value * (value < 0 ? 1 + 1e-6 : 1 - 1e-6)) - 1;
  // Rounding is monotone, so the rounded end bounds the rounded results.
  return node.single ? static_cast<float>(value) : value;
}

Interval integers(const Interval& set) {
  Interval result = whole(set);
  if (!result.has_numbers()) return result;
  if (std::abs(result.low) >= exact_integers) result.low = std::nextafter(result.low, -infinity);
  if (std::abs(result.high) >= exact_integers) result.high = std::nextafter(result.high, infinity);
  return meet(result, Interval::finite());
}

}  // namespace

Interval rounded(const Node& node, const Interval& result, Arithmetic arithmetic) {
  if (node.kind == Kind::boolean) return result;
  if (node.kind == Kind::integer) {
    // A conversion saturates, and a zero divisor gives some value, but neither in a particle that goes on.
    return integers(result);
  }
  if (arithmetic == Arithmetic::exact || !result.has_numbers()) return result;
  Interval machine{lowered(node, result.low), -lowered(node, -result.high), result.maybe_nan};
  if (node.op == Op::sigmoid) machine = meet(machine, {0, 1, true});
  // A fused product that overflows on its own may still give a finite sum.
  if (node.op == Op::fma && !(result.low >= 0 || result.high <= 0) && machine.maybe_infinite()) {
    return {-infinity, infinity, result.maybe_nan};
  }
  return machine;
}

Interval representable(const Node& node, const Interval& set, Arithmetic arithmetic) {
  if (node.kind == Kind::boolean) return Interval::truth(set.can_be_false(), set.can_be_true());
  if (node.kind == Kind::integer) return std::abs(set.low) < exact_integers || set.low != set.high ? whole(set) : set;
  if (arithmetic == Arithmetic::exact || !set.has_numbers()) return set;
  const auto inward = [&](double end, bool open, double towards) {
    const double near = node.single ? static_cast<float>(end) : end;
    return open && near == end ? step(end, towards, node.single) : near;
  };
  return {inward(set.low, set.low_open, infinity), inward(set.high, set.high_open, -infinity), set.maybe_nan};
}

Interval transfer(const Flow& flow, int node, const std::array<Interval, 3>& operands, Arithmetic arithmetic) {
  const Node& made = flow[node];
  const auto& [a, b, c] = operands;
  if (made.op == Op::multiply && made[0] == made[1]) return rounded(made, square(a), arithmetic);
  if (made.op == Op::multiply && flow.origin(made[0]) == flow.origin(made[1])) {
    return rounded(made, square(join(a, b)), arithmetic);
  }
  if (made.op == Op::fits && arithmetic == Arithmetic::machine) return Interval::truth(true, true);
  if (is_comparison(made.op) && flow[made[0]].kind == Kind::integer && a.has_numbers() && b.has_numbers()) {
    return image(made.op, integers(a), integers(b));
  }
  Interval result = image(made.op, a, b, c);
  if (made.op == Op::power && flow[flow.origin(made[1])].kind == Kind::integer) result.maybe_nan = a.maybe_nan;
  return rounded(made, result, arithmetic);
}

const Interval& Narrowing::known(int node) const {
  const auto found = std::ranges::find(narrowed_, node, &std::pair<int, Interval>::first);
  return found != narrowed_.end() ? found->second : values_[node];
}

Interval Narrowing::value(int node) {
  visits_ = 0;
  return recompute(node);
}

Interval Narrowing::recompute(int node) {
  const Node& made = flow_[node];
  const Interval before = known(node);
  const bool derived = is_pure(made.op) || made.op == Op::def;
  if (!derived || node <= earliest_ || before.is_point() || ++visits_ > visit_limit) return before;
  std::array<Interval, 3> operands;
  for (std::size_t i = 0; i < (made.op == Op::def ? 1 : operands.size()) && made[i] != none; ++i) {
    operands[i] = recompute(made[i]);
  }
  return meet(before, transfer(flow_, node, operands, arithmetic_));
}

bool Narrowing::assume(int condition, bool truth) {
  visits_ = 0;
  return restrict(condition, Interval::point(truth ? 1 : 0));
}

bool Narrowing::restrict(int node, const Interval& set) {
  const Node& made = flow_[node];
  const Interval before = known(node);
  const Interval after = representable(made, meet(before, set), arithmetic_);
  if (after.empty()) return false;
  if (after == before || ++visits_ > visit_limit) return true;
  const auto found = std::ranges::find(narrowed_, node, &std::pair<int, Interval>::first);
  if (found != narrowed_.end()) {
    found->second = after;
  } else {
    narrowed_.emplace_back(node, after);
  }
  earliest_ = std::min(earliest_, node);
  if (made.kind == Kind::boolean && !passes_on(made.op)) return restrict_logic(made, after.is_true());
  return restrict_operands(made, after);
}

bool Narrowing::restrict_logic(const Node& node, bool truth) {
  const Interval same = Interval::point(truth ? 1 : 0);
  switch (node.op) {
    case Op::invert: return restrict(node[0], Interval::point(truth ? 0 : 1));
    case Op::both:
    case Op::either:
      // The inner condition goes first, because the visits may run out.
      if (truth == (node.op == Op::both)) return restrict(node[1], same)&& restrict(node[0], same);
      if (!known(node[0]).contains(same.low)) return restrict(node[1], same);
      return known(node[1]).contains(same.low) || restrict(node[0], same);
    case Op::is_nan: return restrict(node[0], truth ? Interval{.maybe_nan = true} : Interval{-infinity, infinity});
    default: return is_comparison(node.op) ? restrict_comparison(node, truth) : restrict_operands(node, same);
  }
}

bool Narrowing::exclude(int node, const Interval& point) {
  if (!point.is_point() || std::abs(point.low) >= exact_integers) return true;
  Interval rest = known(node);
  rest.low_open = rest.low_open || rest.low == point.low;
  rest.high_open = rest.high_open || rest.high == point.low;
  return restrict(node, rest);
}

bool Narrowing::restrict_comparison(const Node& node, bool truth) {
  Interval a = known(node[0]);
  Interval b = known(node[1]);
  if (flow_[node[0]].kind == Kind::integer) {
    a = integers(a);
    b = integers(b);
  }
  if (node.op == Op::equal) {
    if (!truth) return exclude(node[0], b) && exclude(node[1], a);
    Interval common = meet(a, b);
    common.maybe_nan = false;
    return restrict(node[0], common)&& restrict(node[1], common);
  }
  if (node.op == Op::unsigned_less) {
    return !truth || b.low < 0 || restrict(node[0], meet(below(b, false), {0, infinity}));
  }
  const bool or_equal = node.op == Op::less_equal;
  if (truth) return restrict(node[0], below(b, or_equal))&& restrict(node[1], above(a, or_equal));
  // A comparison also fails when either side is NaN.
  const Interval nan{.maybe_nan = true};
  return (b.maybe_nan || restrict(node[0], join(nan, above(b, !or_equal)))) &&
         (a.maybe_nan || restrict(node[1], join(nan, below(a, !or_equal))));
}

bool Narrowing::restrict_operands(const Node& node, const Interval& set) {
  if (passes_on(node.op)) {
    const Node& source = flow_[node[0]];
    const bool lossless = arithmetic_ == Arithmetic::exact || source.kind == Kind::boolean ||
                          (source.kind == node.kind && (source.single || !node.single));
    constexpr double exact_in_any_precision = 0x1p23;
    if (lossless) return restrict(node[0], set);
    if (source.kind != Kind::integer) return true;
    Interval safe = set;
    if (std::abs(safe.low) > exact_in_any_precision) safe.low = -infinity;
    if (std::abs(safe.high) > exact_in_any_precision) safe.high = infinity;
    return restrict(node[0], safe);
  }
  if (node.op == Op::negate) return restrict(node[0], image(Op::negate, set));
  if (node.op == Op::abs) return restrict(node[0], join(set, image(Op::negate, set)));
  if (node.op == Op::select) {
    // `a and b` is such a select: only one side can give the value.
    const bool then = !meet(known(node[1]), set).empty();
    const bool otherwise = !meet(known(node[2]), set).empty();
    if (then == otherwise) return true;
    return restrict(node[0], Interval::point(then ? 1 : 0))&& restrict(node[then ? 1 : 2], set);
  }
  if (node.kind != Kind::integer || (node.op != Op::add && node.op != Op::subtract)) return true;
  const Interval a = known(node[0]);
  const Interval b = known(node[1]);
  if (node.op == Op::add) {
    return restrict(node[0], integers(image(Op::subtract, set, b)))&& restrict(node[1],
                                                                               integers(image(Op::subtract, set, a)));
  }
  return restrict(node[0], integers(image(Op::add, set, b)))&& restrict(node[1], integers(image(Op::subtract, a, set)));
}

}  // namespace mote::analysis
