#!/usr/bin/env python3
"""Writes references.txt to standard output, from textbook formulas in mpmath.

A line is: law; precisions; x; log density; log CDF; log of its complement. The last two are nan for vectors.
"""

import itertools

import mpmath as mp
from mpmath import exp, inf, log, log1p, loggamma, mpf, pi, sqrt

mp.mp.dps = 80
BOTH, DOUBLE = "f32 f64", "f64"


class Law:
    """`tails(x)` is P(X <= x) and P(X > x), each to full relative accuracy. `atom(x)` is P(X = x)."""

    def __init__(self, density=None, tails=None, atom=None):
        self.density = density or (lambda x: 0)
        self.tails = tails or (lambda x: (mp.nan, mp.nan))
        self.atom = atom or (lambda x: 0)


def on(low, high, density, tails):
    return Law(
        lambda x: density(x) if low <= x <= high else 0,
        lambda x: (0, 1) if x <= low else (1, 0) if x >= high else tails(x),
    )


def on_counts(low, high, mass, tails=None):
    def summed(k):
        return mp.fsum(map(mass, range(int(low), k + 1))), mp.fsum(map(mass, range(k + 1, int(high) + 1)))

    return Law(
        tails=lambda x: (0, 1) if x < low else (1, 0) if x >= high else (tails or summed)(int(mp.floor(x))),
        atom=lambda x: mass(int(x)) if low <= x <= high and x == mp.floor(x) else 0,
    )


def located(loc, scale, density, cdf):
    return Law(lambda x: density((x - loc) / scale) / scale, lambda x: (cdf((x - loc) / scale), cdf((loc - x) / scale)))


def from_upper(log_upper):
    return -mp.expm1(log_upper), exp(log_upper)


def concave_tails(log_density, s, mode, width):
    """Integrates a log-concave density away from its mode, in pieces that double until it has died away."""
    side = 1 if s > mode else -1
    top = log_density(s)
    step = min(1, width / (1 + abs(mp.diff(log_density, s)) * width))
    cuts = [s, s + side * step]
    while log_density(cuts[-1]) > top - 120:
        cuts.append(2 * cuts[-1] - s)
    small = abs(mp.quad(lambda t: exp(log_density(t) - top), cuts, maxdegree=5)) * exp(top)
    return (1 - small, small) if side > 0 else (small, 1 - small)


def gamma_tails(a, x):
    if a < 1000:
        return mp.gammainc(a, 0, x, regularized=True), mp.gammainc(a, x, inf, regularized=True)
    norm = loggamma(a)
    return concave_tails(lambda s: a * s - exp(s) - norm, log(x), log(a), 1 / sqrt(a))


def log_beta(a, b):
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def beta_tails(a, b, x, y):
    if x == 0 or y == 0:
        return x, y
    if a + b < 1000:
        with mp.workdps(700):
            x, y = (x, 1 - x) if x < y else (1 - y, y)
            return mp.betainc(a, b, 0, x, regularized=True), mp.betainc(b, a, 0, y, regularized=True)
    norm = log_beta(a, b)
    return concave_tails(lambda s: a * s - (a + b) * log1p(exp(s)) - norm, log(x / y), log(a / b), sqrt(1 / a + 1 / b))


def choose(n, k):
    return exp(loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1))


def gamma(a, rate):
    return on(
        0, inf, lambda x: x ** (a - 1) * exp(a * log(rate) - rate * x - loggamma(a)), lambda x: gamma_tails(a, rate * x)
    )


def student(df, loc, scale):
    def cdf(z):
        both = beta_tails(df / 2, mpf(0.5), df / (df + z * z), z * z / (df + z * z))[0]
        return both / 2 if z < 0 else 1 - both / 2

    return located(
        loc, scale, lambda z: (1 + z * z / df) ** (-(df + 1) / 2) / sqrt(df) / exp(log_beta(df / 2, 0.5)), cdf
    )


def normal(mean, sd):
    return located(mean, sd, mp.npdf, mp.ncdf)


def transformed(law, f, slope, order=1):
    return Law(
        lambda x: law.density(f(x)) * slope(x) if x > 0 else 0, lambda x: law.tails(f(x))[::order] if x > 0 else (0, 1)
    )


def von_mises(mean, k):
    norm = 2 * pi * mp.besseli(0, k)

    def cdf(d):
        if d > 0:
            return 1 - cdf(-d)
        cuts = [-d + (pi + d) * mpf(2) ** -i for i in range(24, -1, -1)]
        rest = mp.quad(lambda t: exp(k * (mp.cos(t) - mp.cos(d))), [-d, *cuts], maxdegree=4)
        return 0 if d <= -pi else rest * exp(k * mp.cos(d)) / norm

    return located(mean, 1, lambda d: exp(k * mp.cos(d)) / norm, cdf)


def binomial(n, p, q):
    return on_counts(0, n, lambda k: choose(n, k) * p**k * q ** (n - k), lambda k: beta_tails(n - k, mpf(k + 1), q, p))


def negative_binomial(mean, r):
    p, q = mean / (mean + r), r / (mean + r)
    return on_counts(0, inf, lambda k: choose(k + r - 1, k) * p**k * q**r, lambda k: beta_tails(r, mpf(k + 1), q, p))


def categorical(weights):
    return on_counts(0, len(weights) - 1, lambda k: weights[k] / mp.fsum(weights))


def multivariate_normal(mean, factor):
    def density(x):
        lower = mp.matrix([factor[i : i + len(x)] for i in range(0, len(factor), len(x))])
        return mp.fprod(map(mp.npdf, mp.lu_solve(lower, mp.matrix(x) - mp.matrix(mean)))) / mp.det(lower)

    return Law(density)


def skew_normal(loc, scale, shape):
    def log_density(z):
        return log(2 * mp.npdf(z) * mp.ncdf(shape * z))

    def tails(x):
        z = (x - loc) / scale
        step = 1 / ((1 + abs(z)) * (1 + shape**2))
        cuts = [z] + [z + mp.sign(z) * step * 2**i for i in range(40) if step * 2**i < 40]
        top = log_density(z)
        beyond = abs(mp.quad(lambda t: exp(log_density(t) - top), cuts, maxdegree=5)) * exp(top)
        return (1 - beyond, beyond) if z > 0 else (beyond, 1 - beyond)

    return Law(lambda x: exp(log_density((x - loc) / scale)) / scale, tails)


def ex_gaussian(mean, sd, rate):
    def delayed(x):
        return exp(rate * (mean - x) + (rate * sd) ** 2 / 2) * mp.ncdf((x - mean) / sd - rate * sd)

    return Law(
        lambda x: rate * delayed(x), lambda x: (mp.ncdf(x, mean, sd) - delayed(x), mp.ncdf(-x, -mean, sd) + delayed(x))
    )


def multivariate_student(mean, factor, df):
    def density(x):
        size, z = len(x), mp.lu_solve(square(factor), mp.matrix(x) - mp.matrix(mean))
        norm = mp.gamma(df / 2) * (df * pi) ** (size / 2) * mp.det(square(factor)) / mp.gamma((df + size) / 2)
        return (1 + mp.norm(z) ** 2 / df) ** (-(df + size) / 2) / norm

    return Law(density)


def ordered(cdf):
    def make(loc, cuts):
        with mp.workdps(1000):
            ends = [0, *(cdf(mpf(cut) - loc) for cut in cuts), 1]
            return categorical([high - low for low, high in itertools.pairwise(ends)])

    return make


def square(values):
    side = int(sqrt(len(values)))
    return mp.matrix([values[i : i + side] for i in range(0, len(values), side)])


def lkj(size, shape):
    betas = [shape + mpf(size - k - 1) / 2 for k in range(1, size)]
    log_norm = sum((size - k) * ((2 * b - 1) * log(2) + log_beta(b, b)) for k, b in enumerate(betas, 1))

    def density(x):
        matrix = square(x)
        valid = matrix == matrix.T and mp.det(matrix) > 0 and all(abs(matrix[i, i] - 1) < 1e-9 for i in range(size))
        return mp.det(matrix) ** (shape - 1) / exp(log_norm) if valid else 0

    return Law(density)


def lkj_cholesky(size, shape):
    def density(x):
        factor = square(x)
        jacobian = mp.fprod(factor[i, i] ** (size - 1 - i) for i in range(size))
        return lkj(size, shape).density(list(factor * factor.T)) * jacobian

    return Law(density)


def wishart(df, factor, inverse=False):
    scale = square(factor) * square(factor).T
    size = scale.rows
    norm = 2 ** (df * size / 2) * pi ** (size * (size - 1) / 4) * mp.fprod(mp.gamma((df - i) / 2) for i in range(size))

    def density(x):
        matrix = square(x)
        if matrix != matrix.T or mp.det(matrix) <= 0:
            return 0
        ratio = scale * matrix**-1 if inverse else scale**-1 * matrix
        trace = sum(ratio[i, i] for i in range(size))
        return mp.det(ratio) ** (df / 2) * mp.det(matrix) ** (-(size + 1) / 2) * exp(-trace / 2) / norm

    return Law(density)


def dirichlet(alpha):
    def density(x):
        terms = [v ** (a - 1) / mp.gamma(a) for v, a in zip(x, alpha, strict=True)]
        return mp.gamma(sum(alpha)) * mp.fprod(terms) if sum(x) == 1 else 0

    return Law(density)


def multinomial(n, probs):
    def mass(x):
        terms = [p**k / mp.factorial(k) for k, p in zip(x, probs, strict=True)]
        return mp.factorial(n) * mp.fprod(terms) if sum(x) == n else 0

    return Law(atom=mass)


def truncated(law, low, high):
    def tails(x):
        return (0, 1) if x == -inf else (1, 0) if x == inf else law.tails(x)

    def between(a, b):
        return tails(b)[0] - tails(a)[0] if tails(a)[0] < 0.5 else tails(a)[1] - tails(b)[1]

    def below(x):
        return between(low, x) + (law.atom(low) if low > -inf else 0)

    mass = below(high)
    return Law(
        lambda x: law.density(x) / mass if low <= x <= high else 0,
        lambda x: (0, 1) if x < low else (1, 0) if x >= high else (below(x) / mass, between(x, high) / mass),
        lambda x: law.atom(x) / mass if low <= x <= high else 0,
    )


def censored(law, low, high):
    return Law(
        lambda x: law.density(x) if low <= x <= high else 0,
        lambda x: (0, 1) if x < low else (1, 0) if x >= high else law.tails(x),
        lambda x: law.tails(x)[0] if x == low else (x == high) * law.tails(x)[1] + (low < x <= high) * law.atom(x),
    )


def mixture(probs, parts):
    def mix(term):
        return mp.fsum(p * term(part) for p, part in zip(probs, parts, strict=True)) / mp.fsum(probs)

    return Law(
        lambda x: mix(lambda part: part.density(x)),
        lambda x: (mix(lambda part: part.tails(x)[0]), mix(lambda part: part.tails(x)[1])),
        lambda x: mix(lambda part: part.atom(x)),
    )


def by_element(family):
    """Array arguments give a list of laws, as a Mixture takes them."""

    def make(*arguments):
        sizes = [len(a) for a in arguments if isinstance(a, list)]
        if not sizes:
            return family(*[a if isinstance(a, Law) else mpf(a) for a in arguments])
        return [make(*[a[i] if isinstance(a, list) else a for a in arguments]) for i in range(sizes[0])]

    return make


def reals(values):
    return [mpf(v) for v in values]


SCALAR = {
    "Normal": normal,
    "Cauchy": lambda loc, scale: student(mpf(1), loc, scale),
    "StudentT": student,
    "SkewNormal": skew_normal,
    "ExGaussian": ex_gaussian,
    "Frechet": lambda k, s: transformed(SCALAR["Gumbel"](log(s), 1 / k), log, lambda x: 1 / x),
    "LogLogistic": lambda k, s: transformed(SCALAR["Logistic"](log(s), 1 / k), log, lambda x: 1 / x),
    "Affine": lambda law, shift, scale: Law(
        lambda x: law.density((x - shift) / scale) / scale, lambda x: law.tails((x - shift) / scale)
    ),
    "Laplace": lambda m, s: located(
        m, s, lambda z: exp(-abs(z)) / 2, lambda z: exp(z) / 2 if z < 0 else 1 - exp(-z) / 2
    ),
    "Logistic": lambda m, s: located(m, s, lambda z: exp(z) / (1 + exp(z)) ** 2, mp.sigmoid),
    "Gumbel": lambda m, s: Law(
        lambda x: exp((m - x) / s - exp((m - x) / s)) / s, lambda x: from_upper(-exp((m - x) / s))[::-1]
    ),
    "Exponential": lambda rate: gamma(mpf(1), rate),
    "Gamma": gamma,
    "InverseGamma": lambda a, scale: transformed(gamma(a, scale), lambda x: 1 / x, lambda x: x**-2, -1),
    "ChiSquared": lambda df: gamma(df / 2, mpf(0.5)),
    "LogNormal": lambda mu, sigma: transformed(normal(mu, sigma), log, lambda x: 1 / x),
    "HalfNormal": lambda sd: truncated(normal(0, sd), mpf(0), inf),
    "HalfCauchy": lambda scale: truncated(student(mpf(1), 0, scale), mpf(0), inf),
    "Weibull": lambda k, s: on(
        0, inf, lambda x: k / s * (x / s) ** (k - 1) * exp(-((x / s) ** k)), lambda x: from_upper(-((x / s) ** k))
    ),
    "Pareto": lambda m, a: on(m, inf, lambda x: a * m**a / x ** (a + 1), lambda x: from_upper(a * log(m / x))),
    "Uniform": lambda a, b: on(a, b, lambda x: 1 / (b - a), lambda x: ((x - a) / (b - a), (b - x) / (b - a))),
    "Beta": lambda a, b: on(
        0, 1, lambda x: x ** (a - 1) * (1 - x) ** (b - 1) / exp(log_beta(a, b)), lambda x: beta_tails(a, b, x, 1 - x)
    ),
    "VonMises": von_mises,
    "Bernoulli": lambda p: categorical([1 - p, p]),
    "BernoulliLogit": lambda logit: categorical([1, exp(logit)]),
    "Binomial": lambda n, p: binomial(n, p, 1 - p),
    "BinomialLogit": lambda n, logit: binomial(n, mp.sigmoid(logit), mp.sigmoid(-logit)),
    "BetaBinomial": lambda n, a, b: on_counts(
        0, n, lambda k: choose(n, k) * exp(log_beta(a + k, b + n - k) - log_beta(a, b))
    ),
    "Poisson": lambda rate: on_counts(
        0, inf, lambda k: rate**k * exp(-rate) / mp.factorial(k), lambda k: gamma_tails(mpf(k + 1), rate)[::-1]
    ),
    "NegativeBinomial": negative_binomial,
    "Geometric": lambda p: negative_binomial((1 - p) / p, mpf(1)),
    "DiscreteUniform": lambda a, b: on_counts(
        a, b, lambda k: 1 / (b - a + 1), lambda k: ((k - a + 1) / (b - a + 1), (b - k) / (b - a + 1))
    ),
    "Truncated": truncated,
    "Censored": censored,
    "Weight": lambda w, v: Law(atom=lambda x: w * (x == v)),
    "Dirac": lambda v: Law(tails=lambda x: (int(v <= x), int(v > x)), atom=lambda x: int(x == v)),
}
FAMILIES = {name: by_element(family) for name, family in SCALAR.items()} | {
    "Categorical": lambda probs: categorical(reals(probs)),
    "CategoricalLogit": lambda logits: categorical([exp(v) for v in logits]),
    "MvNormal": lambda mean, factor: multivariate_normal(reals(mean), reals(factor)),
    "MvNormalCholesky": lambda mean, factor: multivariate_normal(reals(mean), reals(factor)),
    "MvStudentT": lambda mean, factor, df: multivariate_student(reals(mean), reals(factor), mpf(df)),
    "OrderedLogistic": ordered(mp.sigmoid),
    "OrderedProbit": ordered(mp.ncdf),
    "LKJ": lambda size, shape: lkj(size, mpf(shape)),
    "LKJCholesky": lambda size, shape: lkj_cholesky(size, mpf(shape)),
    "Wishart": lambda df, factor: wishart(mpf(df), reals(factor)),
    "InverseWishart": lambda df, factor: wishart(mpf(df), reals(factor), inverse=True),
    "Dirichlet": lambda alpha: dirichlet(reals(alpha)),
    "Multinomial": lambda n, probs: multinomial(n, reals(probs)),
    "Mixture": lambda probs, parts: mixture(reals(probs), parts),
    "inf": inf,
}

FACTOR = [2, 0, 0, 0.5, 1, 0, -1, 0.25, 3]
CORRELATIONS = [[1, 0.5, -0.25, 0.5, 1, 0.375, -0.25, 0.375, 1], [1, 0.875, -0.875, 0.875, 1, 0.5, -0.875, 0.5, 1]]
COVARIANCES = [*CORRELATIONS, [9, 2, -4, 2, 5, 1, -4, 1, 30], [9, 2, -4, 3, 5, 1, -4, 1, 30]]

# A covariance parameter is written as the Cholesky factor that its record receives.
CASES = [
    ("Normal(1, 2)", BOTH, [0.75, 1, 4, -79, 21, 1e6]),
    ("Cauchy(1, 2)", BOTH, [0.75, 1, 9, -1e12, 1e30]),
    ("Cauchy(0, 1e-100)", DOUBLE, [1e-100, 1e200]),
    ("StudentT(3, 1, 2)", BOTH, [0.75, 1, 7, -1e5, 1e25]),
    ("StudentT(0.02, 0, 1)", DOUBLE, [0.5, -1e3, 1e200]),
    ("StudentT(1e12, 0, 1)", BOTH, [0.01, 1.5, -2, 30]),
    ("SkewNormal(1, 2, 3)", BOTH, [0.75, 1.25, 4, -9, 40]),
    ("SkewNormal(0, 1, 0)", BOTH, [-0.5, 6]),
    ("SkewNormal(0, 1, -40)", BOTH, [-3, -0.0078125, 0.0078125, 0.5]),
    ("ExGaussian(1, 2, 0.25)", BOTH, [0.75, 9, -30, 900]),
    ("ExGaussian(0, 1, 4096)", BOTH, [-3, 0.5, 20]),
    ("Frechet(3, 2)", BOTH, [0, 0.5, 2.5, 1e20]),
    ("LogLogistic(3, 2)", BOTH, [-1, 1e-20, 2.5, 1e20]),
    (f"MvStudentT([1, 0, -1], {FACTOR}, 3.5)", BOTH, [[1, 0, 2], [40, -3, 0.5]]),
    ("Affine(Beta(3, 2), -1, 4)", BOTH, [-2, -0.5, 2, 3, 4]),
    ("Affine(Gamma(3, 2), 5, 0.25)", BOTH, [4, 5.25, 90]),
    ("Laplace(1, 2)", BOTH, [0.75, 1, 5, -3000]),
    ("Logistic(1, 2)", BOTH, [0.75, 60, -3000]),
    ("Gumbel(1, 2)", BOTH, [0.75, -9, 40, 3000]),
    ("Exponential(2)", BOTH, [-1, 0, 1e-20, 0.75, 900]),
    ("Gamma(3, 2)", BOTH, [-1, 0, 1e-30, 0.75, 2, 900]),
    ("Gamma(1, 1)", BOTH, [0, 0.5, 2.5]),
    ("Gamma(0.5, 0.25)", BOTH, [1e-9, 3, 6.25, 400]),
    ("Gamma(0.001, 1)", BOTH, [1e-30, 0.5, 20]),
    ("Gamma(70, 1)", BOTH, [0, 10, 70, 90]),
    ("Gamma(900000, 1)", DOUBLE, [900000, 900500, 890000]),
    ("Gamma(1100000, 1)", DOUBLE, [1100000, 1104000, 1096000, 1110000]),
    ("Gamma(1e15, 4)", DOUBLE, [2.5e14, 2.5000002e14, 2.4999996e14, 1]),
    ("InverseGamma(3, 2)", BOTH, [0, 0.01, 0.75, 1e9]),
    ("InverseGamma(0.01, 0.01)", BOTH, [0.001, 1e20]),
    ("ChiSquared(3)", BOTH, [0.75, 200]),
    ("LogNormal(1, 2)", BOTH, [0, 1e-30, 0.75, 1e20]),
    ("HalfNormal(2)", BOTH, [-1, 0, 1e-12, 0.75, 3, 90]),
    ("HalfCauchy(2)", BOTH, [0, 1e-12, 0.75, 1e25]),
    ("Weibull(3, 2)", BOTH, [0, 1e-30, 0.75, 20]),
    ("Weibull(1, 2)", BOTH, [0, 3]),
    ("Weibull(0.0625, 1)", BOTH, [1e-20, 1e20]),
    ("Pareto(0.5, 3)", BOTH, [0.25, 0.5, 0.5009765625, 0.75, 1e30]),
    ("Uniform(1, 5)", BOTH, [0, 1, 2, 4.9990234375, 5, 6]),
    ("Beta(3, 2)", BOTH, [-1, 0, 1e-20, 0.75, 0.9990234375, 1]),
    ("Beta(1, 1)", BOTH, [0, 0.25, 1]),
    ("Beta(0.5, 4)", BOTH, [1e-6, 0.25]),
    ("Beta(0.002, 0.006)", BOTH, [1e-30, 0.5, 0.9990234375]),
    ("Beta(400, 600)", BOTH, [0.125, 0.40625, 0.5]),
    ("Beta(2, 1e12)", BOTH, [1e-15, 3e-12, 1e-9]),
    ("Beta(3e12, 1e12)", DOUBLE, [0.75, 0.7500005, 0.749998]),
    ("VonMises(0, 2)", BOTH, [0, 0.75, -3, 9]),
    ("VonMises(1, 0)", BOTH, [0, 3]),
    ("VonMises(-2, 17)", BOTH, [-2.25, 0.5]),
    ("VonMises(0, 1e8)", BOTH, [1e-4, -8e-4, 0.5]),
    ("Bernoulli(0.25)", BOTH, [-1, 0, 0.5, 1, 2]),
    ("Bernoulli(0)", BOTH, [0, 1]),
    ("Bernoulli(1)", BOTH, [0, 1]),
    ("BernoulliLogit(-1)", BOTH, [0, 1]),
    ("BernoulliLogit(900)", BOTH, [0, 1]),
    ("Binomial(7, 0.25)", BOTH, [-1, 0, 2, 2.5, 7, 8]),
    ("Binomial(9, 0)", BOTH, [0, 1]),
    ("Binomial(9, 1)", BOTH, [8, 9]),
    ("Binomial(0, 0.5)", BOTH, [0, 1]),
    ("Binomial(127, 0.5)", BOTH, [0, 60, 126]),
    ("Binomial(129, 0.5)", BOTH, [64, 100]),
    ("Binomial(1000, 0.9375)", BOTH, [900, 999]),
    ("Binomial(5000, 0.4375)", BOTH, [1, 2200, 2400]),
    ("Binomial(50000000, 4e-10)", BOTH, [0, 1, 30]),
    ("Binomial(60000000, 1e-4)", BOTH, [6100]),
    ("Binomial(1e15, 7e-14)", BOTH, [3, 70, 200]),
    ("Binomial(1e15, 0.25)", DOUBLE, [2.5e14, 2.5000002e14, 2.499999e14]),
    ("BinomialLogit(7, -1)", BOTH, [0, 2, 7, 8]),
    ("BinomialLogit(400, 1)", BOTH, [280]),
    ("BinomialLogit(7, 900)", BOTH, [2, 7]),
    ("BetaBinomial(7, 2, 3)", BOTH, [0, 2, 6, 7, 8]),
    ("BetaBinomial(0, 2, 3)", BOTH, [0]),
    ("BetaBinomial(30, 0.001, 0.002)", BOTH, [0, 15, 30]),
    ("BetaBinomial(20, 1e14, 3e14)", BOTH, [5, 19]),
    ("BetaBinomial(900, 0.5, 2)", BOTH, [3, 150, 400, 890]),
    ("BetaBinomial(900, 3000, 2000)", BOTH, [140, 530, 700]),
    ("Poisson(3.5)", BOTH, [-1, 0, 2, 2.5, 300]),
    ("Poisson(0)", BOTH, [0, 1]),
    ("Poisson(1e-20)", BOTH, [0, 3]),
    ("Poisson(63.5)", BOTH, [0, 70]),
    ("Poisson(64.5)", BOTH, [60]),
    ("Poisson(2500)", BOTH, [2500, 2000, 2700]),
    ("Poisson(1e15)", DOUBLE, [1e15, 1.00000005e15, 0.9999998e15, 3]),
    ("Poisson(1e18)", DOUBLE, [0, 2e18]),
    ("NegativeBinomial(4, 2)", BOTH, [0, 2, 500]),
    ("NegativeBinomial(0, 2)", BOTH, [0, 1]),
    ("NegativeBinomial(20, 99999)", BOTH, [200]),
    ("NegativeBinomial(20, 1e16)", BOTH, [0, 20, 200]),
    ("NegativeBinomial(1000, 0.01)", BOTH, [0, 7, 1e6]),
    ("NegativeBinomial(1e12, 3)", DOUBLE, [0, 1e12, 3e13]),
    ("Geometric(0.25)", BOTH, [0, 2, 5000]),
    ("Geometric(1)", BOTH, [0, 1]),
    ("Geometric(1e-12)", BOTH, [0, 2.0**40]),
    ("DiscreteUniform(1, 5)", BOTH, [0, 1, 2, 5, 6]),
    ("DiscreteUniform(-3, -3)", BOTH, [-3, 0]),
    ("DiscreteUniform(-6e18, 7e18)", DOUBLE, [0, 5e18]),
    ("Categorical([0.125, 0, 0.5, 0.375])", BOTH, [-1, 0, 1, 2, 3, 4]),
    ("Categorical([0, 0.75, 0.25, 0])", BOTH, [0, 1, 2, 3]),
    ("CategoricalLogit([0, 1, 2, 3])", BOTH, [0, 2, 3, 4]),
    ("CategoricalLogit([-inf, 1000, 1001, 0])", BOTH, [0, 1, 2, 3]),
    ("MvNormal([1, 0, -1], [2, 0, 0, 0.5, 1, 0, -1, 0.25, 3])", BOTH, [[1, 0, 2], [40, -3, 0.5]]),
    (f"MvNormalCholesky([1, 0, -1], {FACTOR})", BOTH, [[1, 0, 2]]),
    ("OrderedLogistic(0.5, [-1, 0, 2])", BOTH, [-1, 0, 1, 2, 3, 4]),
    ("OrderedLogistic(-60, [-1, 0, 0.0009765625])", BOTH, [0, 1, 2, 3]),
    ("OrderedProbit(0.5, [-1, 0, 2])", BOTH, [-1, 0, 1, 2, 3, 4]),
    ("OrderedProbit(9, [-1, 0, 0.25])", BOTH, [0, 1, 2, 3]),
    ("LKJ(3, 2.5)", BOTH, COVARIANCES),
    ("LKJ(3, 0.75)", BOTH, CORRELATIONS),
    ("LKJCholesky(3, 2.5)", BOTH, [[1, 0, 0, 0.6, 0.8, 0, -0.48, 0.64, 0.6], FACTOR]),
    (f"Wishart(4.5, {FACTOR})", BOTH, COVARIANCES),
    (f"InverseWishart(6.5, {FACTOR})", BOTH, COVARIANCES),
    ("Dirichlet([2, 3, 4])", BOTH, [[0.25, 0.25, 0.5], [0, 0.5, 0.5], [0.5, 0.5, 0.5]]),
    ("Dirichlet([1e-5, 2e-5, 7e-5])", BOTH, [[0.25, 0.25, 0.5]]),
    ("Dirichlet([1e12, 1e12, 2e12])", DOUBLE, [[0.25, 0.25, 0.5]]),
    ("Multinomial(5, [0.5, 0, 0.5])", BOTH, [[3, 0, 2], [3, 1, 1], [3, 0, 3]]),
    ("Multinomial(4000, [0.125, 0.25, 0.625])", BOTH, [[480, 1020, 2500]]),
    ("Truncated(Normal(0, 1), 9., 9.5)", BOTH, [8, 9.125, 10]),
    ("Truncated(Normal(0, 1), 40., inf)", DOUBLE, [40.1]),
    ("Truncated(Normal(0, 1), -inf, -300.)", DOUBLE, [-300.001]),
    ("Truncated(Normal(0, 1e20), 1., 3.)", BOTH, [1.5]),
    ("Truncated(Normal(1, 2), -inf, inf)", BOTH, [3]),
    ("Truncated(Normal(1, 2), -1., 6.)", BOTH, [0, 5]),
    ("Truncated(Cauchy(0, 1), 1e6, inf)", BOTH, [3e6]),
    ("Truncated(Cauchy(0, 1), -2., 5.)", BOTH, [1]),
    ("Truncated(Exponential(2), 400., 401.)", DOUBLE, [400.5]),
    ("Truncated(Exponential(2), -1., 1.)", BOTH, [0.5]),
    ("Truncated(LogNormal(0, 1), 0., 0.001)", BOTH, [0.0009765625]),
    ("Truncated(Weibull(3, 2), 1., 3.)", BOTH, [2]),
    ("Truncated(Gamma(3, 2), 1., 4.)", BOTH, [2]),
    ("Truncated(Gamma(3, 2), 500., inf)", DOUBLE, [501]),
    ("Truncated(Gamma(3, 2), 0., 0.125)", BOTH, [0.0625]),
    ("Truncated(Poisson(0.015625), 1, inf)", BOTH, [0, 1, 3]),
    ("Truncated(Poisson(3), 2, 6.5)", BOTH, [2, 6, 7]),
    ("Truncated(Poisson(900), 3, 700.)", DOUBLE, [698]),
    ("Truncated(Mixture([0.5, 0.5], [Dirac(5.), Normal(0, 1)]), 5., 6.)", BOTH, [5, 5.5]),
    ("Truncated(Mixture([0.001, 0.999], [Dirac(3.), Normal(0, 1)]), 3., 6.)", BOTH, [3, 3.5]),
    ("Censored(Exponential(2), 0., 1.)", BOTH, [0, 0.5, 1, 2]),
    ("Censored(Normal(0, 1), -1., inf)", BOTH, [-2, -1, 0.5]),
    ("Censored(Normal(0, 1), -inf, 40.)", BOTH, [40]),
    ("Censored(Poisson(3), 1, 5.)", BOTH, [0, 1, 3, 5, 6]),
    ("Mixture([0.25, 0.75], Normal([0, 1], [1, 2]))", BOTH, [0.5, 100, -12]),
    ("Mixture([0.25, 0, 0.75], Binomial([3, 9, 200], 0.5))", BOTH, [2, 100]),
    ("Mixture([0.25, 0.75], Truncated(Normal([0, 3], 1), 0., inf))", BOTH, [-1, 2]),
    ("Mixture([0.25, 0.75], [Dirac(0), Poisson(3)])", BOTH, [0, 2]),
    ("Mixture([0.25, 0.75], [Dirac(0), LogNormal(0, 1)])", BOTH, [-1, 0, 2]),
    ("Mixture([0.5, 0.5], [Uniform(2, 3), Mixture([0.25, 0.75], [Dirac(0), Normal(0, 1)])])", BOTH, [0, 0.5, 2.5]),
    ("Mixture([0.25, 0.75], [MvNormal([0, 0], [1, 0, 0, 1]), MvNormal([3, 1], [2, 0, 1, 1])])", BOTH, [[1, 2]]),
    ("Weight(0.25, 3)", BOTH, [3, 4]),
    ("Dirac(2.5)", BOTH, [2, 2.5]),
]


def main():
    print("# Written by make_references.py.")
    for text, precisions, points in CASES:
        law = eval(text, dict(FAMILIES))
        for point in points:
            x = reals(point) if isinstance(point, list) else mpf(point)
            lower, upper = law.tails(x)
            tails = [log1p(-other) if other < 0.5 else log(tail) for tail, other in [(lower, upper), (upper, lower)]]
            numbers = [log(law.atom(x) or law.density(x)), *tails]
            print("; ".join([text, precisions, str(point), *(repr(float(v)) for v in numbers)]))


if __name__ == "__main__":
    main()
