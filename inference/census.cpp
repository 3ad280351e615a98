#include "inference/census.hpp"

#include <cmath>
#include <numeric>
#include <string_view>
#include <unordered_set>

#include "inference/progress.hpp"
#include "kernels/device.hpp"
#include "kernels/simulation.hpp"
#include "kernels/swarm.hpp"

namespace mote::inference {

void take_census(const kernels::Simulation& simulation, kernels::Device& device, const Result& result,
                 const RunOptions& options, const Census& census) {
  const std::int64_t particles = result.particles;
  std::vector<std::string> reported;
  for (const Summary& variable : result.variables) reported.push_back(variable.name);
  const std::unordered_set<std::string_view> wanted(reported.begin(), reported.end());
  const std::int64_t columns = std::ssize(simulation.columns());
  std::vector<std::int64_t> filled;
  for (std::int64_t column = 0; column < columns; ++column) {
    if (wanted.contains(simulation.columns()[column])) filled.push_back(column);
  }
  const std::int64_t stride = kernels::Device::padded(std::min(particles, census_batch(columns)));
  const kernels::Array<double> log_weights(device, stride);
  const kernels::Array<double> values(device, stride * columns);
  kernels::Queue queue(device);
  census.begin(reported);
  for (std::int64_t first = 0; first < particles; first += stride) {
    report(options,
           {Method::importance, "writing the particles", static_cast<double>(first) / static_cast<double>(particles)});
    const std::int64_t count = std::min(stride, particles - first);
    simulation.launch(queue, {.seed = result.seed,
                              .first = first,
                              .count = count,
                              .log_weights = log_weights.data(),
                              .values = values.data(),
                              .stride = stride});
    const std::vector<double> made = values.read();
    std::vector<double> kept;
    for (const std::int64_t column : filled)
      kept.insert(kept.end(), made.begin() + column * stride, made.begin() + column * stride + count);
    census.add(log_weights.read(0, count), kept);
  }
}

void take_census(kernels::Swarm& swarm, const kernels::Generation& last, const Census& census) {
  const std::vector<kernels::Reported> results = swarm.results();
  std::vector<std::string> names;
  for (const kernels::Reported& result : results) names.push_back(swarm.stepper().name_of(result.label));
  const std::int64_t particles = swarm.shape().size;
  std::vector<double> log_weights = swarm.weights(last).read(0, particles);
  const double mean = std::accumulate(log_weights.begin(), log_weights.end(), 0.0) / static_cast<double>(particles);
  const double log_evidence = last.island().log_evidence;
  for (double& weight : log_weights) weight = std::log(weight / mean) + log_evidence;

  const std::int64_t batch = std::min(particles, census_batch(std::ssize(results)));
  const kernels::Array<double> scratch(swarm.crew().device(), batch);
  census.begin(names);
  for (std::int64_t first = 0; first < particles; first += batch) {
    const std::int64_t count = std::min(batch, particles - first);
    std::vector<double> values;
    for (const kernels::Reported& result : results) {
      swarm.crew().run(kernels::Pick{result.values + first, nullptr, nullptr, scratch.data()}, count);
      std::ranges::copy(scratch.read(0, count), std::back_inserter(values));
    }
    census.add(std::span(log_weights).subspan(first, count), values);
  }
}

}  // namespace mote::inference
