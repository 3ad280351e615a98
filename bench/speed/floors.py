"""The fewest cycles in which a core could run each model with mote's algorithms, counted by hand from the formulas.

The core is a Zen 5 on doubles: each cycle it starts four operations on 512-bit vectors, of which two may be
multiplications. Checks, masks, idle lanes, loads, stores and the latency of division all count as free.
"""

from dataclasses import dataclass

LANES = 8


@dataclass(frozen=True)
class Work:
    products: float = 0
    others: float = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(self.products + other.products, self.others + other.others)

    def __rmul__(self, times: float) -> "Work":
        return Work(times * self.products, times * self.others)


FMA, ADD = Work(products=1), Work(others=1)
PHILOX = Work(20, 44)
UNIFORM = Work(0, 11)
EXP = Work(15, 4)
LOG = Work(10, 7)
COSINE = Work(12, 5)
ATAN2 = Work(14, 10)
NORMAL = UNIFORM + 0.5 * (LOG + Work(20, 4))
GAMMA = NORMAL + UNIFORM + Work(8, 3)
# Inversion takes a step for each count up to the draw, and rejection about as long as this many.
STEP = Work(3, 2)
INVERSION = UNIFORM + EXP + LOG
REJECTION_STEPS = 50
# Seeding, and adding a weight and one value to the totals. A filter pays it at every step.
PARTICLE = PHILOX + EXP + Work(4, 4)


def binomial(mean: float) -> Work:
    return INVERSION + min(mean, REJECTION_STEPS) * STEP


# Counts of iterations and means of draws are averages over the suite's data.
WORK = {
    "branching": PARTICLE + GAMMA + UNIFORM + 0.5 * NORMAL + LOG + 4 * FMA,
    "eight_schools": PARTICLE + 9 * NORMAL + UNIFORM + COSINE + 8 * (3 * FMA + ADD),
    "dose": PARTICLE + 2 * NORMAL + LOG + 50 * (EXP + 2 * FMA + 2 * ADD),
    "pedestrian": PARTICLE + UNIFORM + 13.8 * (UNIFORM + 5 * ADD) + 3 * FMA,
    "regression": 100_000 * (EXP + 22 * FMA + 2 * ADD),
    "robust": PARTICLE + 3 * NORMAL + EXP + LOG + 300 * (4 * FMA + ADD),
    "mixture": PARTICLE + 3 * (GAMMA + 2 * NORMAL + EXP) + LOG + 100 * (2 * EXP + 9 * FMA + 8 * ADD),
    "rare_branch": PARTICLE + NORMAL + EXP + UNIFORM + 0.01 * 200 * (NORMAL + EXP + 3 * FMA),
    "nile": 100 * (PARTICLE + NORMAL + 3 * FMA),
    "volatility": 500 * (PARTICLE + NORMAL + EXP + 5 * FMA),
    "flu": 14 * (PARTICLE + 4 * (EXP + 2 * binomial(13)) + LOG),
    "hidden_markov": 200 * (PARTICLE + UNIFORM + 6 * ADD + 2 * FMA),
    "state_space": 50 * (PARTICLE + 20 * NORMAL + (400 + 210 + 40) * FMA),
    "age_groups": 50 * (PARTICLE + 4 * (EXP + 7 * FMA + 2 * binomial(27) + LOG)),
    "localisation": 60 * (PARTICLE + 2 * (NORMAL + COSINE) + 4 * (ATAN2 + COSINE + 6 * FMA + 5 * ADD)),
    "gillespie": 20 * PARTICLE + 3300 * (2 * UNIFORM + LOG + 5 * FMA + 8 * ADD),
}


def floor_cycles(name: str) -> float:
    """For one particle."""
    work = WORK[name]
    return max(work.products / 2, (work.products + work.others) / 4) / LANES
