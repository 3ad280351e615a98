#include "inference/nested/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "inference/counts.hpp"

namespace mote::inference {
namespace {

using kernels::first_parameter_row;

std::vector<std::uint64_t> seeds_of(const Candidates& candidates) {
  std::vector<std::uint64_t> seeds(candidates.size());
  std::ranges::transform(candidates, seeds.begin(), &Candidate::seed);
  return seeds;
}

std::vector<double> table_of(const Candidates& candidates) {
  const std::size_t count = candidates.size();
  std::vector<double> table((candidates[0].values.size() + first_parameter_row) * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < candidates[i].values.size(); ++k)
      table[(k + first_parameter_row) * count + i] = candidates[i].values[k];
  }
  return table;
}

}  // namespace

double Candidate::log_target(double power) const {
  if (log_likelihood == -kernels::unbounded) return log_likelihood;
  return log_prior + std::lerp(earlier_log_likelihood, log_likelihood, power);
}

void transfer(Archive& archive, Generator& generator) {
  std::stringstream stream;
  stream.imbue(std::locale::classic());
  stream << generator;
  std::string text = stream.str();
  archive(text);
  stream.str(text);
  archive.require(static_cast<bool>(stream >> generator));
}

void transfer(Archive& archive, Candidate& candidate) {
  auto& [values, seed, log_prior, log_likelihood, earlier_log_likelihood, faulty] = candidate;
  archive(values, seed, log_prior, log_likelihood, earlier_log_likelihood, faulty);
}

bool has_shape(const Candidates& candidates, std::size_t count, std::size_t values) {
  return candidates.size() == count &&
         std::ranges::all_of(candidates, [&](const Candidate& one) { return one.values.size() == values; });
}

Filters::Filters(kernels::Stepper& stepper, std::int64_t count, std::int64_t particles, const RunOptions& options)
    : options_(&options),
      count_(count),
      particles_(particles),
      filtering_(stepper, {count, particles}, 0, options.ess_threshold) {}

void Filters::read(Candidates& candidates) {
  const std::vector<kernels::Island> now = filtering_.current().islands.read();
  const std::vector<kernels::Island> before = filtering_.previous().islands.read();
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    candidates[i].log_likelihood = now[i].log_evidence;
    candidates[i].earlier_log_likelihood = before[i].log_evidence;
    candidates[i].faulty = now[i].faulty;
  }
}

void Filters::require_progress(const Candidates& candidates) {
  kernels::Swarm& swarm = filtering_.swarm();
  if (std::ranges::any_of(candidates, &Candidate::faulty)) {
    swarm.resolve_fault(filtering_.previous(), filtering_.current());
    throw Rebuilt();
  }
  if (std::ranges::max(candidates, {}, &Candidate::log_likelihood).log_likelihood == -kernels::unbounded)
    throw swarm.extinction(filtering_.previous(), filtering_.current());
}

Candidates Filters::start(Generator& generator) {
  Candidates candidates(count_);
  for (Candidate& candidate : candidates) candidate.seed = generator();
  filtering_.swarm().assign(seeds_of(candidates), {});
  filtering_.restart();
  step(candidates);
  const std::vector<double> table = filtering_.swarm().parameters();
  const std::int64_t parameters = std::ssize(scales());
  for (std::int64_t i = 0; i < count_; ++i) {
    candidates[i].log_prior = table[kernels::log_prior_row * count_ + i];
    for (std::int64_t k = 0; k < parameters; ++k)
      candidates[i].values.push_back(table[(k + first_parameter_row) * count_ + i]);
  }
  return candidates;
}

void Filters::step(Candidates& candidates) {
  filtering_.advance(1, *options_);
  read(candidates);
  require_progress(candidates);
}

void Filters::score(Candidates& candidates, std::int64_t steps) {
  filtering_.swarm().assign(seeds_of(candidates), table_of(candidates));
  filtering_.restart();
  filtering_.advance(steps, *options_);
  read(candidates);
  const std::vector<double> table = filtering_.swarm().parameters();
  for (std::int64_t i = 0; i < count_; ++i) candidates[i].log_prior = table[kernels::log_prior_row * count_ + i];
}

Smoothing smoothing_of(const kernels::Stepper& stepper, kernels::Swarm::Shape shape, std::int64_t steps) {
  return {.shape = shape, .steps = steps, .unrecorded = stepper.footprint().records > 0 ? 0 : steps - 1};
}

void report_candidates(kernels::Stepper& stepper, const Candidates& candidates, std::span<const std::int32_t> bounds,
                       std::int64_t steps, const RunOptions& options, const Journal& journal, Result& result) {
  const std::vector<std::uint64_t> seeds = seeds_of(candidates);
  const std::vector<double> table = table_of(candidates);
  const kernels::Footprint& footprint = stepper.footprint();
  const kernels::Swarm::Shape shape{std::ssize(candidates), result.inner_particles};
  const std::int64_t draws = draws_to_take(options, footprint.results + footprint.records * steps);
  Smoothing smoothing = smoothing_of(stepper, shape, steps);
  smoothing.threshold = options.ess_threshold;
  smoothing.seeds = seeds;
  smoothing.parameters = table;
  smoothing.picks = pick_paths(shape.particles(), draws, result.seed);
  for (const std::int32_t bound : bounds) smoothing.groups.push_back(static_cast<std::int32_t>(bound * shape.size));
  report_values(stepper, smooth(stepper, smoothing, options, journal).value_or(Summaries()), options, result);
}

}  // namespace mote::inference
