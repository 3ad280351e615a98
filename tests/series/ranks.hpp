// Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018) of the methods for static
// parameters: a value drawn from the prior has a uniform rank among draws from the posterior of its own data.
#pragma once

#include <algorithm>

#include "kalman.hpp"

namespace mote::testing {

inline constexpr const char* unknown_linear_model = R"(
data y: real[T]
persistence ~ Uniform(0, 1)
noise ~ LogNormal(0, 0.4)
x ~ Normal(0, 1)
for t in range(T) do
  x ~ Normal(persistence * x, 0.5)
  y[t] ~ Normal(x, noise)
return persistence, noise
)";

// The ranks of both parameters in each of `runs` simulations, as shares of the draws.
inline std::vector<double> calibration_ranks(RunOptions options, int runs, std::size_t steps) {
  const Model model = Model::from_string(unknown_linear_model);
  std::mt19937_64 random(options.seed.value_or(0));
  std::vector<double> ranks;
  for (int i = 0; i < runs; ++i) {
    const Linear law{.persistence = std::uniform_real_distribution()(random),
                     .noise = std::lognormal_distribution(0.0, 0.4)(random)};
    const Data data{{"y", simulate(steps, random(), law)}};
    options.seed = random();
    const Result result = run(model, data, options);
    for (const auto& [name, truth] : {std::pair{"persistence", law.persistence}, std::pair{"noise", law.noise}}) {
      const std::vector<double>& draws = result.summary(name).draws;
      const auto below = std::ranges::count_if(draws, [limit = truth](double draw) { return draw < limit; });
      ranks.push_back(static_cast<double>(below) / static_cast<double>(draws.size()));
    }
  }
  return ranks;
}

// Kolmogorov's statistic times the root of the count. Uniform ranks pass 1.63 once in a hundred times.
inline double distance_from_uniform(std::vector<double> ranks) {
  std::ranges::sort(ranks);
  const auto count = static_cast<double>(ranks.size());
  double distance = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const double gap = ranks[i] - static_cast<double>(i) / count;
    distance = std::max({distance, gap, 1 / count - gap});
  }
  return distance * std::sqrt(count);
}

}  // namespace mote::testing
