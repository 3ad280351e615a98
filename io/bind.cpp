#include "io/bind.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnostics/wording.hpp"
#include "io/calendar.hpp"
#include "io/dates.hpp"
#include "io/labels.hpp"
#include "io/shapes.hpp"
#include "io/sizes.hpp"
#include "io/sources.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

// The declarations that a source filled, each beside its values.
struct Filled {
  std::vector<const DataDeclaration*> declarations;
  std::vector<Column> columns;
};

// `data N: int` may be left to the arrays that it measures, as an undeclared size is.
bool is_declared_size(const DataDeclaration& scalar, const std::vector<DataDeclaration>& declarations) {
  if (scalar.kind != Kind::integer || !scalar.sizes.empty()) return false;
  return std::ranges::any_of(declarations, [&](const DataDeclaration& array) {
    return array.label_count == scalar.name ||
           std::ranges::find(array.sizes, scalar.name, &Formula::name) != array.sizes.end();
  });
}

Filled take_columns(const std::vector<DataDeclaration>& declarations, Sources& sources) {
  Filled filled;
  for (std::size_t i = 0; i < declarations.size(); ++i) {
    const DataDeclaration& declaration = declarations[i];
    if (std::optional<Column>& column = sources.columns[i]) {
      settle_shape(declaration, *column);
      if (declaration.kind == Kind::date) resolve_dates(*column);
      filled.columns.push_back(std::move(*column));
    } else if (is_declared_size(declaration, declarations)) {
      filled.columns
          .emplace_back(Request{declaration.name, declaration.kind, declaration.first_index}, Origin::defaulted)
          .span = declaration.span;
    } else if (declaration.implicit) {
      continue;
    } else {
      throw absence(declaration, sources.files);
    }
    filled.declarations.push_back(&declaration);
  }
  return filled;
}

bool awaits_size(const Column& column) { return column.array.shape.empty() && column.array.size() == 0; }

void number_categories(Filled& filled, Sizes& sizes, Dataset& dataset) {
  std::map<std::string, std::vector<Column*>> groups;
  for (std::size_t i = 0; i < filled.columns.size(); ++i) {
    const DataDeclaration& declaration = *filled.declarations[i];
    if (declaration.kind != Kind::category) continue;
    groups[declaration.label_count.empty() ? declaration.name : declaration.label_count].push_back(&filled.columns[i]);
  }
  for (const auto& [count, columns] : groups) {
    const std::vector<std::string>& labels = dataset.labels[count] = number_labels(columns, dataset.warnings);
    if (count != columns[0]->array.name) sizes.set_label_count(count, labels.size(), *columns[0]);
  }
}

void check_sizes_and_bounds(Filled& filled, Sizes& sizes) {
  const std::size_t count = filled.columns.size();
  for (std::size_t i = 0; i < count; ++i) sizes.learn(*filled.declarations[i], filled.columns[i]);
  for (std::size_t i = 0; i < count; ++i) sizes.check_shape(*filled.declarations[i], filled.columns[i]);
  const std::map<std::string, std::int64_t> settled = sizes.settled();
  for (std::size_t i = 0; i < count; ++i) {
    Column& column = filled.columns[i];
    if (awaits_size(column)) {
      const auto size = settled.find(column.array.name);
      if (size == settled.end()) throw absence(*filled.declarations[i], {});
      column.array.integers = {size->second};
    }
    sizes.check_bounds(*filled.declarations[i], column);
  }
}

void report_unused(const FileContents& file, const Sizes& sizes, Dataset& dataset) {
  std::ranges::copy(file.warnings, std::back_inserter(dataset.warnings));
  for (const FileContents::Unused& unused : file.unused) {
    sizes.check_stated(unused, file.name);
    if (unused.integer && dataset.sizes.contains(unused.name)) continue;
    dataset.ignored_columns.push_back(unused.name);
    if (const std::string hint = suggestion(unused.name, dataset.defaults_used); !hint.empty()) {
      const std::string message = fmt::format("{} is ignored, and a default is used{}", cited(unused.name), hint);
      dataset.warnings.push_back(as_warning(in_file(file.name, unused.line, message)));
    }
  }
}

DataArray finished(DataArray array) {
  const bool any_missing = std::ranges::find(array.missing, 1) != array.missing.end();
  array.missing.resize(any_missing ? array.size() : 0);
  return array;
}

}  // namespace

Dataset bind(const std::vector<DataDeclaration>& declarations, const Data& data) {
  Sources sources = read_sources(declarations, data);
  Filled filled = take_columns(declarations, sources);

  Dataset dataset;
  Sizes sizes;
  for (std::size_t i = 0; i < filled.columns.size(); ++i) {
    const Column& column = filled.columns[i];
    if (awaits_size(column)) continue;
    if (filled.declarations[i]->every) regularise(filled.declarations, filled.columns, i);
    if (column.array.shape.empty() && column.kind != Kind::category) sizes.add_scalar(column);
    if (column.origin == Origin::defaulted) dataset.defaults_used.push_back(column.array.name);
  }
  number_categories(filled, sizes, dataset);
  check_sizes_and_bounds(filled, sizes);
  dataset.sizes = sizes.settled();
  for (const FileContents& file : sources.files) report_unused(file, sizes, dataset);

  for (Column& column : filled.columns) dataset.arrays.push_back(finished(std::move(column.array)));
  return dataset;
}

}  // namespace mote::io
