#!/usr/bin/env python3
"""Compares mote's smc2 and pmmh with those of the `particles` package, on the Nile with unknown noise.

  bench/parameters.py build/mote [SEEDS]

Each contender runs on one thread for each seed. Its cost is the mean CPU time times the mean squared error of the two
posterior means, in units of their sds: the time that it would take to reach an error of one sd. Compilation is left
out. The peer has filters of 100 particles and the defaults of its SMC2. Its PMMH is given the exact mean to start
from, and steps scaled to the exact sds.
"""

import csv
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import particles
from particles import distributions, mcmc, smc_samplers, state_space_models

DATA = Path(__file__).resolve().parents[1] / "examples" / "nile.csv"
MODEL = """data flow: real[T]
drift ~ Uniform(0, 150)
noise ~ Uniform(0, 300)
x ~ Normal(1000, 200)
for t in range(T) do
  x ~ Normal(x, drift)
  flow[t] ~ Normal(x, noise)
return drift, noise
"""
# The mean and sd of each parameter, by quadrature over a Kalman filter.
EXACT = {"drift": (44.3566, 16.4046), "noise": (122.2163, 12.8387)}
FLOWS = [float(row["flow"]) for row in csv.DictReader(DATA.read_text().splitlines())]
PRIOR = distributions.StructDist({"drift": distributions.Uniform(0, 150), "noise": distributions.Uniform(0, 300)})

# The posterior means, and the seconds that they took.
Run = tuple[dict[str, float], float]


class Nile(state_space_models.StateSpaceModel):
    def PX0(self) -> Any:
        return distributions.Normal(1000, np.hypot(200, self.drift))

    def PX(self, t: int, xp: Any) -> Any:
        return distributions.Normal(xp, self.drift)

    def PY(self, t: int, xp: Any, x: Any) -> Any:
        return distributions.Normal(x, self.noise)


def peer_smc2(size: int) -> dict[str, float]:
    sampler = particles.SMC(fk=smc_samplers.SMC2(ssm_cls=Nile, prior=PRIOR, data=FLOWS, init_Nx=100), N=size)
    sampler.run()
    return {name: float(np.average(sampler.X.theta[name], weights=sampler.W)) for name in EXACT}


def peer_pmmh(size: int) -> dict[str, float]:
    start = PRIOR.rvs(size=1)
    for name, (mean, _) in EXACT.items():
        start[name] = mean
    steps = np.diag([2.38**2 / len(EXACT) * sd**2 for _, sd in EXACT.values()])
    sampler = mcmc.PMMH(
        ssm_cls=Nile, prior=PRIOR, data=FLOWS, Nx=100, niter=size, theta0=start, rw_cov=steps, adaptive=False
    )
    sampler.run()
    return {name: float(sampler.chain.theta[name].mean()) for name in EXACT}


def time_peer(method: Callable[[int], dict[str, float]], size: int, seed: int) -> Run:
    np.random.seed(seed)
    start = time.process_time()
    return method(size), time.process_time() - start


def time_mote(mote: str, method: str, size: int, seed: int) -> Run:
    with tempfile.NamedTemporaryFile("w", suffix=".mote") as model:
        model.write(MODEL)
        model.flush()
        options = ["--data", str(DATA), "--method", method, "-n", str(size), "--seed", str(seed), "--threads", "1"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        result = json.loads(
            subprocess.run([mote, "run", model.name, *options, "--json"], stdout=subprocess.PIPE).stdout
        )
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before - result["seconds"]["compile"]
    return {name: result["variables"][name]["mean"] for name in EXACT}, seconds


def cost(label: str, runs: list[Run]) -> float:
    squares = statistics.mean(
        ((means[name] - mean) / sd) ** 2 for means, _ in runs for name, (mean, sd) in EXACT.items()
    )
    seconds = statistics.mean(seconds for _, seconds in runs)
    print(f"{label:16} {seconds:7.2f} s, error {squares**0.5:.3f} sd", flush=True)
    return seconds * squares


def main(mote: str, seeds: str = "10") -> None:
    peer_pmmh(3)
    for method, peer, peer_size, own_size in (("smc2", peer_smc2, 50, 1000), ("pmmh", peer_pmmh, 1000, 10_000)):
        own = cost(f"mote {method}", [time_mote(mote, method, own_size, seed) for seed in range(int(seeds))])
        theirs = cost(f"particles {method}", [time_peer(peer, peer_size, seed) for seed in range(int(seeds))])
        print(f"{method}: {theirs / own:.0f} times as fast to equal error")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3 or sys.argv[1] == "--help":
        sys.exit(__doc__)
    main(*sys.argv[1:])
