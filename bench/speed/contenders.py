"""Runs one model in mote or in a peer. Each gives a timing, or says under `failure` why it has none."""

import csv
import importlib.util
import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from datasets import Json
from suite import CACHE, HERE, SUITE, digest

PEERS = ("C++", "JAX", "NumPyro")


class Settings(NamedTuple):
    mote: Path
    device: str
    precision: str
    threads: int
    avx2: bool
    cpu_time: bool
    time_limit: float

    def environment(self) -> dict[str, str]:
        variables = {"OMP_NUM_THREADS": str(self.threads), "JAX_PLATFORMS": self.device}
        if self.avx2:
            variables |= {"MOTE_VECTOR_BITS": "256", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}
        return os.environ | variables


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def output(command: Sequence[object], settings: Settings, data: str = "") -> Json:
    """The JSON that a command prints, with the seconds that its whole process took."""
    began, cpu_began = time.perf_counter(), children_cpu_seconds()
    try:
        done = subprocess.run(
            [str(word) for word in command],
            input=data,
            capture_output=True,
            text=True,
            env=settings.environment(),
            timeout=settings.time_limit,
        )
    except subprocess.TimeoutExpired:
        return {"failure": f"over {settings.time_limit:g} s", "timed_out": True}
    if done.returncode not in (0, 3):
        return {"failure": f"failed: {done.stderr.strip()[-300:]}"}
    spent = children_cpu_seconds() - cpu_began if settings.cpu_time else time.perf_counter() - began
    return json.loads(done.stdout) | {"process_seconds": spent}


def time_mote(name: str, particles: int, settings: Settings) -> Json:
    work = SUITE[name]
    command = [settings.mote, "run", HERE / f"{name}.mote", *work.data_options(), "--method", work.method, "--json"]
    command += ["--device", settings.device, "--precision", settings.precision, "--threads", settings.threads]

    def best(count: int) -> Json:
        runs = []
        for seed in range(3):
            run = output([*command, "-n", count, "--seed", seed], settings)
            if "failure" in run:
                return run
            timing = {"seconds": run["seconds"]["sample"], "compile_seconds": run["seconds"]["compile"]}
            answer = {"particles": run["particles"], "log_evidence": float(run["log_evidence"])}
            runs.append(timing | answer | {"process_seconds": run["process_seconds"]})
        return min(runs, key=lambda run: run["process_seconds" if settings.cpu_time else "seconds"])

    timing = best(particles)
    if settings.cpu_time and "failure" not in timing:
        # The command reports only wall time, so a run with next to no particles stands for its start-up.
        timing["seconds"] = timing["process_seconds"] - best(32).get("process_seconds", 0)
        del timing["compile_seconds"]
    return timing


def native_peer(settings: Settings) -> Path:
    processor = ["-march=x86-64-v3"] if settings.avx2 else ["-march=native", "-mprefer-vector-width=512"]
    binary = CACHE / f"peer-{digest(sorted(HERE.glob('native/*')))}{'-avx2' * settings.avx2}"

    def compile_one(source: Path) -> Path:
        target = CACHE / f"{binary.name}-{source.stem}.o"
        flags = [] if source.stem == "main" else ["-O3", "-ffast-math", *processor]
        subprocess.run(["g++", "-std=c++20", "-fopenmp", *flags, "-c", source, "-o", target], check=True)
        return target

    if not binary.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor() as pool:
            objects = list(pool.map(compile_one, HERE.glob("native/*.cpp")))
        subprocess.run(["g++", "-fopenmp", "-ffast-math", *objects, "-o", binary], check=True)
    return binary


def data_as_json(file: Path | None) -> str:
    if file is None or file.suffix == ".json":
        return file.read_text() if file else "{}"
    rows = list(csv.DictReader(file.read_text().splitlines()))
    return json.dumps({column: [float(row[column]) for row in rows] for column in rows[0]})


def time_peer(peer: str, name: str, particles: int, settings: Settings) -> Json | None:
    """None if the peer is not installed, or has no such model or device."""
    command: list[object]
    if peer == "C++":
        if settings.device != "cpu":
            return None
        command = [native_peer(settings), name, particles]
    else:
        script = HERE / f"peer_{peer.lower()}.py"
        if not importlib.util.find_spec(peer.lower()) or not re.search(f"^def {name}\\(", script.read_text(), re.M):
            return None
        command = [sys.executable, script, name, particles, settings.precision]
    timing = output(command, settings, data_as_json(SUITE[name].data_file()))
    if settings.cpu_time and "failure" not in timing:
        timing["seconds"] = timing["cpu_seconds"]
        timing.pop("compile_seconds", None)
    return timing
