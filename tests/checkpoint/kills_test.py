"""The command under real signals. $KILLS and $SEED change how many each job takes, and when.

MOTE_TEST_DEVICE=cuda runs the jobs on the GPU.
"""

import json
import os
import random
import shlex
import signal
import subprocess
import time
import unittest
import zlib

from workbench import MOTE, Workbench

KILLS = int(os.environ.get("KILLS", "20"))
DEVICE = os.environ.get("MOTE_TEST_DEVICE", "auto")
SAVING = "--checkpoint job.ckpt --resume job.ckpt --checkpoint-every 0.005"
STATUSES = {
    signal.SIGKILL: {-signal.SIGKILL},
    signal.SIGTERM: {143, -signal.SIGTERM},
    signal.SIGINT: {130, -signal.SIGINT},
}


class Kills(Workbench):
    def setUp(self):
        super().setUp()
        self.random = random.Random(int(os.environ.get("SEED", "1")))
        self.write("long.json", json.dumps({"y": [(t * 37 % 11) / 5 for t in range(30)]}))

    def start(self, words):
        command = [MOTE, "run", "--json", "--device", DEVICE, *shlex.split(words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell may have started the tests with SIGINT ignored.
        return subprocess.Popen(
            command, cwd=self.folder, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
        )

    def await_save(self, process):
        def stamp():
            path = self.folder / "job.ckpt"
            return path.stat().st_mtime_ns if path.exists() else None

        before = stamp()
        while stamp() == before and process.poll() is None:
            time.sleep(0.001)

    def take_outputs(self, printed):
        result = json.loads(printed)
        del result["seconds"]
        files = {path.name: path.read_bytes() for path in self.folder.glob("out*")}
        for name in files:
            (self.folder / name).unlink()
        return result, {
            name: bool(data) if name.endswith(".html") else zlib.crc32(data) for name, data in files.items()
        }

    def survive(self, words):
        """No run is told a seed. Each that ends is compared with an unbroken run of the seed that it drew."""
        left = KILLS
        while left > 0:
            (self.folder / "job.ckpt").unlink(missing_ok=True)
            while True:
                process = self.start(f"{words} {SAVING} --threads {self.random.randint(1, 3)}")
                kind = self.random.choice([signal.SIGKILL, *STATUSES])
                # Most kills wait for a save, so that they fall all over the run however slow the machine is.
                if self.random.random() < 0.8:
                    self.await_save(process)
                try:
                    printed, errors = process.communicate(timeout=self.random.uniform(0, 0.03) if left > 0 else 300)
                except subprocess.TimeoutExpired:
                    process.send_signal(kind)
                    printed, errors = process.communicate()
                if process.returncode in (0, 3):
                    break
                self.assertIn(process.returncode, STATUSES[kind], errors)
                left -= 1
            broken = self.take_outputs(printed)
            printed, errors = self.start(f"{words} --seed {broken[0]['seed']}").communicate()
            self.assertEqual(broken, self.take_outputs(printed))
            self.assertEqual([path.name for path in self.folder.glob(".*")], [])

    def test_importance(self):
        self.survive("mean.mote --data y.json --method importance -n 3e7 --output out.csv --predict")

    def test_filter(self):
        self.survive("walk.mote --data long.json -n 1e5 --forecast 3 --weighted out.csv --output out.json --draws 100")

    def test_temper(self):
        self.survive("mean.mote --data long.json --method temper -n 1e5 --weighted out.csv --report out.html")

    def test_smc2(self):
        self.survive("driven.mote --data long.json --method smc2 -n 1500 --output out.csv --draws 100")

    def test_pmmh(self):
        self.survive("driven.mote --data y.json --method pmmh -n 3e4 --output out.csv")

    def test_auto(self):
        self.write("sharp.mote", "data y: real[N]\nmu: real[N] ~ Normal(0, 1)\ny ~ Normal(mu, 0.1)\n")
        self.survive("sharp.mote --data y.json --output out.csv")

    def test_sigterm_saves_at_once_and_says_how_to_go_on(self):
        process = self.start("mean.mote --data y.json --method importance -n 1e11 --checkpoint job.ckpt")
        self.addCleanup(process.kill)
        self.await_save(process)
        process.terminate()
        process.terminate()
        _, errors = process.communicate(timeout=60)
        self.assertEqual(process.returncode, 143)
        self.assertIn("--resume job.ckpt", errors)
        saved = (self.folder / "job.ckpt").read_bytes()
        self.assertEqual(saved[:16], b"MOTECKPT" + (1).to_bytes(8, "little"))
        self.assertEqual(saved[-4:], zlib.crc32(saved[:-4]).to_bytes(4, "little"))

    def test_options_that_cannot_work_are_refused(self):
        self.assertIn("no checkpoint", self.refusal("walk.mote --stream --checkpoint job.ckpt"))
        self.assertIn("needs --checkpoint", self.refusal("mean.mote --data y.json --checkpoint-every 5"))
        self.assertIn("at least 0", self.refusal("mean.mote --data y.json --checkpoint c --checkpoint-every=-1"))
        self.assertIn("not a checkpoint", self.refusal("mean.mote --data y.json --checkpoint y.json"))


if __name__ == "__main__":
    unittest.main()
