#include <algorithm>
#include <cmath>
#include <mote/filter.hpp>
#include <mote/output.hpp>

#include "io/json_text.hpp"
#include "io/names.hpp"

namespace mote {
namespace {

using io::JsonObject;

JsonObject summaries(const std::vector<Summary>& variables, bool quantiles = true, std::size_t indent = 4) {
  JsonObject all(indent);
  for (const Summary& variable : variables) {
    JsonObject one;
    one.add("mean", variable.mean).add("sd", variable.sd).add("mcse", variable.mcse);
    if (quantiles) one.add("q05", variable.q05).add("q50", variable.q50).add("q95", variable.q95);
    if (variable.rhat != 0) one.add("rhat", variable.rhat);
    if (variable.present < 1) one.add("present", variable.present);
    all.add(variable.name, one);
  }
  return all;
}

}  // namespace

std::string to_json(const Result& result) {
  std::vector<std::string> warnings(result.warnings.size());
  std::ranges::transform(result.warnings, warnings.begin(), &Diagnostic::render);

  JsonObject object(2);
  object.add("method", io::name_of(result.method));
  if (!result.reason.empty()) object.add("reason", result.reason);
  object.add("device", io::name_of(result.device));
  object.add("precision", io::name_of(result.precision));
  object.add("particles", result.particles);
  if (result.inner_particles > 0) object.add("inner_particles", result.inner_particles);
  object.add("seed", result.seed);
  if (!std::isnan(result.log_evidence)) {
    object.add("log_evidence", result.log_evidence);
    object.add("log_evidence_se", result.log_evidence_se);
  }
  object.add("ess", result.ess);
  object.add("pareto_k", result.pareto_k);
  object.add("reliable", result.reliable);
  object.add("warnings", warnings);
  object.add("variables", summaries(result.variables));
  if (result.method == Method::filter) object.add("filtered", summaries(result.filtered, false));
  object.add("observed_values", result.observed_values);
  object.add("missing_values", result.missing_values);
  object.add("defaults_used", result.defaults_used);
  object.add("ignored_columns", result.ignored_columns);
  object.add("seconds", JsonObject().add("compile", result.seconds.compile).add("sample", result.seconds.sample));
  return json(object) + '\n';
}

std::string to_json(const Filter::Step& step, double log_evidence_se, const std::vector<Summary>& filtered) {
  JsonObject object;
  object.add("row", step.row).add("log_evidence", step.log_evidence).add("log_evidence_se", log_evidence_se);
  object.add("log_evidence_gain", step.log_evidence_gain).add("ess", step.ess).add("reliable", step.reliable);
  return json(object.add("filtered", summaries(filtered, false, 0))) + '\n';
}

std::string to_json(const Error& error) {
  return json(JsonObject().add("error", std::string_view(error.what()))) + '\n';
}

std::string to_json(const Density& density) {
  JsonObject object;
  object.add("log_density", density.log_density);
  if (density.gradient) {
    JsonObject slopes;
    for (const auto& [address, slope] : *density.gradient) slopes.add(address, slope);
    object.add("gradient", slopes);
  }
  return json(object) + '\n';
}

}  // namespace mote
