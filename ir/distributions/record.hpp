// What a record of the distribution table is made of.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/memory.hpp"
#include "ir/random.hpp"

namespace mote::ir {

struct Distribution;
struct Law;

// A scalar parameter is a Vector only inside the one law that stands for all of a Mixture's components.
using Argument = std::variant<Real, Int, Vector, std::vector<Law>>;

// A distribution with its arguments, in the order of its parameters.
struct Law {
  const Distribution* family = nullptr;
  std::vector<Argument> arguments;
};

// A Vector holds reals, also where they are counts.
using Outcome = std::variant<Real, Int, Vector>;

enum class Domain : std::uint8_t { real, integer, real_vector, integer_vector };

// An outcome or an argument, which converts to whichever type a record's formula asks for.
class Point {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Point(const Outcome& value) : value_(value) {}
  operator Real() const { return real(); }
  operator Int() const { return integer(); }
  operator Vector() const { return std::get<Vector>(value_); }
  operator Outcome() const { return value_; }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Outcome& outcome() const { return value_; }
  [[nodiscard]] bool integral() const { return std::holds_alternative<Int>(value_); }
  [[nodiscard]] Real real() const;
  // As a double, which holds counts that a float would round.
  [[nodiscard]] Real wide() const;
  // Rounds down.
  [[nodiscard]] Int integer() const;
  [[nodiscard]] Value value() const;

 private:
  Outcome value_;
};

class Args {
 public:
  explicit Args(const Law& law) : law_(&law) {}
  Real operator[](std::size_t i) const { return point(i).real(); }
  [[nodiscard]] Real wide(std::size_t i) const { return point(i).wide(); }
  [[nodiscard]] Int integer(std::size_t i) const { return point(i).integer(); }
  [[nodiscard]] bool integral(std::size_t i) const { return std::holds_alternative<Int>(law_->arguments[i]); }
  [[nodiscard]] Point point(std::size_t i) const;
  [[nodiscard]] const Vector& vector(std::size_t i) const { return std::get<Vector>(law_->arguments[i]); }
  [[nodiscard]] const std::vector<Law>& laws(std::size_t i) const {
    return std::get<std::vector<Law>>(law_->arguments[i]);
  }
  [[nodiscard]] const Law& law(std::size_t i) const { return laws(i).front(); }
  [[nodiscard]] Builder& builder() const;

 private:
  const Law* law_;
};

struct Constraint;

struct Parameter {
  enum class Kind : std::uint8_t {
    real,
    integer,
    // A Real or an Int, as the user gave it.
    number,
    vector,
    // The user gives a covariance matrix. The record receives its lower Cholesky factor, which has NaN on its
    // diagonal if the matrix is not symmetric and positive definite.
    covariance,
    // The user gives that factor.
    factor,
    // One law.
    law,
    // A list of laws, or one with array parameters.
    components,
  };
  Parameter(std::string_view name, const Constraint& constraint);
  [[nodiscard]] bool is_matrix() const { return kind == Kind::covariance || kind == Kind::factor; }

  std::string_view name;
  Kind kind;
  const Constraint* constraint;
};

// What must hold of one argument by itself.
struct Constraint {
  Parameter::Kind kind;
  // Follows "must", and is empty if anything goes.
  std::string_view wording;
  // Of a scalar, of each element of a vector, or of the diagonal of a Cholesky factor.
  Bool (*holds)(const Point&) = nullptr;
  bool sums_to_one = false;
};

// One thing that must hold of the arguments. It is false for NaN.
struct Requirement {
  Bool holds;
  // The parameter of the outermost law that is at fault.
  std::size_t parameter = 0;
  // With a `{}` for each value: "the p of Binomial must lie in [0, 1], but is {}".
  std::string message;
  std::vector<Value> values;
};
using Require = std::function<void(const Requirement&)>;

struct Bounds {
  Real low;
  Real high;
};

// The values that a scalar family can give under any arguments.
struct Range {
  double low = -infinity;
  double high = infinity;
  // Whether the density is 0 at the ends whatever the arguments.
  bool open = false;
};

struct Traits {
  Domain domain;
  bool atoms;
  bool density;
  bool cdf;
};

// The values of one argument at which the counts that are drawn can be held exactly.
struct DrawLimit {
  std::size_t parameter = 0;
  double least = 0;
  double most = infinity;
  double most_in_float = infinity;
};

// Is told the law of a matrix's element given those before it, and its row and column, and answers with its value.
using Take = std::function<Real(const Law&, Int, Int)>;

// The formulas of a scalar family are given only outcomes in its range, so they need not test for that.
struct Distribution {
  std::string_view name;
  std::vector<Parameter> parameters;
  // For the reference page, in Markdown.
  std::string_view summary;
  Domain domain = Domain::real;
  Range range;
  // What must hold between the arguments, beyond their own constraints.
  std::function<void(Args, const Require&)> relations;
  std::optional<DrawLimit> draw_limit;
  // Where the arguments narrow the range.
  std::function<Bounds(Args)> bounds;
  // The exact support within the range, unless that is the inside of the bounds.
  std::function<Bool(Point, Args)> supports;
  // Where the density is positive, unless that is the support with the edges that are in the range.
  std::function<Bool(Point, Args)> observable;
  std::function<Real(Point, Args)> log_density;
  // The log of P(X > x) where `upper` holds, and else of P(X <= x), for an x at which neither is certain.
  std::function<Real(Point, Args, Bool upper)> log_tail;
  // The log of the mass between two points, if there is a quicker way than by two tails.
  std::function<Real(Real from, Real to, Args)> log_mass_between;
  // The inverse of log_tail, if it has a closed form. Truncated draws are faster with it.
  std::function<Real(Real log_p, Args, Bool upper)> quantile;
  std::function<Outcome(Random&, Args)> draw;

  // For vectors, and for laws built from others. Their formulas are given any outcome.
  std::function<Int(Args)> dimension;
  std::function<Bool(Point, Args)> explicable;
  // For a square matrix, which is a vector of its rows: goes through its free elements, and completes it.
  std::function<Vector(Args, const Take&)> elements;
  // These two look only at the types of the arguments, which may be placeholders.
  std::function<Traits(Args)> traits;
  std::function<std::string(Args)> malformation;
  // Needed if a law can have both atoms and a density.
  std::function<Real(Point, Args)> log_atom;
  std::function<Real(Args)> log_mass;
  bool deterministic = false;
  // Its mass is not 1, so `draw` gives only some point of the support, from which a search may start.
  bool improper = false;
};

// The number of rows of a matrix law's outcome.
Int side_of(Args a);

// The table's sections, each in a source file of its own.
std::vector<Distribution> real_line_distributions();
std::vector<Distribution> positive_distributions();
std::vector<Distribution> bounded_distributions();
std::vector<Distribution> count_distributions();
std::vector<Distribution> choice_distributions();
std::vector<Distribution> vector_distributions();
std::vector<Distribution> matrix_distributions();
std::vector<Distribution> affine_distributions();
std::vector<Distribution> restricted_distributions();
std::vector<Distribution> mixed_distributions();

}  // namespace mote::ir
