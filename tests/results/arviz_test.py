"""Opens mote's NetCDF file with ArviZ."""

import unittest

import arviz
from workbench import Workbench, Y, log_normal, mean_posterior


class Arviz(Workbench):
    def opened(self, words):
        self.result(f"{words} --predict -n 50000 --output draws.nc")
        return arviz.from_netcdf(self.folder / "draws.nc")

    def test_summary_and_loo_are_those_of_the_exact_posterior(self):
        draws = self.opened("mean.mote --data y.json")
        self.assertEqual(list(draws.posterior.data_vars), ["mu"])
        self.assertEqual(draws.posterior_predictive.y.dims, ("chain", "draw", "N"))
        self.assertEqual(draws.observed_data.y.values.tolist(), Y)

        mean, variance = mean_posterior(Y)
        summary = arviz.summary(draws, round_to="none").loc["mu"]
        self.assertAlmostEqual(summary["mean"], mean, delta=5 * summary["mcse_mean"])
        self.assertAlmostEqual(summary["sd"], variance**0.5, delta=5 * summary["mcse_sd"])

        # Each likelihood varies by at most 60% over 4000 draws, so its log mean has an error of 0.01.
        for i, found in enumerate(arviz.loo(draws, pointwise=True).loo_i.values):
            mean, variance = mean_posterior(Y[:i] + Y[i + 1 :])
            self.assertAlmostEqual(found, log_normal(Y[i], mean, variance + 1), delta=0.05)

    def test_the_data_of_a_stan_program_lines_up_with_its_replicas(self):
        draws = self.opened("mean.stan --data y.json --set N=5")
        self.assertEqual(list(draws.log_likelihood.data_vars), ["y"])
        self.assertEqual((draws.posterior_predictive.y - draws.observed_data.y).shape, (1, 4000, 5))

    def test_loo_passes_over_missing_values(self):
        self.write("table.mote", "data y: real[N, 2]\nmu ~ Normal(0, 1)\ny ~ Normal(mu, 1)\n")
        for words in ("mean.mote --set 'y=[1, NA, 1, 1]'", "table.mote --set 'y=[[1, NA], [1, 1]]'"):
            loo = arviz.loo(self.opened(words))
            self.assertEqual(loo.n_data_points, 3)
            self.assertAlmostEqual(loo.elpd_loo, 3 * log_normal(1, 2 / 3, 4 / 3), delta=0.15)


if __name__ == "__main__":
    unittest.main()
