"""Simulated data for the speed suite. Each function draws from its model, with a seeded generator."""

import math
from collections.abc import Callable, Sequence
from operator import mul
from random import Random
from typing import Any

Json = dict[str, Any]


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(map(mul, a, b))


def normals(random: Random, count: int, sd: float = 1) -> list[float]:
    return [round(random.gauss(0, sd), 3) for _ in range(count)]


def binomial(random: Random, n: int, p: float) -> int:
    return sum(random.random() < p for _ in range(n))


def poisson(random: Random, rate: float) -> int:
    count = 0
    while (rate := rate - random.expovariate(1)) > 0:
        count += 1
    return count


def regression(random: Random) -> Json:
    """With a proposal at the posterior's mode, since no draw from the prior would come near it."""
    rows = [normals(random, 20) for _ in range(100_000)]
    columns = list(zip(*rows, strict=True))
    beta = normals(random, 20, 0.1)

    def chances() -> list[float]:
        return [1 / (1 + math.exp(-dot(row, beta))) for row in rows]

    y = [int(random.random() < p) for p in chances()]
    curvature = sum(p * (1 - p) for p in chances())
    for _ in range(3):
        residuals = [seen - p for seen, p in zip(y, chances(), strict=True)]
        beta = [b + (dot(column, residuals) - b) / curvature for b, column in zip(beta, columns, strict=True)]
    return {"X": rows, "y": y, "centre": beta, "spread": curvature**-0.5}


def robust(random: Random) -> Json:
    x = [random.gauss(50, 10) for _ in range(300)]
    noise = [random.gauss(0, 1) / math.sqrt(random.gammavariate(2, 0.5)) for _ in x]
    return {"x": x, "y": [0.2 + 0.09 * (a - 50) + e for a, e in zip(x, noise, strict=True)]}


def mixture(random: Random) -> Json:
    return {"y": [random.gauss(random.choice((-3, 0, 3)), 1) for _ in range(100)]}


def hidden_markov(random: Random) -> Json:
    transition = [[0.85 if i == j else 0.05 for j in range(4)] for i in range(4)]
    level, noise = [-1.5, -0.5, 0.5, 1.5], [0.8, 1.0, 1.2, 0.9]
    z, y = 0, []
    for _ in range(200):
        z = random.choices(range(4), transition[z])[0]
        y.append(random.gauss(level[z], noise[z]))
    return {"transition": transition, "level": level, "noise": noise, "y": y}


def state_space(random: Random) -> Json:
    size = 20
    dynamics = [[0.7 * (i == j) + random.gauss(0, 0.03) for j in range(size)] for i in range(size)]
    covariance = [[0.25 * (i == j) + 0.04 for j in range(size)] for i in range(size)]
    sensors = [normals(random, size, 0.2) for _ in range(2)]
    x, y = normals(random, size), []
    for _ in range(50):
        shock = random.gauss(0, 0.2)
        x = [random.gauss(dot(row, x) + shock, 0.5) for row in dynamics]
        y.append([random.gauss(dot(row, x), 1) for row in sensors])
    return {"A": dynamics, "Q": covariance, "H": sensors, "y": y}


def age_groups(random: Random) -> Json:
    size = [1500, 3000, 3500, 2000]
    contact = [[0.24 if g == h else 0.12 / 2 ** abs(g - h) for h in range(4)] for g in range(4)]
    s, i, cases = [n - 5 for n in size], [5] * 4, []
    for _ in range(50):
        shares = [count / n for count, n in zip(i, size, strict=True)]
        infected = [binomial(random, n, 1 - math.exp(-dot(row, shares))) for n, row in zip(s, contact, strict=True)]
        s = [n - new for n, new in zip(s, infected, strict=True)]
        i = [n + new - binomial(random, n, 0.2) for n, new in zip(i, infected, strict=True)]
        cases.append([poisson(random, 0.1 * new + 0.5) for new in infected])
    return {"size": size, "contact": contact, "cases": cases}


def localisation(random: Random) -> Json:
    east, north = [20.0, -20.0, 20.0, -20.0], [30.0, 30.0, -10.0, -10.0]
    turn = [0.1] * 60
    x = y = heading = 0.0
    ranges, bearings = [], []
    for angle in turn:
        heading, stride = random.gauss(heading + angle, 0.05), random.gauss(1, 0.1)
        x, y = x + stride * math.cos(heading), y + stride * math.sin(heading)
        offsets = [(e - x, n - y) for e, n in zip(east, north, strict=True)]
        ranges.append([random.gauss(math.hypot(e, n), 1) for e, n in offsets])
        bearings.append([random.vonmisesvariate(math.atan2(n, e) - heading, 25) for e, n in offsets])
    return {"east": east, "north": north, "turn": turn, "ranges": ranges, "bearings": bearings}


def gillespie(random: Random) -> Json:
    prey, predators, seen = 50, 100, []
    for _ in range(20):
        clock = 0.0
        while True:
            rates = 0.5 * prey, 0.0025 * prey * predators, 0.3 * predators
            if (clock := clock + random.expovariate(sum(rates) + 1e-9)) >= 1:
                break
            more_prey, more_predators = random.choices(((1, 0), (-1, 1), (0, -1)), rates)[0]
            prey, predators = prey + more_prey, predators + more_predators
        seen.append(random.gauss(prey, 20))
    return {"seen": seen}


SIMULATORS: dict[str, Callable[[Random], Json]] = {
    f.__name__: f
    for f in (regression, robust, mixture, hidden_markov, state_space, age_groups, localisation, gillespie)
}
