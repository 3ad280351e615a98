// Rules out models that no run has: those of probability zero, and those that give a function a wrong value.
#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/solver/problem.hpp"

namespace mote::analysis {

// Derivatives with respect to one draw. Where one is not known, it is a fresh symbol.
class Differentiation {
 public:
  Differentiation(Problem& formula, const Problem::Slope& slope, Expr draw)
      : problem_(formula), slope_(slope), draw_(std::move(draw)), zero_(formula.number(0)) {}

  // Nothing if the value is not computed from the draw.
  std::optional<Expr> of(const Expr& value) {
    return reaches(value, 0) ? std::optional(derive(value, 0)) : std::nullopt;
  }

 private:
  using Rule = Problem::Rule;
  static constexpr int deepest = 200;

  [[nodiscard]] const Rule* rule_for(const Expr& value) const {
    const auto found = problem_.rules_.find(value.id());
    return found != problem_.rules_.end() ? &found->second : nullptr;
  }

  static bool is_constant(const Expr& value) {
    return value.is_bool() || value.is_numeral() || value.decl().decl_kind() == Z3_OP_TO_REAL;
  }

  bool reaches(const Expr& value, int depth) {
    if (z3::eq(value, draw_)) return true;
    if (is_constant(value) || depth > deepest) return false;
    if (const auto [entry, added] = reached_.try_emplace(value.id(), false); !added) return entry->second;
    bool found = false;
    if (const Rule* rule = rule_for(value)) found = reaches(rule->a, depth + 1) || reaches(rule->b, depth + 1);
    for (unsigned i = 0; i < value.num_args() && !found; ++i) found = reaches(value.arg(i), depth + 1);
    return reached_[value.id()] = found;
  }

  [[nodiscard]] bool is_zero(const Expr& value) const { return z3::eq(value, zero_); }

  [[nodiscard]] Expr plus(const Expr& a, const Expr& b) const {
    if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
    return a.is_numeral() && b.is_numeral() ? (a + b).simplify() : a + b;
  }

  Expr times(const Expr& a, const Expr& b) {
    return is_zero(a) || is_zero(b) ? zero_ : problem_.product(a, b, false, false);
  }

  // Some number that is zero exactly when `value` is.
  Expr vanishing_with(const Expr& value) {
    if (is_zero(value)) return value;
    Expr result = problem_.real();
    problem_.require((result == 0) == (value == 0));
    return result;
  }

  Expr by_rule(const Rule& rule, const Expr& value, int depth) {
    const auto d = [&](const Expr& part) { return derive(part, depth + 1); };
    switch (rule.kind) {
      case Rule::Kind::guarded: return rule.a.is_true() ? d(rule.b) : choose(rule.a, d(rule.b), slope_(value, draw_));
      case Rule::Kind::product: return plus(times(rule.a, d(rule.b)), times(rule.b, d(rule.a)));
      case Rule::Kind::quotient:
        return vanishing_with(plus(d(rule.a), times(problem_.number(-1), times(value, d(rule.b)))));
      case Rule::Kind::monotone: break;
    }
    // Such a function is flat at isolated points at most.
    return vanishing_with(d(rule.a));
  }

  Expr by_structure(const Expr& value, int depth) {
    const auto d = [&](unsigned i) { return derive(value.arg(i), depth + 1); };
    const Z3_decl_kind kind = value.decl().decl_kind();
    if (kind == Z3_OP_ITE) return choose(value.arg(0), d(1), d(2));
    if (kind == Z3_OP_UMINUS) return times(problem_.number(-1), d(0));
    if (kind == Z3_OP_MUL && value.num_args() == 2) return plus(times(value.arg(0), d(1)), times(value.arg(1), d(0)));
    if (kind != Z3_OP_ADD && kind != Z3_OP_SUB) return value.is_const() ? slope_(value, draw_) : problem_.real();
    Expr sum = d(0);
    for (unsigned i = 1; i < value.num_args(); ++i)
      sum = plus(sum, times(problem_.number(kind == Z3_OP_ADD ? 1 : -1), d(i)));
    return sum;
  }

  Expr derive(const Expr& value, int depth) {
    if (z3::eq(value, draw_)) return problem_.number(1);
    if (is_constant(value)) return zero_;
    if (depth > deepest) return problem_.real();
    if (const auto known = derived_.find(value.id()); known != derived_.end()) return known->second;
    const Rule* rule = rule_for(value);
    const Expr result = rule != nullptr ? by_rule(*rule, value, depth) : by_structure(value, depth);
    return derived_.emplace(value.id(), result).first->second;
  }

  Problem& problem_;
  const Problem::Slope& slope_;
  Expr draw_;
  Expr zero_;
  std::unordered_map<unsigned, bool> reached_;
  std::unordered_map<unsigned, Expr> derived_;
};

// On the set where a piecewise smooth function is zero, so is its derivative, almost everywhere. That proves
// abs(x) > 0, and leaves max(x, 0) > 0 open.
bool Problem::exclude_ties(const Slope& slope) {
  constexpr std::size_t most_draws = 48;
  constexpr int draws_per_tie = 3;
  const unsigned before = linear_.size();
  std::vector<Differentiation> draws;
  for (std::size_t i = 0; i < std::min(continuous_.size(), most_draws); ++i) {
    draws.emplace_back(*this, slope, continuous_[i].first);
  }
  std::set<unsigned> seen;
  for (const Expr& tie : std::vector(ties_)) {
    int used = seen.insert(tie.id()).second ? 0 : draws_per_tie;
    for (std::size_t i = 0; i < draws.size() && used < draws_per_tie; ++i) {
      const auto derivative = draws[i].of(tie);
      if (!derivative) continue;
      const Expr flat = is_equal(*derivative, number(0));
      require(given(continuous_[i].second, either(tie != 0, flat)));
      used += flat.is_false() && continuous_[i].second.is_true() ? draws_per_tie : 1;
    }
  }
  return linear_.size() > before;
}

namespace {

constexpr double largest_argument = 1e15;

bool close(double a, double b) { return std::abs(a - b) <= 1e-6 * std::max(std::abs(a), std::abs(b)); }

// Covers the rounding of the function, and the gap between a double and its shortest decimal.
Interval loosened(const Interval& range) {
  constexpr double error = 1e-12;
  constexpr double tiny = 1e-30;
  constexpr double huge = 1e30;
  const auto lowered = [&](double end) {
    if (std::abs(end) < tiny) return end >= 0 ? 0 : -tiny;
    return end < -huge ? -ir::infinity : std::min(end - error * std::abs(end), huge);
  };
  return {lowered(range.low), -lowered(-range.high)};
}

// Where an increasing function takes `value`.
double preimage(Op op, double value) {
  double low = op == Op::sqrt || op == Op::log || op == Op::logit ? 0 : -1e3;
  double high = op == Op::logit ? 1 : largest_argument;
  for (int step = 0; step < 120; ++step) {
    const double middle = (low + high) / 2;
    (apply(op, middle) < value ? low : high) = middle;
  }
  return low;
}

// Where, within a period of `near`, any function comes closest to `value`.
double nearest_preimage(Op op, double value, double near) {
  constexpr int points = 200;
  for (double reach = 3.2; reach > 1e-7; reach /= points / 2.0) {
    const double centre = near;
    for (int i = -points; i <= points; ++i) {
      const double point = centre + reach * i / points;
      if (std::abs(apply(op, point) - value) < std::abs(apply(op, near) - value)) near = point;
    }
  }
  return near;
}

}  // namespace

bool Problem::refine_at(const z3::model& model, const Application& call) {
  const double a = to_double(model.eval(call.a, true));
  const double b = to_double(model.eval(call.b, true));
  const double result = to_double(model.eval(call.result, true));
  const double expected = analysis::apply(call.op, a, b);
  if (!(std::abs(a) < largest_argument) || std::isnan(expected) || close(result, expected)) return false;
  const auto bound = [&](const Interval& first, const Interval& second) {
    const Interval values = image(call.op, first, second);
    if (!values.has_numbers()) return;
    require(given(both(within(call.a, first), within(call.b, second)), within(call.result, loosened(values))));
  };
  if (!is_increasing(call.op)) {
    // The boxes shrink with the error, so that they come to exclude this model.
    const double radius = std::min(std::abs(result - expected) / 2, 1.0);
    for (const double reach : {radius, 4 * radius}) bound({a - reach, a + reach}, {b - reach, b + reach});
    return true;
  }
  const double other = preimage(call.op, result);
  for (const double exact : {a, other, (a + other) / 2}) {
    // Short numbers keep the solver's arithmetic cheap.
    const double point = close(a, other) ? exact : static_cast<float>(exact);
    for (const Interval& side : {Interval{-ir::infinity, point}, Interval{point, ir::infinity}}) bound(side, side);
  }
  return true;
}

Expr Problem::pinned(const z3::model& model) {
  Expr pins = truth(true);
  for (const Application& call : applications_) {
    if (call.op <= Op::sqrt || call.op == Op::atan2) continue;
    const double value = to_double(model.eval(call.result, true));
    const double point = is_increasing(call.op) ? preimage(call.op, value)
                                                : nearest_preimage(call.op, value, to_double(model.eval(call.a, true)));
    if (!std::isfinite(point) || !std::isfinite(analysis::apply(call.op, point))) continue;
    const Interval values = loosened(Interval::point(analysis::apply(call.op, point)));
    pins = both(pins, call.a == number(point) && within(call.result, values));
  }
  return pins;
}

// exp(u - log c) is exp(u) / c, as in a softmax by way of logsumexp.
bool Problem::refine_exponentials(const z3::model& model) {
  std::vector<Application> exponentials;
  std::vector<Application> logarithms;
  for (const Application& call : applications_) {
    if (call.op == Op::exp) exponentials.push_back(call);
    if (call.op == Op::log) logarithms.push_back(call);
  }
  constexpr std::size_t most_triples = 4000;
  if (exponentials.size() * exponentials.size() * logarithms.size() > most_triples) return false;
  const unsigned before = linear_.size();
  for (const Application& logarithm : logarithms) {
    for (const Application& part : exponentials) {
      for (const Application& share : exponentials) {
        const Expr shifted = share.a == part.a - logarithm.result;
        if (&part == &share || !model.eval(shifted, true).is_true()) continue;
        require(z3::implies(shifted, share.result == quotient(part.result, logarithm.a)));
      }
    }
  }
  if (linear_.size() > before) add_normalisations();
  return linear_.size() > before;
}

bool Problem::refine(const z3::model& model) {
  bool refined = false;
  for (const Application& call : std::vector(applications_)) {
    if (call.op > Op::sqrt) refined = refine_at(model, call) || refined;
  }
  return refined;
}

}  // namespace mote::analysis
