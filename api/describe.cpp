#include "api/describe.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <set>

namespace mote::api {
namespace {

void describe_observed(Result& result, const ir::Program& program) {
  std::set<int> observed;
  for (const ir::Site& site : program.sites) {
    if (site.data >= 0 && site.law.family != nullptr) observed.insert(site.data);
  }
  for (const int index : observed) {
    const DataDeclaration& declaration = program.declarations[index];
    const DataArray& array = *std::ranges::find(program.dataset->arrays, declaration.name, &DataArray::name);
    const std::int64_t missing = std::ranges::count(array.missing, 1);
    result.missing_values += missing;
    result.observed_values += static_cast<std::int64_t>(array.size()) - missing;
    result.observed_data.push_back(array);
    std::vector<std::string>& dimensions = result.dimensions[array.name];
    for (const Formula& size : declaration.sizes) dimensions.push_back(declaration.implicit ? "" : size.name);
    dimensions.resize(array.shape.size());
  }
}

void describe_reported(Result& result, const ir::Program& program) {
  for (const ir::Site& site : program.sites) {
    if (site.operation != ir::Operation::record || !site.address || !site.address->pieces[0].ends_with('[')) continue;
    std::vector<std::string> dimensions;
    for (const ir::AddressIndex& index : site.address->indices) dimensions.push_back(index.labels);
    const std::string& stem = site.address->pieces[0];
    result.dimensions.try_emplace(stem.substr(0, stem.size() - 1), std::move(dimensions));
  }
}

// A prediction has the dimensions of its data, and what a filter made of it at the time is of no use.
void describe_predictions(Result& result) {
  for (const std::string_view prefix : {predicted_prefix, log_likelihood_prefix}) {
    std::erase_if(result.filtered, [&](const Summary& summary) { return summary.name.starts_with(prefix); });
    for (const DataArray& array : result.observed_data) {
      const auto found = result.dimensions.find(std::string(prefix) + array.name);
      if (found == result.dimensions.end()) continue;
      const std::size_t rank = found->second.size();
      found->second = result.dimensions[array.name];
      found->second.resize(rank);
    }
  }
}

// A Stan program reports all its variables in every draw, so only NaN makes one absent.
void warn_of_nan(Result& result) {
  const auto rarest = std::ranges::min_element(result.variables, {}, &Summary::present);
  if (rarest == result.variables.end() || rarest->present > 1 - 1e-9) return;
  result.warnings.push_back({.severity = Severity::warning,
                             .message = fmt::format("`{}` is NaN in {:.2g}% of the draws; summaries leave NaN out",
                                                    rarest->name, 100 * (1 - rarest->present))});
}

}  // namespace

std::string hash_of(const Source& source) { return fmt::format("{:016x}", llvm::xxh3_64bits(source.text())); }

void describe_inputs(Result& result, const ir::Program& program, const Source& source) {
  const Dataset& dataset = *program.dataset;
  result.model_hash = hash_of(source);
  result.precision = program.precision;
  result.defaults_used = dataset.defaults_used;
  result.ignored_columns = dataset.ignored_columns;
  result.labels = dataset.labels;
  result.warnings.insert(result.warnings.begin(), dataset.warnings.begin(), dataset.warnings.end());
  result.warnings.insert(result.warnings.begin(), program.warnings.begin(), program.warnings.end());
  if (!program.has_evidence) result.log_evidence = result.log_evidence_se = ir::not_a_number;
  if (program.language == ast::Language::stan) warn_of_nan(result);
  describe_observed(result, program);
  describe_reported(result, program);
  describe_predictions(result);
}

}  // namespace mote::api
