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

def one_hot(n, k)
  require__(1 <= k <= n, "the place of the 1 must be from 1 to ", n, ", but is ", k)
  return integers__(n, fun i -> i == k)

def spaced_integers(n, a, b)
  require__(a <= b, "the upper end must be at least ", a, ", but is ", b)
  if n == 1 then return integers__(n, fun i -> b)
  if b - a + 1 >= n then return integers__(n, fun i -> a + (i - 1) * ((b - a) // max(n - 1, 1)))
  return integers__(n, fun i -> a + (i - 1) // ((n + b - a) // (b - a + 1)))

# Ties keep their order.
def order_of(x)
  order: int[len(x)]
  for i in range(1, len(x) + 1) do
    place = 1
    for j in range(1, len(x) + 1) do place = place + (x[j] < x[i] or (x[j] == x[i] and j < i))
    order[place] = i
  return order

def quantile_of(sorted, p)
  require__(0 <= p <= 1, "the probability of a quantile must lie in [0, 1], but is ", p)
  place = 1.0 + p * (len(sorted) - 1)
  return sorted[floor(place)] + place % 1.0 * (sorted[ceil(place)] - sorted[floor(place)])

def quantiles_of(sorted, p) return reals__(len(p), fun i -> quantile_of(sorted, p[i]))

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

def plus_row(x, row)
  agree(width(x), len(row))
  return reals__(len(x), len(row), fun (i, j) -> x[i, j] + row[j])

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

def check_kernel(sigma, length)
  require__(sigma > 0, "the magnitude of a covariance function must be positive, but is ", sigma)
  require__(length > 0, "the length scale of a covariance function must be positive, but is ", length)

def squared_exponential(x, y, sigma, length)
  check_kernel(sigma, length)
  rate = -0.5 / length ^ 2
  return reals__(len(x), len(y), fun (i, j) -> sigma ^ 2 * exp(rate * total__((x[i] - y[j]) ^ 2)))

def per_length(x, lengths)
  agree(width(x), len(lengths))
  require__(lengths > 0, "a length scale must be positive, but is ", lengths)
  return reals__(len(x), len(lengths), fun (i, j) -> x[i, j] / lengths[j])

def distances(x, y) return reals__(len(x), len(y), fun (i, j) -> sqrt(total__((x[i] - y[j]) ^ 2)))

# Its smoothness is order + 1/2.
def matern(x, y, sigma, length, order)
  check_kernel(sigma, length)
  r = distances(x, y) * (sqrt(2.0 * order + 1.0) / length)
  return sigma ^ 2 * (1.0 + min(order, 1) * r + (order == 2) / 3 * r ^ 2) * exp(-r)

def periodic(x, y, sigma, length, period)
  check_kernel(sigma, length)
  require__(period > 0, "a period must be positive, but is ", period)
  return sigma ^ 2 * exp(-2.0 * (sin(distances(x, y) * (pi / period)) / length) ^ 2)

# Gram and Schmidt's method, twice over, which keeps the columns orthogonal to the last digit.
def orthogonalise(x)
  require__(len(x) >= width(x), "mote covers QR only with as many rows as columns, or more")
  q = transpose(x)
  r: real[width(x), width(x)]
  for j in range(1, width(x) + 1) do
    for turn in range(2) do
      for k in range(1, j) do
        share = dot(q[k], q[j])
        r[k, j] = r[k, j] + share
        q[j] = q[j] - share * q[k]
    r[j, j] = sqrt(sum(q[j] ^ 2))
    require__(r[j, j] > 0, "mote covers QR only with independent columns")
    q[j] = q[j] / r[j, j]
  return (transpose(q), r)

# Jacobi's cyclic method. It converges quadratically, in a number of sweeps that grows as the log of the size.
def diagonalise(x)
  n = len(x)
  agree(n, width(x))
  require__(abs(x - transpose(x)) <= 1e-8 * (1.0 + abs(x)), "this matrix must be symmetric")
  a = x
  v = identity(n)
  for sweep in range(min(2 * n, 14)) do
    for p in range(1, n) do
      for q in range(p + 1, n + 1) do
        gap = a[q, q] - a[p, p]
        twice = 2.0 * a[p, q]
        t = (if gap < 0 then -twice else twice) / max(abs(gap) + sqrt(gap ^ 2 + twice ^ 2 + 1e-300), 1e-30)
        c = 1.0 / sqrt(1.0 + t ^ 2)
        s = t * c
        for k in range(1, n + 1) do (a[k, p], a[k, q]) = (c * a[k, p] - s * a[k, q], s * a[k, p] + c * a[k, q])
        for k in range(1, n + 1) do
          (a[p, k], a[q, k]) = (c * a[p, k] - s * a[q, k], s * a[p, k] + c * a[q, k])
          (v[k, p], v[k, q]) = (c * v[k, p] - s * v[k, q], s * v[k, p] + c * v[k, q])
  order = order_of(diagonal_of(a))
  return (diagonal_of(a)[order], v[:, order])

def repeated_product(x, n)
  agree(len(x), width(x))
  require__(n >= 0, "the power of a matrix must not be negative, but is ", n)
  result = identity(len(x))
  for k in range(n) do result = result @ x
  return result

def sparse_product(m, n, values, columns, starts, b)
  agree(n, len(b))
  agree(m + 1, len(starts))
  agree(len(values), len(columns))
  result: real[m]
  for i in range(1, m + 1) do
    total = 0.0
    for k in range(starts[i], starts[i + 1]) do total = total + values[k] * b[columns[k]]
    result[i] = total
  return result

def forward_sum(log_omega, transitions, initial)
  check_simplex(initial, 0, 0, require__, "the initial distribution")
  for i in range(1, len(transitions) + 1) do check_simplex(transitions[i], 0, 0, require__, "a row of transitions")
  total = 0.0
  state = initial
  for t in range(1, width(log_omega) + 1) do
    top = max(log_omega[:, t])
    joint = state * exp(log_omega[:, t] - top)
    total = total + top + log(sum(joint))
    state = (joint / sum(joint)) @ transitions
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
