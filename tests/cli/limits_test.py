"""Input past each limit that docs/limits.md states is refused in bounded memory and time, with the limit named."""

import json
import re
import resource
import shlex
import subprocess
import unittest

from workbench import MOTE, Workbench

DOUBLING = "".join(f"def f{i}(x)\n  return f{i - 1}(f{i - 1}(x))\n" for i in range(1, 60))
TOO_LARGE = {
    "long.mote": ("x = 1\n" * 1_500_000, "8 MiB"),
    "deep.mote": ("x = " + "(" * 100_000 + "1" + ")" * 100_000, "200 deep"),
    "deep.stan": ("model " + "{" * 100_000, "200 deep"),
    "chain.mote": ("x = " + "1 + " * 100_000 + "1", "1000 terms"),
    "calls.mote": ("def f0(x)\n  return x * x\n" + DOUBLING + "z ~ Normal(0, 1)\nreturn f59(z)", "1000000 operations"),
    "array.mote": ("z: real[4000000000, 4000000000]\nz[0, 0] ~ Normal(0, 1)\nreturn z[0, 0]", "16777216 elements"),
    "values.mote": ("z: real[3000000] ~ Normal(0, 1)", "2000000 values"),
}


class Limits(Workbench):
    def confined(self, words):
        def confine():
            resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
            resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

        command = [MOTE, "run", "--seed", "1", "--threads", "1", "--device", "cpu", "--json", *shlex.split(words)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, preexec_fn=confine)

    def test_a_model_that_is_too_large_is_refused(self):
        for name, (text, limit) in TOO_LARGE.items():
            self.write(name, text)
            self.assertIn(limit, self.confined(name).stderr)
        self.assertIn("8 MiB", self.confined("/dev/zero").stderr)

    def test_as_many_particles_as_are_said_to_fit_do(self):
        for words in ["walk.mote", "walk.mote --checkpoint job.ckpt", "mean.mote --method temper", "driven.mote"]:
            with self.subTest(words):
                refused = self.confined(f"{words} --data y.json -n 1e12")
                self.assertEqual(refused.returncode, 1)
                self.assertIn("ulimit -v", refused.stderr)
                count = int(re.search(r"at most (\d+) would fit", refused.stderr)[1])
                self.assertIn("would fit", self.confined(f"{words} --data y.json -n {count * 5 // 4}").stderr)
                done = self.confined(f"{words} --data y.json -n {count}")
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(json.loads(done.stdout)["particles"], count)

    def test_too_many_draws_are_refused(self):
        self.write("wide.mote", "z: real[100] ~ Normal(0, 1)")
        self.assertRegex(self.confined("wide.mote --draws 5e6").stderr, r"5000000 draws need 8.0 GB .* would fit")


if __name__ == "__main__":
    unittest.main()
