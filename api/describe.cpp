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

}  // namespace

void describe_inputs(Result& result, const ir::Program& program, const Source& source) {
  const Dataset& dataset = *program.dataset;
  result.model_hash = fmt::format("{:016x}", llvm::xxh3_64bits(source.text()));
  result.precision = program.precision;
  result.defaults_used = dataset.defaults_used;
  result.ignored_columns = dataset.ignored_columns;
  result.labels = dataset.labels;
  result.warnings.insert(result.warnings.begin(), dataset.warnings.begin(), dataset.warnings.end());
  describe_observed(result, program);
  describe_reported(result, program);
}

}  // namespace mote::api
