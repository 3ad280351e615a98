// Simulation-based calibration of tempering, from the prior with discrete moves and from a fitted start.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <mote/model.hpp>
#include <random>

#include "../series/ranks.hpp"

namespace mote::calibration {

// A series whose mean leaves 0 at `change`. If that is known, the model is smooth, and tempering fits its start.
inline Model shifted_series(bool change_known) {
  return Model::from_string(std::string("data y: real[T]\nmean ~ Normal(0, 3)\nsd ~ LogNormal(0, 1)\n") +
                            (change_known ? "change = 5\n" : "change ~ DiscreteUniform(1, 20)\n") +
                            "for t in range(T) do y[t] ~ Normal(if t < change then 0 else mean, sd)\n");
}

// Each in (0, 1), by parameter. Ties are broken at random.
inline std::map<std::string, std::vector<double>> ranks(bool change_known, int simulations) {
  const Model model = shifted_series(change_known);
  std::mt19937_64 random(change_known ? 1 : 2);
  std::normal_distribution normal;
  std::map<std::string, std::vector<double>> found;
  for (int simulation = 0; simulation < simulations; ++simulation) {
    const Trace truth{{"mean", 3 * normal(random)},
                      {"sd", std::exp(normal(random))},
                      {"change", change_known ? 5 : std::uniform_int_distribution(1, 20)(random)}};
    std::vector<double> y(40);
    for (int t = 0; t < std::ssize(y); ++t)
      y[t] = (t < truth.at("change") ? 0 : truth.at("mean")) + truth.at("sd") * normal(random);
    const Result result =
        run(model, {{"y", y}}, {.method = Method::temper, .particles = 512, .seed = random(), .draws = 512});
    for (const Summary& summary : result.variables) {
      const double value = truth.at(summary.name);
      const auto below =
          static_cast<double>(std::ranges::count_if(summary.draws, [&](double draw) { return draw < value; }));
      const auto tied = static_cast<double>(std::ranges::count(summary.draws, value));
      found[summary.name].push_back((below + std::uniform_real_distribution()(random) * (tied + 1)) /
                                    static_cast<double>(summary.draws.size() + 1));
    }
  }
  return found;
}

}  // namespace mote::calibration
