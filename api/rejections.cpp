#include "api/rejections.hpp"

#include <algorithm>

namespace mote::api {
namespace {

// An error from another rank has a copy of the source.
bool stops_at(ir::Operation operation, const ir::Program& program, const Error& error) {
  const Span& span = error.diagnostic().span;
  return std::ranges::any_of(program.sites, [&](const ir::Site& site) {
    const Span& own = site.position.span;
    return site.operation == operation && own.place() == span.place() && own.begin == span.begin && own.end == span.end;
  });
}

// The generated quantities are reported last, and all or none.
bool generates(const ir::Program& program, const Result& result) {
  const std::string last = program.sites.back().address.value_or(ir::Address{.pieces = {""}}).pieces[0];
  return std::ranges::any_of(result.variables, [&](const Summary& one) { return one.name.starts_with(last); });
}

}  // namespace

Result with_rejections(const Model& model, const Data& data, const RunOptions& options,
                       const std::function<Result(bool rejects)>& run) {
  try {
    return run(false);
  } catch (const Error& fault) {
    if (model.parsed().file.language != ast::Language::stan || !fault.diagnostic().span.source) throw;
    ir::LowerOptions lowering = lower_options(bind_data(model, data), options);
    lowering.rejects = true;
    const auto rejecting = lower(model, lowering);
    const bool rejected = stops_at(ir::Operation::condition, *rejecting, fault);
    if (!rejected && stops_at(ir::Operation::check, *rejecting, fault)) throw;
    try {
      Result result = run(true);
      Diagnostic& warning = result.warnings.emplace_back(fault.diagnostic());
      warning.severity = Severity::warning;
      warning.message.insert(0, rejected ? "some points were rejected, as in Stan: "
                                         : "the generated quantities are NaN at some points, as in Stan: ");
      if (rejected || generates(*rejecting, result)) return result;
    } catch (const Error& later) {
      if (!stops_at(ir::Operation::condition, *rejecting, later)) throw;
    }
    throw;
  }
}

}  // namespace mote::api
