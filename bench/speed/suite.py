"""The speed suite: each model of this folder, its data and how it is run."""

import hashlib
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

from datasets import SIMULATORS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
DATA = ROOT / "examples"
CACHE = ROOT / "build" / "speed"


def digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def simulated(name: str) -> Path:
    path = CACHE / f"{name}-{digest([HERE / 'datasets.py'])}.json"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as file:
            json.dump(SIMULATORS[name](Random(1)), file)
        Path(file.name).replace(path)
    return path


class Workload(NamedTuple):
    method: str
    # A file among the examples, or the name of a simulator.
    data: str | None
    cpu_particles: int
    gpu_particles: int
    # How far the log evidence may be from a peer's, with at least `cpu_particles`.
    tolerance: float

    def data_file(self) -> Path | None:
        if self.data is None:
            return None
        return simulated(self.data) if self.data in SIMULATORS else DATA / self.data

    def data_options(self) -> list[str]:
        return [f"--data={self.data_file()}"] if self.data else []


SUITE = {
    "branching": Workload("importance", None, 1 << 23, 1 << 30, 0.01),
    "eight_schools": Workload("importance", "eight_schools.json", 1 << 22, 1 << 30, 0.01),
    "dose": Workload("importance", "dose.json", 1 << 21, 1 << 28, 0.03),
    "pedestrian": Workload("importance", None, 1 << 23, 1 << 30, 0.01),
    "regression": Workload("importance", "regression", 1 << 11, 1 << 17, 0.05),
    "robust": Workload("importance", "robust", 1 << 19, 1 << 26, 0.1),
    "mixture": Workload("importance", "mixture", 1 << 19, 1 << 26, 0.05),
    "rare_branch": Workload("importance", None, 1 << 22, 1 << 28, 0.01),
    "nile": Workload("filter", "nile.csv", 1 << 19, 1 << 24, 0.1),
    "volatility": Workload("filter", "returns.json", 1 << 17, 1 << 22, 0.3),
    "flu": Workload("filter", "flu.json", 1 << 16, 1 << 22, 0.3),
    "hidden_markov": Workload("filter", "hidden_markov", 1 << 17, 1 << 22, 0.3),
    "state_space": Workload("filter", "state_space", 1 << 15, 1 << 21, 0.4),
    "age_groups": Workload("filter", "age_groups", 1 << 14, 1 << 20, 0.6),
    "localisation": Workload("filter", "localisation", 1 << 16, 1 << 22, 0.5),
    "gillespie": Workload("filter", "gillespie", 1 << 13, 1 << 19, 0.4),
}
