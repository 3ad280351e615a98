"""The speed suite's models, vectorised by hand in JAX: the fastest route open to a Python user.

Usage: peer_jax.py MODEL PARTICLES [f64|f32] < DATA.json. Prints one JSON line; compile time is reported apart.
Runs on the GPU when JAX sees one.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.scipy import stats

from jax_samplers import Data, Sampler, State, bootstrap, importance, serve


def branching(n: int, d: Data) -> Sampler:
    def draw(key: Array, n: int) -> tuple[Array, Array]:
        k = random.split(key, 3)
        s = 1 / random.gamma(k[0], 3.0, (n,))
        m = jnp.where(random.bernoulli(k[1], 0.5, (n,)), random.normal(k[2], (n,)), 1.0)
        return stats.norm.logpdf(0.5, m, s), m

    return importance(draw, n)


def eight_schools(n: int, d: Data) -> Sampler:
    def draw(key: Array, n: int) -> tuple[Array, Array]:
        k = random.split(key, 3)
        mu, tau = 5 * random.normal(k[0], (n,)), 5 * jnp.abs(random.cauchy(k[1], (n,)))
        theta = mu + tau * random.normal(k[2], (8, n))
        return stats.norm.logpdf(d["y"][:, None], theta, d["sigma"][:, None]).sum(0), mu

    return importance(draw, n)


def dose(n: int, d: Data) -> Sampler:
    def draw(key: Array, n: int) -> tuple[Array, Array]:
        a, b = 2 * random.normal(key, (2, n, 1))
        return jax.nn.log_sigmoid((2 * d["y"] - 1) * (a + b * d["x"])).sum(1), b[:, 0]

    # For a GPU, XLA takes minutes to compile the sum over an axis, and seconds for this.
    def draw_row_by_row(key: Array, n: int) -> tuple[Array, Array]:
        a, b = (2 * random.normal(k, (n,)) for k in random.split(key))
        terms = (jax.nn.log_sigmoid((2 * y - 1) * (a + b * x)) for x, y in zip(d["x"], d["y"], strict=True))
        return sum(terms, jnp.zeros(n)), b

    return importance(draw if jax.default_backend() == "cpu" else draw_row_by_row, n, len(d["x"]))


def pedestrian(n: int, d: Data) -> Sampler:
    def draw(key: Array, n: int) -> tuple[Array, Array]:
        def walking(c: State) -> Array:
            return (c[1] > 0) & (c[2] < 10)

        def walk(c: State) -> State:
            key, sub = random.split(c[0])
            step = jnp.where(walking(c), random.uniform(sub, (n,), minval=-1), 0)
            return key, c[1] + step, c[2] + jnp.abs(step)

        key, sub = random.split(key)
        start = random.uniform(sub, (n,), maxval=3)
        _, _, distance = lax.while_loop(lambda c: walking(c).any(), walk, (key, start, jnp.zeros(n)))
        return stats.norm.logpdf(1.1, distance, 0.1), start

    return importance(draw, n)


def regression(n: int, d: Data) -> Sampler:
    signed = (2 * d["y"][:, None] - 1) * d["X"]

    def draw(key: Array, n: int) -> tuple[Array, Array]:
        beta = d["centre"] + d["spread"] * random.normal(key, (n, len(d["centre"])))
        ratio = stats.norm.logpdf(beta) - stats.norm.logpdf(beta, d["centre"], d["spread"])
        return ratio.sum(1) + jax.nn.log_sigmoid(beta @ signed.T).sum(1), beta[:, 0]

    return importance(draw, n, len(signed))


def robust(n: int, d: Data) -> Sampler:
    x = (d["x"] - d["x"].mean()) / d["x"].std()

    def draw(key: Array, n: int) -> tuple[Array, Array]:
        z = random.normal(key, (3, n, 1))
        a, b, log_s = 0.5 * z[0], 1 + 0.5 * z[1], 0.3 * z[2]
        terms = jnp.log(1 + 0.25 * jnp.exp(-2 * log_s) * (d["y"] - a - b * x) ** 2)
        return len(x) * (jnp.log(0.375) - log_s[:, 0]) - 2.5 * terms.sum(1), b[:, 0]

    return importance(draw, n, len(x))


def mixture(n: int, d: Data) -> Sampler:
    def draw(key: Array, n: int) -> tuple[Array, Array]:
        k = random.split(key, 3)
        # A sum of ten exponentials is far quicker here than JAX's gamma sampler.
        gammas = -jnp.log((1 - random.uniform(k[0], (10, 3, n, 1))).prod(0))
        means = jnp.array([-3.0, 0, 3])[:, None, None] + 0.3 * random.normal(k[1], (3, n, 1))
        precisions = jnp.exp(-0.1 * random.normal(k[2], (3, n, 1)))
        heights = gammas / gammas.sum(0) * precisions / jnp.sqrt(2 * jnp.pi)
        density = sum(heights[c] * jnp.exp(-0.5 * ((d["y"] - means[c]) * precisions[c]) ** 2) for c in range(3))
        return jnp.log(density).sum(1), means[0, :, 0]

    return importance(draw, n, len(d["y"]))


def nile(n: int, d: Data) -> Sampler:
    return bootstrap(
        lambda key: 1000 + 200 * random.normal(key, (n,)),
        lambda key, x: x + 38.33 * random.normal(key, (n,)),
        lambda x, y: stats.norm.logpdf(y, x, 122.88),
        d["flow"],
        n,
    )


def volatility(n: int, d: Data) -> Sampler:
    return bootstrap(
        lambda key: -1 + 0.8 * random.normal(key, (n,)),
        lambda key, h: -1 + 0.97 * (h + 1) + 0.2 * random.normal(key, (n,)),
        lambda h, r: -0.5 * (r * r * jnp.exp(-h) + h + jnp.log(2 * jnp.pi)),
        d["r"],
        n,
    )


def flu(n: int, d: Data) -> Sampler:
    def move(key: Array, state: State) -> State:
        def quarter_day(state: State, key: Array) -> tuple[State, None]:
            (s, i), k = state, random.split(key)
            infected = random.binomial(k[0], s, 1 - jnp.exp(-1.9 * i / 763 / 4))
            recovered = random.binomial(k[1], i, 1 - jnp.exp(-0.48 / 4))
            return (s - infected, i + infected - recovered), None

        return lax.scan(quarter_day, state, random.split(key, 4))[0]

    return bootstrap(
        lambda key: (jnp.full(n, 762.0), jnp.full(n, 1.0)),
        move,
        lambda state, y: stats.poisson.logpmf(y, state[1] + 0.1),
        d["in_bed"],
        n,
    )


def hidden_markov(n: int, d: Data) -> Sampler:
    edges = d["transition"].cumsum(1)[:, :-1]
    return bootstrap(
        lambda key: jnp.zeros(n, jnp.int32),
        lambda key, z: (random.uniform(key, (n, 1)) > edges[z]).sum(1, jnp.int32),
        lambda z, y: stats.norm.logpdf(y, d["level"], d["noise"])[z],
        d["y"],
        n,
    )


def state_space(n: int, d: Data) -> Sampler:
    factor, shape = jnp.linalg.cholesky(d["Q"]), (n, len(d["Q"]))
    return bootstrap(
        lambda key: random.normal(key, shape),
        lambda key, x: x @ d["A"].T + random.normal(key, shape) @ factor.T,
        lambda x, y: stats.norm.logpdf(y, x @ d["H"].T).sum(1),
        d["y"],
        n,
    )


if __name__ == "__main__":
    serve(
        branching,
        eight_schools,
        dose,
        pedestrian,
        regression,
        robust,
        mixture,
        nile,
        volatility,
        flu,
        hidden_markov,
        state_space,
    )
