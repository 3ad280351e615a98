"""Runs the examples in the language manual with the mote that $MOTE names, and checks the means that they state."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "language.md"


class Manual(unittest.TestCase):
    def test_examples_give_their_stated_means(self):
        examples = re.findall(r"^```mote\n(.*?)^```", MANUAL.read_text(), re.MULTILINE | re.DOTALL)
        self.assertGreater(len(examples), 5)
        for text in examples:
            with self.subTest(text), tempfile.NamedTemporaryFile("w", suffix=".mote") as model:
                model.write(text)
                model.flush()
                command = [os.environ["MOTE"], "run", model.name, "--seed", "1", "--json"]
                done = subprocess.run(command, capture_output=True, text=True, timeout=120)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                variables = json.loads(done.stdout)["variables"]
                claims = re.findall(r"mean of (\S+): (-?[\d.]+)", text)
                self.assertTrue(claims)
                for name, mean in claims:
                    tolerance = 5 * variables[name]["mcse"] + 1e-4
                    self.assertAlmostEqual(variables[name]["mean"], float(mean), delta=tolerance, msg=name)


if __name__ == "__main__":
    unittest.main()
