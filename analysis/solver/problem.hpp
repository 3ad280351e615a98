// One question for the solver, over exact reals and integers.
//
// Products and functions become symbols with linear axioms, and their exact meaning is added only if those leave
// a model (Cimatti et al., "Incremental linearization", 2018). NaN and the infinities are flags beside a value.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "analysis/interval.hpp"
#include "analysis/solver/solver.hpp"

namespace mote::analysis {

// A boolean, or an extended real of which at most one flag holds. Integers have the sort of reals too.
struct Term {
  Expr value;
  Expr nan;
  Expr above;
  Expr below;

  // An ordinary number or a boolean.
  Term(const Expr& plain)  // NOLINT(google-explicit-constructor)
      : value(plain), nan(plain.ctx().bool_val(false)), above(nan), below(nan) {}
  Term(Expr value, Expr nan, Expr above, Expr below)
      : value(std::move(value)), nan(std::move(nan)), above(std::move(above)), below(std::move(below)) {}

  [[nodiscard]] Expr infinite() const { return either(above, below); }
  [[nodiscard]] Expr finite() const { return negated(either(nan, infinite())); }
  // A boolean as 0 or 1.
  [[nodiscard]] Expr number() const;
};

Term choose(const Expr& condition, const Term& then, const Term& otherwise);
// NaN is identical to NaN.
Expr identical(const Term& a, const Term& b);

// Whether the exact meaning of products is left out, tried briefly, or tried up to the limit.
enum class Rigour : std::uint8_t { linear, brief, thorough };

class Problem {
 public:
  explicit Problem(Solver& solver)
      : solver_(solver),
        linear_(solver.context()),
        lemmas_(solver.context()),
        exact_(solver.context()),
        integers_(solver.context()) {}

  Expr boolean();
  Expr real();
  Expr integer();
  Expr truth(bool value) { return solver_.context().bool_val(value); }
  Expr number(double value) { return solver_.number(value); }
  Term constant(double value);
  Expr within(const Term& term, const Interval& range);

  void require(const Expr& fact);
  // Requires the two to be identical where `guard` holds, and remembers that for derivatives.
  void define(const Term& symbol, const Expr& guard, const Term& value);
  // A pure operator. With `whole`, its operands are integers.
  Term apply(Op op, const std::vector<Term>& operands, bool whole);
  // With `exact` false, only its sign and how it compares with each factor are known.
  Expr product(const Expr& a, const Expr& b, bool whole = false, bool exact = true);
  Expr quotient(const Expr& a, const Expr& b);

  // Declares that, where `drawn` holds, the symbol has a density given all other draws.
  void continuous(const Expr& symbol, const Expr& drawn);
  // The derivative of a symbol that nothing defines, with respect to a continuous one.
  using Slope = std::function<Expr(const Expr& symbol, const Expr& draw)>;

  // A model may break the exact meaning of products and functions.
  Outcome solve(const Slope& slope, Rigour rigour);

 private:
  friend class Differentiation;

  struct Rule {
    enum class Kind : std::uint8_t { guarded, product, quotient, monotone };
    Kind kind;
    Expr a;
    Expr b;
  };
  struct Application {
    Op op;
    Expr a;
    Expr b;
    Expr result;
  };

  Term compare(Op op, const Term& a, const Term& b, bool whole);
  Term add(const Term& a, const Term& b);
  Term multiply(const Term& a, const Term& b, bool whole);
  Term divide(const Term& a, const Term& b);
  Term rounding(Op op, const Term& a);
  Term remainder(const Term& a, const Term& b, bool whole);
  Term increasing(Op op, const Term& a);
  Term power(const Term& a, const Term& b, bool whole);
  Term uninterpreted(Op op, const Term& a, const Term& b, const Expr& irregular);
  // The symbol for op(a, b), and whether it is new.
  std::pair<Expr, bool> application(Op op, const Expr& a, const Expr& b, bool whole = false);
  void relate(const Application& older, const Application& newer);
  void lemma(const Expr& fact) { lemmas_.push_back(fact); }
  void add_cancellations();
  void add_normalisations();

  void watch(const Expr& difference);
  bool exclude_ties(const Slope& slope);
  bool refine(const z3::model& model);
  // That each function is taken at a point where it has, as nearly as a double, the model's value.
  Expr pinned(const z3::model& model);
  bool refine_at(const z3::model& model, const Application& call);
  bool refine_exponentials(const z3::model& model);

  Solver& solver_;
  z3::expr_vector linear_;
  // Linear consequences of the exact facts, which would only slow down the procedure that reads those.
  z3::expr_vector lemmas_;
  z3::expr_vector exact_;
  std::set<unsigned> made_exact_;
  z3::expr_vector integers_;
  int symbols_ = 0;
  bool refuted_ = false;
  std::vector<Application> applications_;
  std::map<std::tuple<Op, unsigned, unsigned>, std::size_t> applied_;
  std::unordered_map<unsigned, Rule> rules_;
  std::vector<std::pair<Expr, Expr>> continuous_;
  // Quantities whose being zero may decide something.
  std::vector<Expr> ties_;
};

}  // namespace mote::analysis
