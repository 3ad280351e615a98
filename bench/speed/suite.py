"""The speed suite: each model of this folder, and how it is run."""

from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
DATA = HERE.parent.parent / "examples"


class Workload(NamedTuple):
    method: str
    data: str | None
    cpu_particles: int
    gpu_particles: int
    # How far the log evidence may be from a peer's.
    tolerance: float

    def data_options(self) -> list[str]:
        return ["--data", str(DATA / self.data)] if self.data else []


SUITE = {
    "branching": Workload("importance", None, 1 << 23, 1 << 30, 0.01),
    "eight_schools": Workload("importance", "eight_schools.json", 1 << 22, 1 << 30, 0.01),
    "dose": Workload("importance", "dose.json", 1 << 21, 1 << 28, 0.03),
    "pedestrian": Workload("importance", None, 1 << 23, 1 << 30, 0.01),
    "nile": Workload("filter", "nile.csv", 1 << 19, 1 << 24, 0.1),
    "volatility": Workload("filter", "returns.json", 1 << 17, 1 << 22, 0.3),
    "flu": Workload("filter", "flu.json", 1 << 16, 1 << 22, 0.3),
}
