"""Runs the mote executable that $MOTE names, as a user would."""

import json
import math
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

MOTE = Path(os.environ["MOTE"]).resolve()
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FILES = {
    "m.mote": "data level: real = 0\nb ~ Bernoulli(0.25)\nz: real[2] ~ Normal(level, 1)\n",
    "two.mote": "data a: real\ndata b: real\nreturn a + b\n",
    "needle.mote": 'x ~ Normal(0, 1)\nobserve("y", Normal(x, 1e-8), 0.3)\n',
    "broken.mote": "x ~ Normal(0, 1\n",
    "a.json": '{"a": 1}',
    "b.json": '{"b": 2}',
    "trace.json": '{"b": false, "z": [0, 5]}',
}


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        for name, text in FILES.items():
            Path(self.folder, name).write_text(text)

    def mote(self, words, status=0, stdout=subprocess.PIPE):
        command = [MOTE, *shlex.split(words)]
        done = subprocess.run(command, cwd=self.folder, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def result(self, words):
        return json.loads(self.mote(words + " --json").stdout)

    def test_help_and_version(self):
        self.assertRegex(self.mote("--version").stdout, r"^mote \d+\.\d+\.\d+\n$")
        self.assertIn("density", self.mote("--help").stdout)
        self.assertIn("Examples:\n  mote run", self.mote("run --help").stdout)

    def test_faults_have_status_one_and_print_no_result(self):
        for words, says in {
            "": "Usage",
            "rnu m.mote": "did you mean `run`",
            "m.mote": "mote run m.mote",
            "run": "needs its MODEL",
            "run m.mote --partciles 5": "did you mean `--particles`",
            "run m.mote a.json": "--data",
            "run m.mote -n": "--particles needs a value",
            "run m.mote -n 0": "at least 1",
            "run m.mote -n 2.5": "whole number",
            "run m.mote -n 1e30": "at most",
            "run m.mote --seed -1": "at least 0",
            "run m.mote --device gpu": "auto, cpu or cuda",
            "run m.mote --set level": "name=value",
            "run m.mote --given b=nan": "needs a number",
            "run m.mote --given b=0 --given b=1": "two values",
            "run absent.mote": "absent.mote",
            "run m.mote --data absent.csv": "absent.csv",
            "run broken.mote": "broken.mote:1:11: error:",
        }.items():
            with self.subTest(words):
                done = self.mote(words, status=1)
                self.assertIn(says, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_counts_and_repeated_options(self):
        result = self.result("run m.mote -n 5 -n 1.5e4 --seed 1 --seed=18446744073709551615")
        self.assertEqual((result["particles"], result["seed"]), (15000, 2**64 - 1))

    def test_data_comes_from_every_file_and_set_overrides_it(self):
        for more, total in (("", 3), ("--set b=-4", -3)):
            result = self.result(f"run --data a.json two.mote --data b.json -n 10 {more}")
            self.assertEqual(result["variables"]["value"]["mean"], total)

    def test_given_overrides_the_trace(self):
        result = self.result("density m.mote --trace trace.json --given b=true --given 'z[1]=-1'")
        self.assertAlmostEqual(result["log_density"], math.log(0.25) - math.log(2 * math.pi) - 0.5)

    def test_an_unreliable_result_is_printed_with_its_warning(self):
        done = self.mote("run needle.mote --method importance -n 1e4 --seed 1 --json", status=3)
        self.assertFalse(json.loads(done.stdout)["reliable"])
        self.assertIn("warning", done.stderr)

    def test_a_failed_write_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assertIn("cannot write", self.mote("run m.mote -n 1e4", status=1, stdout=full).stderr)

    def test_every_stage_is_emitted(self):
        for stage, says in (("cfg", "define"), ("ir", "mote."), ("ptx", ".entry"), ("asm", "ret")):
            self.assertIn(says, self.mote(f"emit m.mote --stage {stage}").stdout)

    def test_every_example_gives_a_reliable_result(self):
        for model in EXAMPLES.glob("*.mote"):
            with self.subTest(model.name):
                named = re.findall(r"\w+\.(?:json|csv)", model.read_text()) or [
                    f"{model.stem}.json",
                    f"{model.stem}.csv",
                ]
                data = [f"--data '{file}'" for file in EXAMPLES.iterdir() if file.name in named]
                self.assertTrue(self.result(f"run '{model}' {' '.join(data)} --seed 1")["reliable"])


if __name__ == "__main__":
    unittest.main()
