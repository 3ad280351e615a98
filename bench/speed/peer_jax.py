"""The speed suite's models, vectorised by hand in JAX: the fastest route open to a Python user.

Usage: peer_jax.py MODEL PARTICLES [f64|f32]. Prints one JSON line; compile time is reported apart.
Runs on the GPU when JAX sees one.
"""

import csv
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.scipy import stats
from jax.scipy.special import logsumexp

from suite import DATA

jax.config.update("jax_enable_x64", "f32" not in sys.argv)

# An array or a tuple of them, with one element for each particle.
State = Any
# A function from a key to the log evidence and a posterior mean, and the particles that it uses.
Sampler = tuple[Callable[[Array], tuple[Array, Array]], int]

CHUNK = 1 << (16 if jax.default_backend() == "cpu" else 24)


def load(name: str) -> dict[str, Array]:
    return {k: jnp.array(v, float) for k, v in json.loads((DATA / f"{name}.json").read_text()).items()}


def importance(draw: Callable[[Array, int], tuple[Array, Array]], n: int) -> Sampler:
    """draw(key, n) gives log weights and one value per particle; chunks keep them in cache."""
    chunk = min(n, CHUNK)
    chunks = n // chunk

    def one(key: Array) -> tuple[Array, Array]:
        log_w, value = draw(key, chunk)
        top = log_w.max()
        w = jnp.exp(log_w - top)
        return top + jnp.log(w.sum()), (w * value).sum() / w.sum()

    def run(key: Array) -> tuple[Array, Array]:
        log_sums, means = lax.map(one, random.split(key, chunks))
        return logsumexp(log_sums) - jnp.log(float(chunk * chunks)), jax.nn.softmax(log_sums) @ means

    return run, chunk * chunks


def bootstrap(
    start: Callable[[Array], State],
    move: Callable[[Array, State], State],
    log_likelihood: Callable[[State, Array], Array],
    observations: Array,
    n: int,
) -> Sampler:
    """A bootstrap filter with systematic resampling whenever the ESS falls below n / 2."""

    def resample(key: Array, state: State, w: Array) -> tuple[State, Array]:
        ends = jnp.clip(jnp.floor(n * jnp.cumsum(w) + random.uniform(key)).astype(jnp.int32), 0, n)
        ancestors = jnp.minimum(
            jnp.cumsum(jnp.zeros(n + 1, jnp.int32).at[ends].add(1, indices_are_sorted=True)[:n]), n - 1
        )
        return jax.tree.map(lambda a: a[ancestors], state), jnp.full(n, -jnp.log(float(n)))

    def step(carry: tuple[State, Array], inputs: tuple[Array, Array]) -> tuple[tuple[State, Array], Array]:
        (state, log_w), (key, y) = carry, inputs
        pick, noise = random.split(key)
        w = jnp.exp(log_w)
        state, log_w = lax.cond(1 / (w @ w) < n / 2, lambda: resample(pick, state, w), lambda: (state, log_w))
        state = move(noise, state)
        log_w = log_w + log_likelihood(state, y)
        gain = logsumexp(log_w)
        return (state, log_w - gain), gain

    def run(key: Array) -> tuple[Array, Array]:
        first, rest = random.split(key)
        carry = start(first), jnp.full(n, -jnp.log(float(n)))
        (state, log_w), gains = lax.scan(step, carry, (random.split(rest, len(observations)), observations))
        return gains.sum(), jnp.exp(log_w) @ jax.tree.leaves(state)[-1]

    return run, n


def branching(n: int) -> Sampler:
    def draw(key: Array, n: int) -> tuple[Array, Array]:
        k = random.split(key, 3)
        s = 1 / random.gamma(k[0], 3.0, (n,))
        m = jnp.where(random.bernoulli(k[1], 0.5, (n,)), random.normal(k[2], (n,)), 1.0)
        return stats.norm.logpdf(0.5, m, s), m

    return importance(draw, n)


def eight_schools(n: int) -> Sampler:
    d = load("eight_schools")

    def draw(key: Array, n: int) -> tuple[Array, Array]:
        k = random.split(key, 3)
        mu, tau = 5 * random.normal(k[0], (n,)), 5 * jnp.abs(random.cauchy(k[1], (n,)))
        theta = mu + tau * random.normal(k[2], (8, n))
        return stats.norm.logpdf(d["y"][:, None], theta, d["sigma"][:, None]).sum(0), mu

    return importance(draw, n)


def dose(n: int) -> Sampler:
    d = load("dose")

    def draw(key: Array, n: int) -> tuple[Array, Array]:
        a, b = 2 * random.normal(key, (2, n))
        return jax.nn.log_sigmoid((2 * d["y"][:, None] - 1) * (a + b * d["x"][:, None])).sum(0), b

    return importance(draw, n)


def pedestrian(n: int) -> Sampler:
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


def nile(n: int) -> Sampler:
    with open(DATA / "nile.csv") as file:
        flow = jnp.array([float(row["flow"]) for row in csv.DictReader(file)])
    return bootstrap(
        lambda key: 1000 + 200 * random.normal(key, (n,)),
        lambda key, x: x + 38.33 * random.normal(key, (n,)),
        lambda x, y: stats.norm.logpdf(y, x, 122.88),
        flow,
        n,
    )


def volatility(n: int) -> Sampler:
    return bootstrap(
        lambda key: -1 + 0.8 * random.normal(key, (n,)),
        lambda key, h: -1 + 0.97 * (h + 1) + 0.2 * random.normal(key, (n,)),
        lambda h, r: -0.5 * (r * r * jnp.exp(-h) + h + jnp.log(2 * jnp.pi)),
        load("returns")["r"],
        n,
    )


def flu(n: int) -> Sampler:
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
        load("flu")["in_bed"],
        n,
    )


MODELS = {f.__name__: f for f in (branching, eight_schools, dose, pedestrian, nile, volatility, flu)}


def measure(model: Callable[[int], Sampler], particles: int) -> dict[str, float]:
    run, particles = model(particles)
    began = time.perf_counter()
    compiled = jax.jit(run).lower(random.key(0)).compile()
    compile_seconds = time.perf_counter() - began
    times = []
    for seed in range(3):
        began = time.perf_counter()
        log_evidence, mean = jax.block_until_ready(compiled(random.key(seed)))
        times.append(time.perf_counter() - began)
    return {
        "particles": particles,
        "seconds": min(times),
        "compile_seconds": compile_seconds,
        "log_evidence": float(log_evidence),
        "mean": float(mean),
    }


if __name__ == "__main__":
    print(json.dumps(measure(MODELS[sys.argv[1]], int(sys.argv[2]))))
