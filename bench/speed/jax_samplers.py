"""Importance sampling and a bootstrap filter in JAX, and the command line of the peers that use them."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.scipy.special import logsumexp

jax.config.update("jax_enable_x64", "f32" not in sys.argv)

Data = dict[str, Array]
# An array or a tuple of them, with one element for each particle.
State = Any
# A function from a key to the log evidence and a posterior mean, and the particles that it uses.
Sampler = tuple[Callable[[Array], tuple[Array, Array]], int]

CHUNK = 1 << (16 if jax.default_backend() == "cpu" else 24)
# The most particles times rows of data in a chunk.
ELEMENTS = 1 << (23 if jax.default_backend() == "cpu" else 30)


def importance(draw: Callable[[Array, int], tuple[Array, Array]], n: int, rows: int = 1) -> Sampler:
    """draw(key, n) gives log weights and one value per particle; chunks keep them in cache."""
    chunk = min(n, CHUNK, 1 << (ELEMENTS // rows).bit_length() - 1)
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
    observations: Any,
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
        steps = len(jax.tree.leaves(observations)[0])
        carry = start(first), jnp.full(n, -jnp.log(float(n)))
        (state, log_w), gains = lax.scan(step, carry, (random.split(rest, steps), observations))
        return gains.sum(), jnp.exp(log_w) @ jax.tree.leaves(state)[-1].reshape(n, -1)[:, 0]

    return run, n


def serve(*models: Callable[[int, Data], Sampler]) -> None:
    """Times the model that the command line names: the best of three runs, or of fewer if they take seconds."""
    model = {f.__name__: f for f in models}[sys.argv[1]]
    data = {name: jnp.array(value, float) for name, value in json.load(sys.stdin).items()}
    run, particles = model(int(sys.argv[2]), data)
    began = time.perf_counter()
    compiled = jax.jit(run).lower(random.key(0)).compile()
    compile_seconds = time.perf_counter() - began
    times: list[float] = []
    cpu_times = []
    while len(times) < 3 and sum(times) < 1.5:
        began, cpu_began = time.perf_counter(), time.process_time()
        log_evidence, mean = jax.block_until_ready(compiled(random.key(len(times))))
        times.append(time.perf_counter() - began)
        cpu_times.append(time.process_time() - cpu_began)
    timing = {"seconds": min(times), "cpu_seconds": min(cpu_times), "compile_seconds": compile_seconds}
    print(json.dumps({"particles": particles, **timing, "log_evidence": float(log_evidence), "mean": float(mean)}))
