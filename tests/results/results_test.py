"""The files that a run leaves: weighted particles, predictions and the report."""

import json
import math
import re
import resource
import shutil
import statistics
import subprocess
import time
import unittest
from html.parser import HTMLParser

from workbench import FILES, MOTE, Workbench, Y, log_normal, mean_posterior

BROWSER = shutil.which("chromium-headless-shell")
MARKUP = "</text><script>document.title='run'</script><i onclick=\"f()\">&amp;"


class Weighted(Workbench):
    def test_the_particles_give_the_printed_evidence_and_mean(self):
        for model, method, name in (("mean", "importance", "mu"), ("mean", "temper", "mu"), ("walk", "filter", "last")):
            with self.subTest(method):
                result = self.result(f"{model}.mote --data y.json --method {method} -n 3001 --weighted all.csv")
                rows = self.rows("all.csv")
                self.assertEqual(len(rows), 3001)
                weights = [math.exp(float(row["log_weight__"])) for row in rows]
                self.assertAlmostEqual(math.log(statistics.fmean(weights)), result["log_evidence"], delta=1e-9)
                mean = statistics.fmean([float(row[name]) for row in rows], weights)
                self.assertAlmostEqual(mean, result["variables"][name]["mean"], delta=1e-9)

    def test_only_the_last_pass_of_a_growing_run_is_kept(self):
        result = self.result("walk.mote --set 'y=[0, 4.5, 0]' --weighted all.csv")
        self.assertGreater(result["particles"], 10_000)
        self.assertEqual(len(self.rows("all.csv")), result["particles"])

    def test_a_dead_particle_has_no_values_across_batches(self):
        self.write("half.mote", "x: real[300] ~ Normal(0, 1)\ncondition(x[0] > 0)\n")
        self.result("half.mote --method importance -n 2000 --weighted all.csv")
        rows = self.rows("all.csv")
        alive = [row["x[0]"] for row in rows if row["log_weight__"] == "0"]
        self.assertEqual(len(set(alive)), len(alive))
        self.assertTrue(all(float(value) > 0 for value in alive))
        self.assertEqual([(row["x[0]"], row["log_weight__"]) for row in rows].count(("", "-inf")), 2000 - len(alive))

    def test_methods_without_weighted_particles_refuse(self):
        self.assertIn("--output", self.refusal("driven.mote --data y.json --method pmmh -n 1e9 --weighted all.csv"))


class Paths(Workbench):
    def test_a_bad_path_fails_before_a_run_that_would_take_days(self):
        for options, cause in {
            "--weighted none/all.csv": "No such file",
            "--report none/page.html": "No such file",
            "--output none/draws.csv": "No such file",
            "--weighted all.nc": "must end in .csv",
            "--report page.pdf": "must end in .html",
            "--weighted a.csv --output ./a.csv": "also to hold the draws",
            "--output y.json": "holds the data",
        }.items():
            self.assertIn(cause, self.refusal(f"mean.mote --data y.json --method importance -n 1e14 {options}"))

    def test_a_failed_run_leaves_earlier_files_and_no_others(self):
        self.write("all.csv", "earlier")
        self.write("never.mote", "x ~ Normal(0, 1)\ncondition(x > 50)\n")
        self.refusal("never.mote --method importance -n 100 --weighted all.csv --report page.html")
        self.assertEqual((self.folder / "all.csv").read_text(), "earlier")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {*FILES, "all.csv", "never.mote"})

    def test_the_model_is_not_written_over(self):
        self.write("mean.html", FILES["mean.mote"])
        self.assertIn("holds the model", self.refusal("mean.html --data y.json --report ./mean.html"))

    def test_links_to_files_that_are_not_there_yet_are_followed(self):
        (self.folder / "store").mkdir()
        links = {"d.csv": "store/next.csv", "store/next.csv": "real.csv", "job": "store/job", "loop.csv": "loop.csv"}
        for link, target in links.items():
            (self.folder / link).symlink_to(target)
        self.assertIn("also to hold", self.refusal("mean.mote --data y.json --output d.csv --weighted store/real.csv"))
        self.assertIn("symbolic links", self.refusal("mean.mote --data y.json --output loop.csv"))
        self.result("mean.mote --data y.json --output d.csv --checkpoint job")
        self.assertTrue(all((self.folder / link).is_symlink() for link in links))
        self.assertEqual(len(self.rows("store/real.csv")), 4000)
        self.assertTrue((self.folder / "store/job").is_file())

    def test_a_netcdf_file_needs_room_for_its_contents_and_no_more(self):
        def limited(size):
            return subprocess.run(
                [MOTE, "run", "mean.mote", "--data", "y.json", "--draws", "10", "--output", "d.nc"],
                cwd=self.folder,
                capture_output=True,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
            )

        done = limited(2000)
        self.assertEqual((done.returncode, done.stderr), (1, "error: cannot write `d.nc`: File too large\n"))
        self.assertEqual({path.name for path in self.folder.iterdir()}, {*FILES})
        self.assertEqual(limited(30_000).returncode, 0)

    def test_sigterm_leaves_no_draft(self):
        words = "run mean.mote --data y.json --method importance -n 2e7 --weighted all.csv"
        with subprocess.Popen([MOTE, *words.split()], cwd=self.folder, stderr=subprocess.DEVNULL) as job:
            while job.poll() is None and not self.has_draft():
                time.sleep(0.005)
            job.terminate()
        self.assertEqual(job.returncode, 143)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {*FILES})

    def has_draft(self):
        try:
            return any(path.stat().st_size > 0 for path in self.folder.glob(".mote-*.partial"))
        except FileNotFoundError:
            return False


class Predictions(Workbench):
    def test_each_method_replicates_around_the_state_of_the_same_draw(self):
        runs = {
            "importance": ("mean", "mu", 100_000),
            "temper": ("mean", "mu", 8000),
            "filter": ("walk", "x[{}]", 50_000),
            "smc2": ("driven", "x[{}]", 4000),
            "pmmh": ("driven", "x[{}]", 8000),
        }
        for method, (model, state, count) in runs.items():
            with self.subTest(method):
                self.result(
                    f"{model}.mote --data y.json --method {method} -n {count} --predict --output d.csv --draws 2000"
                )
                rows = self.rows("d.csv")
                noise = []
                for i, y in enumerate(Y):
                    centres = [float(row[state.format(i)]) for row in rows]
                    for row, centre in zip(rows, centres, strict=True):
                        self.assertAlmostEqual(
                            float(row[f"log_likelihood:y[{i}]"]), log_normal(y, centre, 1), delta=1e-9
                        )
                    noise.append([float(row[f"predicted:y[{i}]"]) - x for row, x in zip(rows, centres, strict=True)])
                    # Five errors, if the 2000 draws are worth 1000.
                    self.assertAlmostEqual(statistics.fmean(noise[i]), 0, delta=0.16)
                    self.assertAlmostEqual(statistics.stdev(noise[i]), 1, delta=0.12)
                    self.assertAlmostEqual(statistics.correlation(noise[i], centres), 0, delta=0.16)
                self.assertAlmostEqual(statistics.correlation(noise[0], noise[1]), 0, delta=0.16)

    def test_the_posterior_is_still_exact(self):
        variables = self.result("mean.mote --data y.json --predict")["variables"]
        for name in ("mu", "predicted:y[4]"):
            self.assertAlmostEqual(variables[name]["mean"], mean_posterior(Y)[0], delta=5 * variables[name]["mcse"])

    def test_a_vector_is_replicated_whole_even_if_nothing_else_is_random(self):
        self.write("votes.mote", "data y: int[3]\ny ~ Multinomial(4, [0.5, 0.25, 0.25])\n")
        variables = self.result("votes.mote --set 'y=[2, 1, 1]' --predict --output d.csv")["variables"]
        self.assertAlmostEqual(variables["log_likelihood:y"]["mean"], math.log(12 / 64))
        self.assertAlmostEqual(variables["predicted:y[0]"]["sd"], 1, delta=0.05)
        self.assertEqual({sum(int(row[f"predicted:y[{k}]"]) for k in range(3)) for row in self.rows("d.csv")}, {4})

    def test_a_model_without_observations_is_refused(self):
        self.write("tilted.mote", "x ~ Normal(0, 1)\nfactor(x)\n")
        self.assertIn("--predict needs", self.refusal("tilted.mote --predict -n 1e14"))


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        # For each picture's name, the layers that draw something.
        self.pictures = {}
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.add(tag)
        self.attributes |= attributes.keys()
        if tag == "svg":
            self.layers = self.pictures.setdefault(attributes["aria-label"], {})
        elif tag == "g":
            self.layer = attributes["class"]
        elif tag == "polyline" or attributes.get("class") in ("dot", "bar"):
            numbers = [
                float(n)
                for n in re.findall(r"[-\d.]+|nan|inf", attributes.get("points", attributes.get("d")).replace("h0", ""))
            ]
            if numbers:
                self.layers[self.layer] = list(zip(numbers[::2], numbers[1::2], strict=True))

    def handle_data(self, data):
        self.text += data


class Report(Workbench):
    def page(self, words, status=0):
        self.printed = self.result(f"{words} --report page.html", status)
        return Page((self.folder / "page.html").read_text())

    def test_a_series_has_its_bands_over_the_data_and_a_forecast(self):
        y = [0, 1, 2.5, 3, 4.5, 5]
        page = self.page(f"walk.mote --set 'y={y}' --forecast 2")
        layers = page.pictures["x"]
        self.assertEqual(
            {name: len(points) for name, points in layers.items()}, {"filtered": 8, "posterior": 8, "data": 6}
        )
        bottom, top = layers["data"][0][1], layers["data"][5][1]
        for t, (_, height) in enumerate(layers["posterior"]):
            self.assertAlmostEqual(
                5 * (bottom - height) / (bottom - top), self.printed["variables"][f"x[{t}]"]["q50"], delta=0.02
            )
        self.assertEqual(len(page.pictures["y"]["posterior"]), 2)
        self.assertGreaterEqual(len(page.pictures["By step"]["posterior"]), 6)
        self.assertIn("forecast", page.text)
        self.assertIn("y[t] ~ Normal", page.text)

    def test_tempering_shows_its_stages_and_replicas(self):
        page = self.page("mean.mote --data y.json --method temper --predict")
        self.assertEqual(set(page.pictures), {"mu", "y", "By stage", "dependency graph"})
        self.assertEqual(len(page.pictures["y"]["predicted"]), len(Y))

    def test_replicas_stand_at_their_data_when_indices_start_at_one(self):
        layers = self.page("mean.stan --data y.json --set N=5 --predict").pictures["y"]
        self.assertEqual([x for x, _ in layers["predicted"]], [x for x, _ in layers["data"]])

    def test_findings_and_doubts_are_shown(self):
        self.write("shaky.mote", 's ~ Normal(9, 1)\nx ~ Normal(0, s)\nobserve("y", Normal(x, 1e-8), 0.3)\n')
        page = self.page("shaky.mote --method importance -n 1000", status=3)
        self.assertIn("This result is not reliable", page.text)
        self.assertIn("invalid-parameter", page.text)

    def test_extreme_and_long_values_give_a_small_page_of_finite_numbers(self):
        self.write("odd.mote", "x: real[5000] ~ Normal(0, 1)\nreturn (exp(1000 * x[0]), (1e-310 * x[1], (1e20, x)))\n")
        page = self.page("odd.mote -n 200 --draws 200 --method importance")
        self.assertLess((self.folder / "page.html").stat().st_size, 200_000)
        for layers in page.pictures.values():
            self.assertTrue(
                all(0 <= number <= 900 for points in layers.values() for point in points for number in point)
            )

    def page_of_markup(self):
        self.write(
            "<b>.mote",
            f"# {MARKUP}\ndata g: category[N] of G\ndata y: real[N]\nm: real[G] ~ Normal(0, 1)\ny ~ Normal(m[g], 1)\n",
        )
        self.write("g.json", json.dumps({"g": [MARKUP, "b"], "y": [1, 2]}))
        return self.page("'<b>.mote' --data g.json")

    def assert_all_is_text(self, page):
        self.assertIn(f"m[{MARKUP}]", page.pictures)
        self.assertIn(f"# {MARKUP}", page.text)
        self.assertIn("<b>.mote", page.text)
        self.assertFalse(page.tags & {"script", "i", "link", "img"})
        self.assertFalse(page.attributes & {"onclick", "src", "href"})

    def test_names_and_labels_stay_text(self):
        self.assert_all_is_text(self.page_of_markup())

    @unittest.skipUnless(BROWSER, "run scripts/setup readers")
    def test_chromium_reads_the_same_page(self):
        written = self.page_of_markup()
        options = [
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--enable-logging=stderr",
            f"--user-data-dir={self.folder}/profile",
            "--dump-dom",
        ]
        done = subprocess.run(
            [BROWSER, *options, (self.folder / "page.html").as_uri()], capture_output=True, text=True, timeout=120
        )
        self.assertNotIn("CONSOLE", done.stderr)
        loaded = Page(done.stdout)
        self.assert_all_is_text(loaded)
        self.assertEqual(loaded.pictures, written.pictures)


if __name__ == "__main__":
    unittest.main()
