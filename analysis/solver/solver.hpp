// Z3 under a resource limit, which counts steps rather than time, so that verdicts repeat.
#pragma once

#include <z3++.h>

#include <optional>
#include <unordered_map>
#include <vector>

namespace mote::analysis {

using Expr = z3::expr;

// Connectives that fold constants, which keeps the formulas of ordinary code small.
Expr both(const Expr& a, const Expr& b);
Expr either(const Expr& a, const Expr& b);
Expr negated(const Expr& a);
Expr choose(const Expr& condition, const Expr& then, const Expr& otherwise);
inline Expr given(const Expr& premise, const Expr& conclusion) { return either(negated(premise), conclusion); }
// Comparisons that fold when the sides differ by a constant.
Expr is_equal(const Expr& a, const Expr& b);
Expr is_less(const Expr& a, const Expr& b);
inline Expr is_at_most(const Expr& a, const Expr& b) { return negated(is_less(b, a)); }

// Of a numeral, rational or algebraic.
double to_double(const Expr& numeral);

struct Outcome {
  bool unsatisfiable = false;
  // Absent also when the solver gave up.
  std::optional<z3::model> model;
};

class Solver {
 public:
  Solver();

  z3::context& context() { return context_; }
  // The shortest decimal that reads back as `value`, so that 0.1 is a tenth.
  Expr number(double value);

  // Until this is called again, it gives up on everything once it has taken so many more steps.
  void allow(std::uint64_t steps) { allowed_ = steps; }
  [[nodiscard]] bool spent() const { return allowed_ == 0; }
  [[nodiscard]] std::uint64_t taken() const { return taken_; }

  Outcome linear(const Expr& formula);
  // The `lemmas` follow from the formula, and `integers` are its terms to_real(k).
  Outcome nonlinear(const Expr& formula, const Expr& lemmas, const z3::expr_vector& integers, bool thorough);

 private:
  void count_steps(const z3::solver& solver);
  Outcome check(z3::solver& solver, const Expr& formula);

  z3::context context_;
  z3::solver linear_;
  std::uint64_t allowed_ = UINT64_MAX;
  std::uint64_t taken_ = 0;
  unsigned steps_ = 0;
  // Symbols are numbered as they are made, so like questions are one formula, which Z3 stores once.
  std::unordered_map<unsigned, std::pair<Expr, Outcome>> answers_;
};

}  // namespace mote::analysis
