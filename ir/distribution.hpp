// The distribution table. A record holds all that there is to know about one distribution, and the
// functions below are how the lowering, the checker and the kernels use it.
#pragma once

#include <functional>
#include <span>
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
    // One law.
    law,
    // A list of laws, or one with array parameters.
    components,
  };
  std::string_view name;
  Kind kind = Kind::real;
};

struct Distribution {
  std::string_view name;
  std::vector<Parameter> parameters;
};

std::span<const Distribution* const> distributions();
// Null if there is none of that name.
const Distribution* find_distribution(std::string_view name);

Domain domain_of(const Law& law);
// The length of a vector law's outcome.
Int dimension_of(const Law& law);
// Whether some values have a probability of their own, and whether some have only a density.
bool has_atoms(const Law& law);
bool has_density(const Law& law);
// Whether a draw is a function of the arguments, as for Weight and Dirac.
bool is_deterministic(const Law& law);
bool has_cdf(const Law& law);
// Why the law's parts do not fit together whatever their values, as in Truncated(Dirichlet(...)); or nothing.
std::string malformation(const Law& law);

// One thing that must hold of the arguments. It is false for NaN.
struct Requirement {
  Bool holds;
  // The parameter of the outermost law that is at fault.
  std::size_t parameter = 0;
  // With a `{}` for each value: "the p of Binomial must lie in [0, 1], but is {}".
  std::string message;
  std::vector<Value> values;
};
// Calls `require` for each requirement, in order, and inside a generated loop for those on a vector's
// elements. The checker reasons about this code and `in_support`'s, so both use plain comparisons.
void requirements(const Law& law, const std::function<void(const Requirement&)>& require);

// Closed bounds on a scalar outcome, or on each element of a vector one.
struct Bounds {
  Real low;
  Real high;
};
Bounds bounds_of(const Law& law);
// Open for a continuous draw, and the exact set for a discrete one, also where `p` is 0 or 1.
Bool in_support(const Law& law, const Outcome& x);
// Whether the family has any arguments under which `x` has a positive density.
Bool explicable(const Law& law, const Outcome& x);

// These take any scalar outcome for a scalar law, and terminate for any arguments in a lane that is not live.
// The log density is -inf outside the support, and NaN for a NaN outcome.
Real log_density(const Law& law, const Outcome& x);
Real log_cdf(const Law& law, const Outcome& x);
Real log_ccdf(const Law& law, const Outcome& x);
// Always inside the support.
Outcome draw(const Law& law, Random& random);
// The log of the law's total mass, by which a draw is weighted: the constant 0 for all but Weight.
Real log_mass(const Law& law);

}  // namespace mote::ir
