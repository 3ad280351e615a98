"""The speed suite's models without loops, as a NumPyro user would write them.

Usage: peer_numpyro.py MODEL PARTICLES [f64|f32] < DATA.json. NumPyro has no importance sampler or particle filter, so
its effect handlers weigh one particle, and `vmap` and `jit` do the rest.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array, random
from numpyro import factor, handlers, sample

from jax_samplers import Data, Sampler, importance, serve


def likelihood_weighting(model: Callable[[], Array], n: int, rows: int = 1) -> Sampler:
    def particle(key: Array) -> tuple[Array, Array]:
        with handlers.trace() as trace, handlers.seed(rng_seed=key):
            value = model()
        observed = [site for site in trace.values() if site["type"] == "sample" and site["is_observed"]]
        return sum(site["fn"].log_prob(site["value"]).sum() for site in observed), value

    return importance(lambda key, count: jax.vmap(particle)(random.split(key, count)), n, rows)


def branching(n: int, d: Data) -> Sampler:
    def model() -> Array:
        b, s = sample("b", dist.Bernoulli(0.5)), sample("s", dist.InverseGamma(3.0, 1.0))
        m = jnp.where(b == 1, sample("m", dist.Normal()), 1.0)
        sample("x", dist.Normal(m, s), obs=0.5)
        return m

    return likelihood_weighting(model, n)


def eight_schools(n: int, d: Data) -> Sampler:
    def model() -> Array:
        mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
        z = sample("z", dist.Normal().expand(d["y"].shape))
        sample("y", dist.Normal(mu + tau * z, d["sigma"]), obs=d["y"])
        return mu

    return likelihood_weighting(model, n)


def dose(n: int, d: Data) -> Sampler:
    def model() -> Array:
        a, b = sample("a", dist.Normal(0, 2)), sample("b", dist.Normal(0, 2))
        sample("y", dist.Bernoulli(logits=a + b * d["x"]), obs=d["y"])
        return b

    return likelihood_weighting(model, n)


def regression(n: int, d: Data) -> Sampler:
    def model() -> Array:
        proposal = dist.Normal(d["centre"], d["spread"])
        beta = sample("beta", proposal)
        factor("prior", dist.Normal().log_prob(beta) - proposal.log_prob(beta))
        sample("y", dist.Bernoulli(logits=d["X"] @ beta), obs=d["y"])
        return beta[0]

    return likelihood_weighting(model, n, len(d["y"]))


def robust(n: int, d: Data) -> Sampler:
    x = (d["x"] - d["x"].mean()) / d["x"].std()

    def model() -> Array:
        a, b = sample("a", dist.Normal(0, 0.5)), sample("b", dist.Normal(1, 0.5))
        sample("y", dist.StudentT(4.0, a + b * x, sample("s", dist.LogNormal(0, 0.3))), obs=d["y"])
        return b

    return likelihood_weighting(model, n, len(x))


def mixture(n: int, d: Data) -> Sampler:
    def model() -> Array:
        shares = sample("shares", dist.Dirichlet(jnp.full(3, 10.0)))
        means = sample("means", dist.Normal(jnp.array([-3.0, 0, 3]), 0.3))
        sds = sample("sds", dist.LogNormal(0, 0.1).expand([3]))
        sample("y", dist.MixtureSameFamily(dist.Categorical(shares), dist.Normal(means, sds)), obs=d["y"])
        return means[0]

    return likelihood_weighting(model, n, 3 * len(d["y"]))


if __name__ == "__main__":
    serve(branching, eight_schools, dose, regression, robust, mixture)
