"""A scratch folder in which to run the mote executable that $MOTE names, and models with known answers."""

import csv
import json
import math
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

MOTE = Path(os.environ["MOTE"]).resolve()
Y = [0.3, 1.4, -0.2, 0.9, 1.1]
FILES = {
    "mean.mote": "data y: real[N]\nmu ~ Normal(0, 1)\ny ~ Normal(mu, 1)\n",
    "walk.mote": """data y: real[T]
x = 0.0
for t in range(T) do
    x ~ Normal(x, 1)
    record x
    y[t] ~ Normal(x, 1)
return last = x
""",
    "driven.mote": """data y: real[T]
s ~ Uniform(0.5, 2)
x = 0.0
for t in range(T) do
    x ~ Normal(x, s)
    record x
    y[t] ~ Normal(x, 1)
""",
    "mean.stan": """data { int N; vector[N] y; }
parameters { real mu; }
model { y ~ normal(mu, 1); mu ~ normal(0, 2); mu ~ normal(0, 2); }
""",
    "y.json": json.dumps({"y": Y}),
}


def mean_posterior(values):
    """The mean and the variance of `mu` in mean.mote."""
    return sum(values) / (len(values) + 1), 1 / (len(values) + 1)


def log_normal(x, mean, variance):
    return -((x - mean) ** 2 / variance + math.log(2 * math.pi * variance)) / 2


class Workbench(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def mote(self, words, status):
        command = [MOTE, "run", "--seed", "1", "--json", *shlex.split(words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def result(self, words, status=0):
        return json.loads(self.mote(words, status).stdout)

    def refusal(self, words):
        return self.mote(words, 1).stderr

    def rows(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))
