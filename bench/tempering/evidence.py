"""Time to equal error in the evidence of a logistic regression: mote against BlackJAX's adaptive tempered SMC with HMC.

Usage: evidence.py MOTE DATA.json LOG_EVIDENCE [SEEDS]. The data has `X`, with an intercept first, and `y`.
Both work in double precision. Times are processor seconds, and an error's square falls in proportion to them.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import blackjax
import jax
import jax.numpy as jnp
from blackjax.smc import extend_params, resampling
from blackjax.smc.tuning.from_particles import particles_covariance_matrix
from jax import Array, random

WANTED_ERROR = 0.05


@dataclass
class Run:
    log_evidence: float
    compile: float
    sample: float


def run_mote(mote: str, data: str, seed: int) -> Run:
    """With no options. The command's own clock says how its processor time divides."""
    model = Path(__file__).with_name("logistic.mote")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [mote, "run", str(model), "--data", data, "--seed", str(seed), "--threads", "1", "--json"]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    share = result["seconds"]["compile"] / sum(result["seconds"].values())
    return Run(result["log_evidence"], seconds * share, seconds * (1 - share))


def run_blackjax(data: str, seeds: int, particles: int = 1000, moves: int = 3) -> list[Run]:
    """With a dense mass matrix from the particles at each stage, and trajectories of about a quarter turn."""
    values = json.loads(Path(data).read_text())
    signed = jnp.array(values["X"]) * (2 * jnp.array(values["y"]) - 1)[:, None]
    scale = jnp.full(signed.shape[1], 5.0).at[0].set(20.0)

    def sampler(positions: Array) -> blackjax.base.SamplingAlgorithm:
        tuning = {
            "step_size": 0.4,
            "num_integration_steps": 4,
            "inverse_mass_matrix": particles_covariance_matrix(positions),
        }
        return blackjax.adaptive_tempered_smc(
            lambda beta: jax.scipy.stats.norm.logpdf(beta, 0, scale).sum(),
            lambda beta: jax.nn.log_sigmoid(signed @ beta).sum(),
            blackjax.hmc.build_kernel(),
            blackjax.hmc.init,
            extend_params(tuning),
            resampling.systematic,
            target_ess=0.5,
            num_mcmc_steps=moves,
        )

    def stage(carried: tuple) -> tuple:
        key, state, log_evidence = carried
        key, own = random.split(key)
        state, info = sampler(state.particles).step(own, state)
        return key, state, log_evidence + info.log_likelihood_increment

    def evidence(key: Array) -> Array:
        key, own = random.split(key)
        positions = scale * random.normal(own, (particles, len(scale)))
        start = (key, sampler(positions).init(positions), 0.0)
        return jax.lax.while_loop(lambda carried: carried[1].tempering_param < 1, stage, start)[2]

    started = time.process_time()
    compiled = jax.jit(evidence).lower(random.key(0)).compile()
    compile_seconds = time.process_time() - started
    runs = []
    for seed in range(seeds):
        started = time.process_time()
        runs.append(Run(float(compiled(random.key(seed))), compile_seconds, time.process_time() - started))
    return runs


def describe(name: str, runs: list[Run], truth: float) -> str:
    error = statistics.fmean((run.log_evidence - truth) ** 2 for run in runs) ** 0.5
    compile_seconds = statistics.median(run.compile for run in runs)
    sample = statistics.median(run.sample for run in runs)
    # Fewer particles would not shorten a pilot, so a run that is already precise enough counts in full.
    needed = sample * max((error / WANTED_ERROR) ** 2, 1)
    return f"| {name} | {compile_seconds:.2f} | {sample:.2f} | {error:.3f} | {needed:.2f} |"


def main() -> None:
    mote, data, truth = sys.argv[1:4]
    seeds = int(sys.argv[4]) if len(sys.argv) > 4 else 20
    jax.config.update("jax_enable_x64", True)
    print(f"| | Compile, s | Sample, s | RMS error | Sampling to an error of {WANTED_ERROR}, s |\n" + "|---" * 5 + "|")
    print(describe("mote", [run_mote(mote, data, seed) for seed in range(seeds)], float(truth)), flush=True)
    print(describe("BlackJAX", run_blackjax(data, seeds), float(truth)))


if __name__ == "__main__":
    main()
