#include "io/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnostics/wording.hpp"
#include "io/csv_input.hpp"
#include "io/json_input.hpp"
#include "io/literal_input.hpp"
#include "io/shapes.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

// The names that a declaration has in a table.
std::vector<std::string> column_names(const DataDeclaration& declaration) {
  return declaration.columns.empty() ? std::vector{declaration.name} : declaration.columns;
}

std::vector<std::string> unused_names(const FileContents& file) {
  std::vector<std::string> names(file.unused.size());
  std::ranges::transform(file.unused, names.begin(), &FileContents::Unused::name);
  return names;
}

bool is_json(const std::string& name, std::string_view text) {
  const std::string extension = std::filesystem::path(name).extension().string();
  if (spells(extension, ".csv") || spells(extension, ".tsv")) return false;
  return spells(extension, ".json") || text.starts_with('{') || text.starts_with('[');
}

FileContents read_contents(const Data::File& file, const std::vector<DataDeclaration>& declarations) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  std::string_view text = file.text;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (trimmed(text).empty()) throw Error(in_file(file.name, 1, "the file is empty"));

  const bool json = is_json(file.name, trimmed(text));
  std::set<Request> requests;
  for (const DataDeclaration& declaration : declarations) {
    if (json) requests.insert({declaration.name, declaration.kind, declaration.first_index});
    for (const std::string& name : column_names(declaration))
      requests.insert({name, declaration.kind, declaration.first_index});
  }
  FileContents contents = json ? read_json(file.name, text, requests) : read_csv(file.name, text, requests);
  if (contents.columns.empty() && !contents.unused.empty()) {
    std::string hint;
    for (const Request& request : requests) {
      if (hint.empty())
        hint = fmt::format("; it looks for `{}`{}", request.name, suggestion(request.name, unused_names(contents)));
    }
    throw Error(in_file(file.name, contents.unused[0].line,
                        fmt::format("the model declares none of the names in this file, such as {}{}",
                                    cited(contents.unused[0].name), hint)));
  }
  return contents;
}

void refuse_unknown_overrides(const std::vector<DataDeclaration>& declarations, const Data& data) {
  std::vector<std::string> names(declarations.size());
  std::ranges::transform(declarations, names.begin(), &DataDeclaration::name);
  for (const auto& entry : data.overrides()) {
    const std::string& name = entry.first;
    if (std::ranges::find(names, name) != names.end()) continue;
    std::string hint = suggestion(name, names);
    if (hint.empty() && !names.empty()) hint = fmt::format("; it has `{}`", fmt::join(names, "`, `"));
    throw Error(fmt::format("cannot set {}: the model declares no data of that name{}", cited(name), hint));
  }
}

Error given_twice(const std::string& name, const Column& first, const Column& second) {
  return Error(second.at_line(
      second.line, fmt::format("`{}` is given twice, here and at {}:{}", name, first.array.file, first.line)));
}

Column* find_column(std::vector<FileContents>& files, const Request& request) {
  Column* found = nullptr;
  for (FileContents& file : files) {
    const auto entry = file.columns.find(request);
    if (entry == file.columns.end()) continue;
    if (found != nullptr) throw given_twice(request.name, *found, entry->second);
    found = &entry->second;
  }
  return found;
}

// The columns after `from`, joined; or the whole array under its own name, as JSON can give it.
std::optional<Column> from_columns(const DataDeclaration& declaration, std::vector<FileContents>& files) {
  std::vector<const Column*> parts;
  std::vector<std::string> absent;
  for (const std::string& name : declaration.columns) {
    if (const Column* part = find_column(files, {name, declaration.kind, declaration.first_index})) {
      parts.push_back(part);
    } else {
      absent.push_back(name);
    }
  }
  const bool is_own_part = std::ranges::find(declaration.columns, declaration.name) != declaration.columns.end();
  const Column* whole =
      is_own_part ? nullptr : find_column(files, {declaration.name, declaration.kind, declaration.first_index});
  if (whole != nullptr && absent.empty()) throw given_twice(declaration.name, *whole, *parts[0]);
  if (whole != nullptr) return *whole;
  if (absent.empty()) return join_columns(declaration, parts);
  if (parts.empty() || !declaration.default_value) return std::nullopt;
  throw absence(declaration, files);
}

}  // namespace

Sources read_sources(const std::vector<DataDeclaration>& declarations, const Data& data) {
  refuse_unknown_overrides(declarations, data);
  Sources sources{.columns = std::vector<std::optional<Column>>(declarations.size())};
  for (const Data::File& file : data.files()) sources.files.push_back(read_contents(file, declarations));

  // A column may be part of a matrix too, so matrices copy theirs before the rest are moved out.
  for (std::size_t i = 0; i < declarations.size(); ++i) {
    if (!declarations[i].columns.empty()) sources.columns[i] = from_columns(declarations[i], sources.files);
  }
  for (std::size_t i = 0; i < declarations.size(); ++i) {
    const DataDeclaration& declaration = declarations[i];
    std::optional<Column>& column = sources.columns[i];
    if (declaration.columns.empty()) {
      if (Column* found = find_column(sources.files, {declaration.name, declaration.kind, declaration.first_index}))
        column = std::move(*found);
    }
    if (const auto entry = data.overrides().find(declaration.name); entry != data.overrides().end()) {
      column = std::visit([&](const auto& value) { return read_override(declaration, value); }, entry->second);
    }
    if (!column && declaration.default_value) column = read_literal(declaration, *declaration.default_value);
  }
  return sources;
}

Error absence(const DataDeclaration& declaration, const std::vector<FileContents>& files) {
  if (files.empty()) {
    return {declaration.span,
            fmt::format("no data is given for `{0}`; pass a file with --data, or --set {0}=VALUE", declaration.name)};
  }
  const std::vector<std::string> names = column_names(declaration);
  const auto name = std::ranges::find_if(names, [&](const std::string& candidate) {
    return std::ranges::none_of(
        files, [&](const FileContents& file) { return file.columns.contains({candidate, declaration.kind}); });
  });
  const auto hint = [&](const FileContents& file) { return suggestion(*name, unused_names(file)); };
  const auto near = std::ranges::find_if(files, [&](const FileContents& file) { return !hint(file).empty(); });
  const FileContents& file = near == files.end() ? files[0] : *near;

  const std::string subject =
      *name == declaration.name ? cited(*name) : fmt::format("column `{}` for `{}`", *name, declaration.name);
  Diagnostic diagnostic = in_file(file.name, file.columns.empty() ? 1 : file.columns.begin()->second.line,
                                  fmt::format("the data has no {}{}", subject, hint(file)));
  diagnostic.span = declaration.span;
  return Error(diagnostic);
}

}  // namespace mote::io
