// The constraints that parameters can have. The checker reads their code, so it is plain comparisons.
#pragma once

#include "ir/distributions/record.hpp"

namespace mote::ir {

namespace tests {
inline Bool any_number(const Point& x) { return x.integral() ? Bool(true) : x.real() >= -infinity; }
inline Bool finite(const Point& x) { return x.real() > -infinity && x.real() < infinity; }
inline Bool positive(const Point& x) { return x.real() > 0 && x.real() < infinity; }
inline Bool nonnegative(const Point& x) { return x.real() >= 0 && x.real() < infinity; }
inline Bool probability(const Point& x) { return x.real() >= 0 && x.real() <= 1; }
inline Bool positive_probability(const Point& x) { return x.real() > 0 && x.real() <= 1; }
inline Bool below_infinity(const Point& x) { return x.real() < infinity; }
inline Bool count(const Point& x) { return x.integer() >= 0; }
}  // namespace tests

inline constexpr Constraint finite{Parameter::Kind::real, "be finite", tests::finite};
inline constexpr Constraint positive{Parameter::Kind::real, "be positive and finite", tests::positive};
inline constexpr Constraint nonnegative{Parameter::Kind::real, "be finite and not negative", tests::nonnegative};
inline constexpr Constraint probability{Parameter::Kind::real, "lie in [0, 1]", tests::probability};
inline constexpr Constraint positive_probability{Parameter::Kind::real, "lie in (0, 1]", tests::positive_probability};
inline constexpr Constraint any_real{Parameter::Kind::real, "be a number", tests::any_number};
inline constexpr Constraint any_number{Parameter::Kind::number, "be a number", tests::any_number};
inline constexpr Constraint any_integer{Parameter::Kind::integer, ""};
inline constexpr Constraint trials{Parameter::Kind::integer, "be 0 or more", tests::count};

inline constexpr Constraint finite_vector{Parameter::Kind::vector, "be finite", tests::finite};
inline constexpr Constraint positive_vector{Parameter::Kind::vector, "be positive and finite", tests::positive};
inline constexpr Constraint log_weights{Parameter::Kind::vector, "be below inf", tests::below_infinity};
inline constexpr Constraint simplex{Parameter::Kind::vector, "be finite and not negative", tests::nonnegative, true};
inline constexpr Constraint positive_definite{Parameter::Kind::covariance, "be symmetric and positive definite",
                                              tests::positive};
inline constexpr Constraint lower_factor{Parameter::Kind::factor, "have a positive diagonal", tests::positive};

inline constexpr Constraint one_law{Parameter::Kind::law, ""};
inline constexpr Constraint several_laws{Parameter::Kind::components, ""};

}  // namespace mote::ir
