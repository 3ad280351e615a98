#include "inference/cluster/packet.hpp"

namespace mote::inference {

void Packet::copy(void* data, std::size_t size) {
  if (size == 0) return;
  if (!reads_) {
    bytes_.append(static_cast<const char*>(data), size);
  } else if (bytes_.copy(static_cast<char*>(data), size, read_) == size) {
    read_ += size;
  } else {
    throw Error("the ranks do not understand each other; they must all run the same build of mote");
  }
}

void transfer(Packet& packet, kernels::Address& address) { packet(address.records, address.family, address.indices); }

void transfer(Packet& packet, Diagnostic& diagnostic) {
  Span& span = diagnostic.span;
  bool points = span.source != nullptr;
  std::string name = points ? span.source->name() : "";
  std::string text = points ? span.source->text() : "";
  packet(diagnostic.severity, diagnostic.message, diagnostic.place, diagnostic.notes, points, name, text, span.begin,
         span.end);
  if (points && packet.reads()) span.source = std::make_shared<const Source>(std::move(name), std::move(text));
}

void transfer(Packet& packet, Summary& summary) {
  packet(summary.name, summary.mean, summary.sd, summary.mcse, summary.q05, summary.q50, summary.q95, summary.present,
         summary.rhat, summary.log_evidence);
}

void transfer(Packet& packet, Result& result) {
  packet(result.method, result.reason, result.device, result.precision, result.particles, result.seed,
         result.log_evidence, result.log_evidence_se, result.ess, result.pareto_k, result.reliable, result.warnings,
         result.variables, result.filtered, result.inner_particles, result.weighings, result.seconds);
}

}  // namespace mote::inference
