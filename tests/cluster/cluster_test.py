"""`mote run --mpi` under Open MPI's mpirun."""

import json
import os
import re
import shlex
import subprocess
import time
import unittest
from pathlib import Path

from workbench import MOTE, Workbench, Y, mean_posterior

LAUNCH = Path(__file__).resolve().parent / "launch"
# The addresses outgrow their table several times, and at particles of different ranks.
GROWING = """n = 0
while sample("go[{n}]", Bernoulli(0.8)) == 1 do n += 1
observe("y", Normal(n, 3), 4)
"""
HEAVY = 'x ~ Normal(0, 1)\nobserve("y", Normal(x, 0.1), 6)\n'
BLANK_CHECKPOINT_BYTES = 2000
RARE_FAULT = "x ~ Normal(0, 1)\ny ~ Normal(0, 5.2 - x)\n"


class Cluster(Workbench):
    def launch(self, *groups, status=0):
        """Each group is a number of ranks and their arguments."""
        words = [word for ranks, text in groups for word in (":", "-n", str(ranks), MOTE, "run", *shlex.split(text))]
        done = subprocess.run([LAUNCH, *words[1:]], cwd=self.folder, capture_output=True, text=True, timeout=120)
        # When ranks fail, mpirun's event library sometimes has a word of its own.
        done.stderr = re.sub(r"(?m)^\[warn\].*\n", "", done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_a_stopped_job_resumes_with_its_seed(self):
        self.write("growing.mote", GROWING)
        for words in ["growing.mote -n 2e7", "walk.mote --data y.json -n 3e6"]:
            with self.subTest(words):
                line = f"{words} --mpi --json --checkpoint job.ckpt --resume job.ckpt --checkpoint-every 0"
                command = [LAUNCH, "-n", "3", MOTE, "run", *shlex.split(line)]
                saved = self.folder / "job.ckpt"
                with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
                    while job.poll() is None and not (saved.exists() and saved.stat().st_size > 10_000):
                        time.sleep(0.002)
                    job.terminate()
                    job.communicate()
                self.assertIn("made with mpirun -n 3", self.launch((2, line), status=1).stderr)
                resumed = json.loads(self.launch((3, line)).stdout)
                whole = json.loads(self.launch((3, f"{words} --mpi --json --seed {resumed['seed']}")).stdout)
                self.assertEqual(resumed | {"seconds": 0}, whole | {"seconds": 0})
                for path in self.folder.glob("job.ckpt*"):
                    path.unlink()

    def test_importance_sampling_matches_one_process(self):
        self.write("growing.mote", GROWING)
        self.write("heavy.mote", HEAVY)
        for ranks, words, status in [
            (4, "mean.mote --data y.json --predict --weighted w.csv", 0),
            (3, "mean.mote --data y.json -n 3000001 --threads 2", 0),
            (4, "mean.mote --data y.json -n 3 --method importance", 3),
            (4, "growing.mote -n 1e5", 0),
            (5, "heavy.mote --method importance -n 1e5", 3),
        ]:
            with self.subTest(words):
                runs = []
                for shared in (False, True):
                    line = f"{words} --output d.csv"
                    done = (
                        self.launch((ranks, f"{line} --mpi --seed 1 --json"), status=status)
                        if shared
                        else self.mote(line, status)
                    )
                    files = {path.name: path.read_bytes() for path in self.folder.glob("*.csv")}
                    for name in files:
                        (self.folder / name).unlink()
                    runs.append((json.loads(done.stdout) | {"seconds": None}, done.stderr, files))
                self.assertTrue(runs[0] == runs[1])

    def test_islands_write_draws_and_repeat_from_the_printed_seed(self):
        words = "mean.mote --data y.json --method temper --mpi --json --predict --draws 3000"
        first = json.loads(self.launch((4, f"{words} --output d.csv --report r.html")).stdout)
        again = json.loads(self.launch((4, f"{words} --seed {first['seed']}")).stdout)
        self.assertEqual(first["variables"], again["variables"])
        draws = [float(row["mu"]) for row in self.rows("d.csv")]
        mean, variance = mean_posterior(Y)
        self.assertEqual(len(draws), 3000)
        self.assertAlmostEqual(sum(draws) / 3000, mean, delta=7 * (variance / 3000) ** 0.5)
        self.assertIn("4 islands", (self.folder / "r.html").read_text())

    def test_a_rare_fault_ends_all_ranks_as_it_ends_one_process(self):
        self.write("fault.mote", RARE_FAULT)
        words = "fault.mote --method importance -n 1e12"
        self.assertEqual(self.launch((4, f"{words} --mpi --seed 1"), status=1).stderr, self.refusal(words))

    def test_an_error_on_one_rank_is_told_once(self):
        words = "walk.mote --mpi -n 1e6 --data"
        done = self.launch((3, f"{words} y.json"), (1, f"{words} lost.json"), status=1)
        self.assertEqual((done.stdout, done.stderr.count("lost.json")), ("", 1))
        self.assertIn("on rank 3 of 4", done.stderr)

    def test_stan_rejects_invalid_points_on_every_rank(self):
        self.write("reject.stan", "parameters { real s; }\nmodel { s ~ normal(1, 1); 0.5 ~ normal(0, s); }\n")
        done = self.launch((3, "reject.stan --mpi --seed 1 --json"))
        self.assertEqual(json.loads(done.stdout)["variables"], self.result("reject.stan")["variables"])

    def test_killed_ranks_resume_to_the_result_of_an_unbroken_run(self):
        for name, job in [
            ("importance", "mean.mote --method importance -n 4e7"),
            ("filter", "walk.mote -n 2e5"),
            ("temper", "mean.mote --method temper -n 1e5"),
        ]:
            with self.subTest(name):
                words = f"{job} --data y.json --mpi --seed 1 --json"
                saving = f"{words} --checkpoint {name} --resume {name} --checkpoint-every 0"
                self.stop_once_saved(saving, self.folder / name)
                resumed = self.launch((3, saving))
                self.assertEqual(resumed.stderr.count("resuming from"), 1)
                whole = json.loads(self.launch((3, words)).stdout)
                self.assertEqual(json.loads(resumed.stdout)["variables"], whole["variables"])
        self.assertIn("`temper`: it was made with mpirun -n 3", self.launch((2, saving), status=1).stderr)

    def stop_once_saved(self, words, path):
        command = [LAUNCH, "-n", "3", MOTE, "run", *shlex.split(words)]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            while job.poll() is None and not (path.exists() and path.stat().st_size > BLANK_CHECKPOINT_BYTES):
                time.sleep(0.005)
            job.terminate()

    def test_what_cannot_be_shared_is_refused(self):
        for words, reason in [
            ("--weighted w.csv", "only importance sampling can write --weighted"),
            ("--output nowhere/d.csv", "nowhere/d.csv"),
            ("--stream", "cannot take --mpi"),
            ("-n 2", "3 ranks cannot share 2 particles"),
        ]:
            with self.subTest(words):
                done = self.launch((3, f"walk.mote --data y.json --mpi {words}"), status=1)
                self.assertEqual(done.stderr.count(reason), 1, done.stderr)

    def test_a_failed_job_leaves_nothing_in_the_way_of_the_mended_one(self):
        words = "walk.mote --data y.json -n 3000 --mpi --checkpoint job --resume job"
        self.launch((3, f"{words} --weighted w.csv"), status=1)
        self.assertEqual(list(self.folder.glob("job*")), [])
        self.launch((3, words))
        (self.folder / "job").unlink()
        refusal = self.launch((3, words), status=1).stderr
        self.assertIn("`job`, which rank 0 saved with it, is missing", refusal)
        self.assertIn("delete `job` and `job.rank*`", refusal)

    def test_a_rank_without_its_file_starts_over(self):
        words = "walk.mote --data y.json --mpi --json --checkpoint job --resume job"
        whole = json.loads(self.launch((3, f"{words} -n 3000 --method filter")).stdout)
        (self.folder / "job.rank1").unlink()
        self.assertEqual(json.loads(self.launch((3, words)).stdout) | {"seconds": 0}, whole | {"seconds": 0})

    def test_an_option_that_differs_is_named(self):
        words = "walk.mote --data y.json --mpi"
        done = self.launch((2, words), (1, f"{words} --forecast 2"), status=1)
        self.assertIn("rank 2 was given --forecast 2, and rank 0 no --forecast", done.stderr)

    def test_errors_of_an_island_say_so(self):
        self.write("never.mote", "x ~ Normal(0, 1)\ncondition(x > 50)\n")
        for words in ["walk.mote --data y.json -n 3e12", "never.mote --method temper -n 300"]:
            with self.subTest(words):
                self.assertIn("only of one rank's island", self.launch((3, f"{words} --mpi"), status=1).stderr)

    def test_copies_without_the_option_are_pointed_out(self):
        self.assertEqual(self.launch((2, "mean.mote --data y.json")).stderr.count("add --mpi"), 1)

    def test_a_plain_run_loads_no_mpi(self):
        command = [MOTE, "run", "mean.mote", "--data", "y.json"]
        environment = os.environ | {"LD_DEBUG": "libs"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=True)
        self.assertIn("libfmt", done.stderr)
        self.assertNotIn("libmpi", done.stderr)


if __name__ == "__main__":
    unittest.main()
