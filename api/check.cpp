#include "api/check.hpp"

#include <mote/check.hpp>
#include <mote/query.hpp>

#include "analysis/checker.hpp"
#include "analysis/queries/query.hpp"
#include "analysis/queries/structure.hpp"
#include "api/compile.hpp"
#include "api/prepare.hpp"
#include "frontend/walk.hpp"

namespace mote {
namespace {

ir::LowerOptions for_analysis(const Model& model, const Data& data, const Trace& given) {
  return {.dataset = api::bind_data_if_any(model, data), .given = given, .allow_unknown_observations = true};
}

// Such a line is gone from a model that is prepared.
bool in_transformed_data(const Model& model, const std::string& line) {
  bool found = false;
  for (const frontend::stan::Stage& stage : model.parsed().stages) {
    frontend::for_each_statement(stage.file.model.body, [&](const ast::Statement& statement) {
      found = found || std::to_string(statement.span.line()) == line;
    });
  }
  return found;
}

}  // namespace

CheckReport check(const Model& model, const Data& data, const CheckOptions& options) {
  return analysis::check(*api::lower(model, for_analysis(model, data, options.given)), options);
}

Graph graph(const Model& model, const Data& data, const Trace& given) {
  return analysis::dependency_graph(model.parsed().file, *api::lower(model, for_analysis(model, data, given)));
}

QueryResult query(const Model& model, const Data& data, const Query& query) {
  ir::LowerOptions options = for_analysis(model, data, query.given);
  const ast::File& file = in_transformed_data(model, query.at) ? model.parsed().file : api::prepare(model, options);
  return analysis::answer(file, options, query);
}

std::vector<Diagnostic> api::check_before_run(const ir::Program& program) {
  std::vector<Diagnostic> warnings;
  for (const Finding& finding : analysis::check_quickly(program)) {
    Diagnostic diagnostic = finding.diagnostic();
    if (finding.code == Code::guide_support && finding.verdict == Verdict::violated) {
      diagnostic.notes.emplace_back("the answer would be wrong; a proposal must cover all of the model's support");
      throw Error(std::move(diagnostic));
    }
    if (finding.verdict == Verdict::violated) diagnostic.message = "in some runs, " + diagnostic.message;
    diagnostic.severity = Severity::warning;
    warnings.push_back(std::move(diagnostic));
  }
  return warnings;
}

}  // namespace mote
