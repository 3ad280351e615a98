// Distributions of square matrices. Each is a chain of scalar laws, one for each free element of the lower triangle
// given those before it, from which its density, its support and its sampler all follow.
#include "ir/distribution.hpp"
#include "ir/distributions/formulas.hpp"

namespace mote::ir {
namespace {

Law law_of(std::string_view family, std::vector<Argument> arguments) {
  return {find_distribution(family), std::move(arguments)};
}

Law moved(Law law, Real shift, Real scale) { return law_of("Affine", {std::vector{std::move(law)}, shift, scale}); }

Real root_of(Real square) { return sqrt(at_least(square, format_of(square).smallest)); }

class Square {
 public:
  Square(Builder& builder, Int side) : side_(side), cells_(builder, builder.real_type(), side * side, true) {}

  Real operator()(Int i, Int j) const { return Real(cells_.get(i * side_ + j)); }
  void set(Int i, Int j, Real value) const { cells_.set(i * side_ + j, value); }
  void set_pair(Int i, Int j, Real value) const {
    set(i, j, value);
    set(j, i, value);
  }
  // Of rows i and j, over the columns before j.
  [[nodiscard]] Real product(Int i, Int j) const {
    return to_working(sum_over(cells_.handle().builder(), j, [&](Int k) { return (*this)(i, k) * (*this)(j, k); }));
  }
  [[nodiscard]] Vector vector() const { return cells_.vector(); }

 private:
  Int side_;
  Buffer cells_;
};

// The C-vine of Lewandowski, Kurowicka and Joe (2009): an element of the Cholesky factor is a partial correlation times
// the length that its row has left.
Vector correlation_elements(Args a, const Take& take, bool factored) {
  Builder& builder = a.builder();
  const Int side = side_of(a);
  const Square factor(builder, side);
  const Square matrix = factored ? factor : Square(builder, side);
  builder.for_range(0, side, [&](Int i) {
    const Var<Real> left(builder, 1);
    builder.for_range(0, i, [&](Int j) {
      const Real shape = a[1] + to_real(side - 2 - j) * 0.5;
      const Real reach = *left;
      const Real centre = factored ? builder.real(0) : factor.product(i, j);
      const Real unit = factored ? builder.real(1) : factor(j, j);
      const Real value = take(moved(law_of("Beta", {shape, shape}), centre - unit * reach, 2 * unit * reach), i, j);
      const Real part = factored ? value : (value - centre) / unit;
      factor.set(i, j, part);
      left.set(root_of((reach - part) * (reach + part)));
      if (!factored) matrix.set_pair(i, j, value);
    });
    factor.set(i, i, *left);
    if (!factored) matrix.set(i, i, builder.real(1));
  });
  return matrix.vector();
}

// Makes the part of the factor from `first` on that of its matrix plus x x', by Givens rotations.
void add_outer_product(const Square& factor, const Buffer& x, Int first, Int side) {
  Builder& builder = x.handle().builder();
  builder.for_range(first, side, [&](Int k) {
    const Real length = sqrt(square(factor(k, k)) + square(Real(x.get(k))));
    const Real cosine = factor(k, k) / length;
    const Real sine = Real(x.get(k)) / length;
    builder.for_range(k, side, [&](Int i) {
      const Real own = factor(i, k);
      const Real added(x.get(i));
      factor.set(i, k, cosine * own + sine * added);
      x.set(i, cosine * added - sine * own);
    });
  });
}

// A column of the outcome's Cholesky factor is a multiple of the scale's factor times z. For Wishart, z is a column of
// Bartlett's decomposition. For its inverse, z follows a multivariate t, and the Schur complement that is left is
// inverse Wishart again, with one more degree of freedom and a scale that has grown by an outer product.
Vector covariance_elements(Args a, const Take& take, bool inverse) {
  Builder& builder = a.builder();
  const Int side = side_of(a);
  const Square matrix(builder, side);
  const Square factor(builder, side);
  const Square scale(builder, side);
  const Buffer z(builder, builder.real_type(), side, true);
  const Buffer residuals(builder, builder.real_type(), side, true);
  builder.for_range(0, side,
                    [&](Int i) { builder.for_range(0, i + 1, [&](Int j) { scale.set(i, j, a.vector(1)(i, j)); }); });
  builder.for_range(0, side, [&](Int j) {
    const Real freedom = a[0] + to_real(inverse ? 2 * j + 1 - side : -j);
    const Real explained = factor.product(j, j);
    const Law pivot = law_of(inverse ? "InverseGamma" : "Gamma", {freedom * 0.5, builder.real(0.5)});
    const Real diagonal = take(moved(pivot, explained, square(scale(j, j))), j, j);
    const Real root = root_of(diagonal - explained);
    const Real unit = inverse ? root * root / scale(j, j) : root;
    matrix.set(j, j, diagonal);
    z.set(j, inverse ? builder.real(1) : root / scale(j, j));
    const Var<Real> squares(builder, 1);
    builder.for_range(j + 1, side, [&](Int i) {
      const Real known = factor.product(i, j);
      const Real centre =
          to_working(sum_over(builder, i - j, [&](Int k) { return scale(i, j + k) * Real(z.get(j + k)); }));
      const Real location = known + unit * centre;
      const Real width = unit * scale(i, i);
      const Real df = freedom + to_real(i - j);
      const Real value = take(inverse ? law_of("StudentT", {df, location, width * sqrt(*squares / df)})
                                      : law_of("Normal", {location, width}),
                              i, j);
      const Real score = (value - location) / width;
      matrix.set_pair(i, j, value);
      factor.set(i, j, (value - known) / root);
      z.set(i, score);
      squares.set(*squares + square(score));
      if (inverse) residuals.set(i, centre + scale(i, i) * score - scale(i, j));
    });
    if (inverse) add_outer_product(scale, residuals, j + 1, side);
  });
  return matrix.vector();
}

// Within what rounding, or a user's last digit, explains.
Bool agree(Real x, Real y, Real scale) { return abs(x - y) <= scale * (x.single() ? 1e-4 : 1e-6); }

Bool is_symmetric(const Vector& x) {
  Builder& builder = x.handle.builder();
  return all_over(builder, x.size, [&](Int i) {
    return tests::positive({x(i, i)}) &&
           all_over(builder, i, [&](Int j) { return agree(x(i, j), x(j, i), sqrt(x(i, i)) * sqrt(x(j, j))); });
  });
}

Bool is_correlation(const Vector& x) {
  return is_symmetric(x) && all_over(x.handle.builder(), x.size, [&](Int i) { return agree(x(i, i), 1, 1); });
}

Bool is_correlation_factor(const Vector& x) {
  Builder& builder = x.handle.builder();
  return is_lower_triangular(x) && all_over(builder, x.size, [&](Int i) {
           const Real length = to_working(sum_over(builder, i + 1, [&](Int j) { return square(x(i, j)); }));
           return x(i, i) > 0 && agree(length, 1, 1);
         });
}

// `has_form` tests the elements that are not free.
Distribution chain(Distribution record, Bool (*has_form)(const Vector&)) {
  const auto elements = record.elements;
  const auto as_square = [](const Vector& x, Args a) { return Vector{x.handle, x.offset, side_of(a)}; };
  // The sum of `term` over the free elements, as far as they lie in their supports.
  const auto total = [=](const Vector& x, Args a, Real (*term)(const Law&, const Outcome&)) {
    const Var<Real> sum(a.builder().real(0, Machine::f64));
    const Var<Bool> inside(a.builder().boolean(has_form(as_square(x, a))));
    elements(a, [&](const Law& law, Int i, Int j) {
      const Real value = as_square(x, a)(i, j);
      inside.set(*inside && in_support(law, value));
      if (term != nullptr) sum.set(*sum + select(*inside, term(law, value), 0));
      return value;
    });
    return std::pair(*inside, *sum);
  };
  record.domain = Domain::real_vector;
  record.supports = [=](Vector x, Args a) { return total(x, a, nullptr).first; };
  record.log_density = [=](Vector x, Args a) {
    const auto [inside, sum] = total(x, a, log_density);
    return where_possible(inside, {x.handle, x.offset, side_of(a) * side_of(a)}, sum);
  };
  record.draw = [=](Random& random, Args a) {
    return elements(a, [&](const Law& law, Int, Int) { return std::get<Real>(draw(law, random)); });
  };
  record.dimension = [](Args a) { return side_of(a) * side_of(a); };
  record.explicable = [=](Vector x, Args a) { return has_form(as_square(x, a)); };
  return record;
}

Distribution correlations(std::string_view name, std::string_view summary, bool factored) {
  return chain({.name = name,
                .parameters = {{"size", trials}, {"shape", positive}},
                .summary = summary,
                .elements = [factored](Args a, const Take& take) { return correlation_elements(a, take, factored); }},
               factored ? is_correlation_factor : is_correlation);
}

Distribution covariances(std::string_view name, std::string_view summary, bool inverse) {
  const auto enough_freedom = [name](Args a, const Require& require) {
    const Int least = a.builder().integer(side_of(a) - 1);
    require({a[0] > to_real(least),
             0,
             "the df of " + std::string(name) + " must be above {}, one less than the matrix's size, but is {}",
             {least, a[0]}});
  };
  return chain({.name = name,
                .parameters = {{"df", positive}, {"scale", positive_definite}},
                .summary = summary,
                .relations = enough_freedom,
                .elements = [inverse](Args a, const Take& take) { return covariance_elements(a, take, inverse); }},
               is_symmetric);
}

}  // namespace

Int side_of(Args a) { return a.integral(0) ? a.integer(0) : a.vector(1).size; }

std::vector<Distribution> matrix_distributions() {
  return {
      correlations("LKJ", "Correlations, with density proportional to `det(x)^(shape - 1)`.", false),
      correlations("LKJCholesky", "The law of `cholesky(y)`, where `y ~ LKJ(size, shape)`.", true),
      covariances("Wishart", "Covariances, with mean `df scale`. It needs `df > len(scale) - 1`.", false),
      covariances("InverseWishart",
                  "The law of the inverse of a Wishart matrix whose scale is the inverse of `scale`. It needs "
                  "`df > len(scale) - 1`.",
                  true),
  };
}

}  // namespace mote::ir
