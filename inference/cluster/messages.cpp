#include "inference/cluster/messages.hpp"

#include "inference/journal/journal.hpp"

namespace mote::inference {

void transfer(Archive& archive, Diagnostic& diagnostic) {
  Span& span = diagnostic.span;
  std::optional<std::pair<std::string, std::string>> source;
  if (span.source) source.emplace(span.source->name(), span.source->text());
  archive(diagnostic.severity, diagnostic.message, diagnostic.place, diagnostic.notes, source, span.begin, span.end);
  if (source && archive.loads()) span.source = std::make_shared<const Source>(source->first, source->second);
}

void transfer(Archive& archive, Result& result) {
  archive(result.method, result.reason, result.device, result.precision, result.particles, result.seed,
          result.log_evidence, result.log_evidence_se, result.ess, result.pareto_k, result.reliable, result.warnings,
          result.inner_particles, result.weighings, result.seconds.compile, result.seconds.sample);
  for (std::vector<Summary>* summaries : {&result.variables, &result.filtered}) {
    summaries->resize(archive.count(summaries->size(), sizeof(double)));
    for (auto& [name, mean, sd, mcse, q05, q50, q95, present, rhat, draws, log_evidence] : *summaries)
      archive(name, mean, sd, mcse, q05, q50, q95, present, rhat, log_evidence);
  }
}

}  // namespace mote::inference
