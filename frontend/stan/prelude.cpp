// The parts of Stan's library that take more than one expression, in mote. Indices count from 1, and a slice includes
// its end. A `draw_` or `check_` def is spliced into the model, so its own variables end in two underscores, as no
// Stan variable can. Parameters are drawn coordinate by coordinate between bounds that the earlier ones set, which is
// the measure that Stan's densities refer to.
#include "frontend/stan/library.hpp"

namespace mote::frontend::stan {

std::string_view prelude_text() {
  return R"(
def width(x) return len(transpose(x))
def agree(m, n) require__(m == n, "the sizes disagree: ", m, " and ", n)

# The floor keeps the sum of two impossible cases at -inf.
def log_add(a, b) return max(a, b) + softplus(min(a, b) - max(a, b, -1e38))
def log_choose(n, k) return lgamma(n + 1.0) - lgamma(k + 1.0) - lgamma(n - k + 1.0)
def sample_variance(x) return sum((x - mean(x)) ^ 2) / max(len(x) - 1, 1)
def row_sums(x) return reals__(len(x), fun i -> sum(x[i]))

def product(x)
  result = 1
  for i in range(1, len(x) + 1) do result = result * x[i]
  return result

def spaced(n, a, b) return reals__(n, fun i -> b - (b - a) * (n - i) / max(n - 1, 1))
def identity(n) return reals__(n, n, fun (i, j) -> i == j)
def column_major(x) return fun k -> x[(k - 1) % len(x) + 1, (k - 1) // len(x) + 1]
def by_columns(x) return reals__(len(x) * width(x), column_major(x))
def either(a, b) return fun i -> if i <= len(a) then a[i] else b[i - len(a)]
def joined(a, b) return reals__(len(a) + len(b), either(a, b))

def from_columns(x, m, n)
  agree(len(x), m * n)
  return reals__(m, n, fun (i, j) -> x[i + (j - 1) * m])

def part(x, first, count) return x[integers__(count, fun i -> first + (i - 1))]

def stacked(a, b)
  agree(width(a), width(b))
  return reals__(len(a) + len(b), width(a), fun (i, j) -> if i <= len(a) then a[i, j] else b[i - len(a), j])

def diagonal_matrix(x) return reals__(len(x), len(x), fun (i, j) -> if i == j then x[i] else 0.0)
def diagonal_of(x) return reals__(min(len(x), width(x)), fun i -> x[i, i])
def log_diagonal(x) return sum(log(diagonal_of(x)))
def lower_part(x) return reals__(len(x), width(x), fun (i, j) -> if j <= i then x[i, j] else 0.0)

def scale_rows(d, x)
  agree(len(d), len(x))
  return reals__(len(x), width(x), fun (i, j) -> d[i] * x[i, j])

def less_row(x, row)
  agree(width(x), len(row))
  return reals__(len(x), len(row), fun (i, j) -> x[i, j] - row[j])

def solve_lower(a, b)
  agree(len(a), width(a))
  agree(len(a), len(b))
  x: real[len(b)]
  for i in range(1, len(b) + 1) do
    rest = b[i]
    for k in range(1, i) do rest = rest - a[i, k] * x[k]
    x[i] = rest / a[i, i]
  return x

def solve_lower_all(a, b)
  x: real[len(b), width(b)]
  for j in range(1, width(b) + 1) do x[:, j] = solve_lower(a, b[:, j])
  return x

def invert_lower(a) return solve_lower_all(a, identity(len(a)))

def invert_factored(factor)
  inverse = invert_lower(factor)
  return transpose(inverse) @ inverse

# Gauss-Jordan elimination with row pivoting. Gives the inverse, and pivots whose product is the determinant.
def eliminate(matrix)
  agree(len(matrix), width(matrix))
  a = matrix
  inverse = identity(len(a))
  pivots: real[len(a)]
  for k in range(1, len(a) + 1) do
    best = k
    for i in range(k + 1, len(a) + 1) do
      if abs(a[i, k]) > abs(a[best, k]) then best = i
    pivot = a[best, k]
    pivots[k] = if best == k then pivot else -pivot
    (a[best], a[k]) = (a[k], a[best] / pivot)
    (inverse[best], inverse[k]) = (inverse[k], inverse[best] / pivot)
    for i in range(1, len(a) + 1) do
      if i != k and pivot != 0 then
        inverse[i] = inverse[i] - a[i, k] * inverse[k]
        a[i] = a[i] - a[i, k] * a[k]
    if pivot == 0 then a = identity(len(a))
  return (inverse, pivots)

def squared_exponential(x, y, sigma, length)
  require__(sigma > 0, "the magnitude of gp_exp_quad_cov must be positive, but is ", sigma)
  require__(length > 0, "the length scale of gp_exp_quad_cov must be positive, but is ", length)
  rate = -0.5 / length ^ 2
  return reals__(len(x), len(y), fun (i, j) -> sigma ^ 2 * exp(rate * total__((x[i] - y[j]) ^ 2)))

def factored_normal(residuals, factor)
  total = -len(residuals) * log_diagonal(factor)
  for i in range(1, len(residuals) + 1) do
    total = total + sum(log_density(Normal(0.0, 1.0), solve_lower(factor, residuals[i])))
  return total

# Lewandowski, Kurowicka and Joe (2009). With `of_factor` 1, it is the density of the Cholesky factor.
def lkj(factor, eta, of_factor)
  require__(eta > 0, "the shape of an LKJ distribution must be positive, but is ", eta)
  n = len(factor)
  total = 0.0
  for k in range(1, n) do
    normaliser = k / 2 * log(pi) + lgamma(eta + (n - 1 - k) / 2) - lgamma(eta + (n - 1) / 2)
    total = total + (2.0 * eta - 2.0 + of_factor * (n - 1 - k)) * log(factor[k + 1, k + 1]) - normaliser
  return total

# The terms that both Wishart densities have, whose exponent is minus half the trace of inverse(b b') a a'.
def wishart_terms(a, b, nu)
  n = len(a)
  require__(nu > n - 1, "the degrees of freedom must be above ", n - 1, ", but are ", nu)
  log_gamma = n * (n - 1) / 4 * log(pi) + sum(reals__(n, fun k -> lgamma((nu + 1 - k) / 2)))
  return nu * (log_diagonal(a) - log_diagonal(b) - n / 2 * log(2.0)) - sum(solve_lower_all(b, a) ^ 2) / 2.0 - log_gamma

def wishart(w, nu, s) return wishart_terms(w, s, nu) - (len(w) + 1) * log_diagonal(w)
def inverse_wishart(w, nu, s) return wishart_terms(s, w, nu) - (len(w) + 1) * log_diagonal(w)

def ordered_logistic(y, eta, cuts)
  agree(len(y), len(eta))
  check_ordered(cuts, len(cuts), len(cuts), require__, "the vector of cut points")
  total = 0.0
  for i in range(1, len(y) + 1) do
    k = y[i]
    if k != 1 then total = total - softplus(cuts[k - 1] - eta[i])
    if k != len(cuts) + 1 then total = total - softplus(eta[i] - cuts[k])
    if 1 < k <= len(cuts) then total = total + log(-expm1(cuts[k - 1] - cuts[k]))
  return total

def draw_simplex(x, m, n)
  rest__ = 1.0
  for k__ in range(1, n) do
    x[k__] ~ Flat(0.0, rest__)
    rest__ = rest__ - x[k__]
  x[n] = rest__

def check_simplex(x, m, n, enforce, name)
  enforce(x >= 0, name, " must be a simplex, but holds ", x)
  enforce(abs(sum(x) - 1.0) <= 1e-6, name, " must be a simplex, but sums to ", sum(x))

def draw_ordered(x, m, n)
  if n > 0 then x[1] ~ Flat(-inf, inf)
  for k__ in range(2, n + 1) do x[k__] ~ Flat(x[k__ - 1], inf)

def check_ordered(x, m, n, enforce, name)
  enforce(x[2:n] > x[1:n - 1], name, " must be ordered, but has ", x[2:n], " after ", x[1:n - 1])

def draw_positive_ordered(x, m, n)
  if n > 0 then x[1] ~ Flat(0.0, inf)
  for k__ in range(2, n + 1) do x[k__] ~ Flat(x[k__ - 1], inf)

def check_positive_ordered(x, m, n, enforce, name)
  enforce(x >= 0, name, " must be positive, but holds ", x)
  check_ordered(x, m, n, enforce, name)

def draw_sum_to_zero_vector(x, m, n)
  for k__ in range(1, n) do x[k__] ~ Flat(-inf, inf)
  x[n] = -sum(x)

def check_sum_to_zero_vector(x, m, n, enforce, name)
  enforce(abs(sum(x)) <= 1e-6, name, " must sum to 0, but sums to ", sum(x))

def draw_unit_vector(x, m, n)
  for k__ in range(1, n + 1) do x[k__] ~ Normal(0.0, 1.0)
  x[:] = x / sqrt(sum(x ^ 2))

def check_unit_vector(x, m, n, enforce, name)
  enforce(abs(sum(x ^ 2) - 1.0) <= 1e-6, name, " must have length 1, but has ", sqrt(sum(x ^ 2)))

def draw_cholesky_factor_cov(x, m, n)
  for i__ in range(1, m + 1) do
    for j__ in range(1, min(i__, n) + 1) do x[i__, j__] ~ Flat(if i__ == j__ then 0.0 else -inf, inf)

def check_cholesky_factor_cov(x, m, n, enforce, name)
  enforce(x == lower_part(x), name, " must be lower triangular, but holds ", x, " above its diagonal")
  enforce(diagonal_of(x) > 0, name, " must have a positive diagonal, but that holds ", diagonal_of(x))

def draw_cholesky_factor_corr(x, m, n)
  for i__ in range(1, n + 1) do
    reach__ = 1.0
    for j__ in range(1, i__) do
      x[i__, j__] ~ Flat(-reach__, reach__)
      reach__ = sqrt((reach__ - x[i__, j__]) * (reach__ + x[i__, j__]))
    x[i__, i__] = reach__

def check_cholesky_factor_corr(x, m, n, enforce, name)
  check_cholesky_factor_cov(x, m, n, enforce, name)
  enforce(abs(row_sums(x ^ 2) - 1.0) <= 1e-6, name, " must have rows of length 1")

# Both go by the Cholesky factor, and add the log Jacobian of its product with its transpose.
def draw_cov_matrix(x, m, n)
  draw_cholesky_factor_cov(x, m, n)
  for k__ in range(1, n + 1) do factor(log(2.0) + (n - k__ + 1) * log(x[k__, k__]))
  x[:, :] = x @ transpose(x)

def draw_corr_matrix(x, m, n)
  draw_cholesky_factor_corr(x, m, n)
  for k__ in range(2, n) do factor((n - k__) * log(x[k__, k__]))
  x[:, :] = x @ transpose(x)

def check_cov_matrix(x, m, n, enforce, name)
  enforce(positive_definite__(x), name, " must be symmetric and positive definite")

def check_corr_matrix(x, m, n, enforce, name)
  check_cov_matrix(x, m, n, enforce, name)
  enforce(abs(diagonal_of(x) - 1.0) <= 1e-6, name, " must have 1 on its diagonal, but that holds ", diagonal_of(x))

model
  skip
)";
}

}  // namespace mote::frontend::stan
