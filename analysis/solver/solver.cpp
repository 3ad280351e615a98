#include "analysis/solver/solver.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace mote::analysis {
namespace {

constexpr unsigned linear_limit = 600'000;
constexpr unsigned search_limit = 150'000;
constexpr unsigned decision_limit = 1'000'000;
// Z3 does not count the growth of its numbers, so each question also has a clock, far above its usual time.
constexpr unsigned most_milliseconds = 3000;

z3::solver limited(z3::solver solver, unsigned steps) {
  z3::params limits(solver.ctx());
  limits.set("rlimit", steps);
  // The host program owns Ctrl-C.
  limits.set("ctrl_c", false);
  limits.set("timeout", most_milliseconds);
  solver.set(limits);
  return solver;
}

std::optional<double> constant_gap(const Expr& a, const Expr& b) {
  if (z3::eq(a, b)) return 0;
  if (a.is_numeral() != b.is_numeral() && (a.is_const() || b.is_const()) && a.num_args() + b.num_args() == 0) return {};
  const Expr gap = (a - b).simplify();
  return gap.is_numeral() ? std::optional(to_double(gap)) : std::nullopt;
}

}  // namespace

Expr both(const Expr& a, const Expr& b) {
  if (a.is_true() || b.is_false() || z3::eq(a, b)) return b;
  return b.is_true() || a.is_false() ? a : a && b;
}

Expr either(const Expr& a, const Expr& b) {
  if (a.is_false() || b.is_true() || z3::eq(a, b)) return b;
  return b.is_false() || a.is_true() ? a : a || b;
}

Expr negated(const Expr& a) {
  if (a.is_true() || a.is_false()) return a.ctx().bool_val(a.is_false());
  return a.is_not() ? a.arg(0) : !a;
}

Expr choose(const Expr& condition, const Expr& then, const Expr& otherwise) {
  if (condition.is_true() || z3::eq(then, otherwise)) return then;
  return condition.is_false() ? otherwise : z3::ite(condition, then, otherwise);
}

Expr is_equal(const Expr& a, const Expr& b) {
  const auto gap = constant_gap(a, b);
  return gap ? a.ctx().bool_val(*gap == 0) : a == b;
}

Expr is_less(const Expr& a, const Expr& b) {
  const auto gap = constant_gap(a, b);
  return gap ? a.ctx().bool_val(*gap < 0) : a < b;
}

double to_double(const Expr& numeral) {
  constexpr unsigned digits = 20;
  const Expr rational = numeral.is_algebraic() ? numeral.algebraic_lower(digits) : numeral;
  return rational.is_numeral() ? Z3_get_numeral_double(rational.ctx(), rational) : std::nan("");
}

Solver::Solver() : linear_(limited(z3::solver(context_, z3::solver::simple()), linear_limit)) {
  // Z3's older simplex is the faster on most of these questions. The newer one gets those on which it gives up.
  linear_.set("arith.solver", 2U);
}

Expr Solver::number(double value) {
  // The longest double in fixed notation has 309 digits before the point, or 324 after it.
  std::array<char, 400> text{};
  std::to_chars(text.data(), text.data() + text.size() - 1, value + 0.0, std::chars_format::fixed);
  return context_.real_val(text.data());
}

void Solver::count_steps(const z3::solver& solver) {
  const z3::stats statistics = solver.statistics();
  for (unsigned i = 0; i < statistics.size(); ++i) {
    if (statistics.key(i) != "rlimit count" || !statistics.is_uint(i)) continue;
    // The count is the context's, and wraps.
    const unsigned taken = statistics.uint_value(i) - std::exchange(steps_, statistics.uint_value(i));
    taken_ += taken;
    allowed_ -= std::min<std::uint64_t>(allowed_, taken);
  }
}

Outcome Solver::check(z3::solver& solver, const Expr& formula) {
  if (allowed_ == 0) return {};
  try {
    solver.add(formula);
    const z3::check_result result = solver.check();
    count_steps(solver);
    if (result == z3::sat) return {.model = solver.get_model()};
    return {.unsatisfiable = result == z3::unsat};
  } catch (const z3::exception&) {
    // Some steps report a spent limit by throwing.
    return {};
  }
}

Outcome Solver::linear(const Expr& formula) {
  if (const auto known = answers_.find(formula.id()); known != answers_.end()) return known->second.second;
  linear_.push();
  Outcome outcome = check(linear_, formula);
  linear_.pop();
  if (!outcome.unsatisfiable && !outcome.model) {
    z3::solver other = limited(z3::solver(context_, z3::solver::simple()), linear_limit);
    z3::params integers(context_);
    integers.set("elim_to_real", true);
    integers.set("arith_lhs", true);
    outcome = check(other, formula.simplify(integers));
  }
  if (allowed_ > 0) answers_.emplace(formula.id(), std::pair(formula, outcome));
  return outcome;
}

Outcome Solver::nonlinear(const Expr& formula, const Expr& lemmas, const z3::expr_vector& integers, bool thorough) {
  if (const auto known = answers_.find(formula.id()); known != answers_.end()) return known->second.second;
  const auto tactic = [&](const char* name) { return z3::tactic(context_, name); };
  z3::params expand(context_);
  expand.set("som", true);
  const z3::tactic prepare =
      tactic("simplify") & tactic("propagate-values") & tactic("solve-eqs") & z3::with(tactic("simplify"), expand);

  // The decision procedure takes only reals, and to forget that some are integers can only lose a proof.
  z3::expr_vector reals(context_);
  for (unsigned i = 0; i < integers.size(); ++i)
    reals.push_back(context_.real_const(("k" + std::to_string(i)).c_str()));
  z3::solver decision = limited(tactic("qfnra-nlsat").mk_solver(), decision_limit / (thorough ? 1 : 10));
  Outcome outcome = check(decision, Expr(formula).substitute(integers, reals));
  bool whole = true;
  for (unsigned i = 0; outcome.model && i < integers.size(); ++i) {
    const double value = to_double(outcome.model->eval(reals[static_cast<int>(i)], true));
    whole = whole && value == std::round(value);
    z3::func_decl symbol = integers[static_cast<int>(i)].arg(0).decl();
    Expr rounded = context_.int_val(static_cast<std::int64_t>(std::abs(value) < 1e18 ? std::round(value) : 0));
    outcome.model->add_const_interp(symbol, rounded);
  }
  if (!outcome.unsatisfiable && !(outcome.model && whole)) {
    z3::solver search = limited((prepare & tactic("smt")).mk_solver(), search_limit / (thorough ? 1 : 10));
    outcome = check(search, formula && lemmas);
  }
  if ((thorough && allowed_ > 0) || outcome.unsatisfiable) answers_.emplace(formula.id(), std::pair(formula, outcome));
  return outcome;
}

}  // namespace mote::analysis
