// What a run returns.
#pragma once

#include <cstdint>
#include <map>
#include <mote/dataset.hpp>
#include <mote/error.hpp>
#include <mote/options.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace mote {

// The posterior of one reported scalar, over the particles that have it.
struct Summary {
  std::string name;
  double mean = 0;
  double sd = 0;
  double mcse = 0;
  double q05 = 0;
  double q50 = 0;
  double q95 = 0;
  // The posterior probability that the value exists.
  double present = 1;
  // How far Markov chains disagree about it: near 1 if they have mixed, and 0 for a method without chains.
  double rhat = 0;
  // One value for each of the result's equally weighted draws; NaN where that draw lacks it.
  std::vector<double> draws;
  // Of a filtered value: the log evidence of the data up to there.
  double log_evidence = 0;
};

// With Outputs::predict, these lead the names of an observation's replica and of its log likelihood.
inline constexpr std::string_view predicted_prefix = "predicted:";
inline constexpr std::string_view log_likelihood_prefix = "log_likelihood:";

// The effective sample size that a step or a stage left, before any resampling.
struct Weighing {
  std::int64_t step = 0;
  double ess = 0;
};

struct Result {
  Method method = Method::importance;
  // Why the method was chosen, if it was.
  std::string reason;
  DeviceKind device = DeviceKind::cpu;
  Precision precision = Precision::f64;
  std::int64_t particles = 0;
  std::uint64_t seed = 0;

  // Both are NaN if the model has no evidence, as when a prior is improper.
  double log_evidence = 0;
  double log_evidence_se = 0;
  double ess = 0;
  // The shape of the weights' upper tail; -inf if they have none.
  double pareto_k = 0;
  bool reliable = true;
  std::vector<Diagnostic> warnings;
  std::vector<Summary> variables;
  // A filter's view of each recorded value, given the data up to there. These have no quantiles and no draws.
  std::vector<Summary> filtered;
  // For `smc2` and `pmmh`, the particles of each filter that scores the parameters.
  std::int64_t inner_particles = 0;
  std::vector<Weighing> weighings;
  // The steps at the end of the series that lie past the data.
  std::int64_t forecast = 0;

  std::int64_t observed_values = 0;
  std::int64_t missing_values = 0;
  std::vector<std::string> defaults_used;
  std::vector<std::string> ignored_columns;

  // What files of draws record beside them. The hash identifies the model's text.
  std::string model_hash;
  std::vector<DataArray> observed_data;
  // For a reported or observed array, the name of each size, such as {"theta", {"J"}}; "" where it has none.
  std::map<std::string, std::vector<std::string>> dimensions;
  // As Dataset::labels.
  std::map<std::string, std::vector<std::string>> labels;

  struct Seconds {
    double compile = 0;
    double sample = 0;
  } seconds;

  // Throws if nothing is reported under `name`.
  [[nodiscard]] const Summary& summary(std::string_view name) const;
};

}  // namespace mote
