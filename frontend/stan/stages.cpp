#include "frontend/stan/stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "frontend/stan/templates.hpp"

namespace mote::frontend::stan {
namespace {

using NameSet = std::set<std::string>;

const Declaration* declaration_of(const Translated& one) {
  return one.source != nullptr && one.source->kind == Statement::Kind::declaration ? &one.source->declaration : nullptr;
}

void add_read_by_declarations(const Statement& statement, NameSet& names) {
  for (const Expression& size : statement.declaration.sizes) add_variables(size, names);
  add_variables(statement.declaration.value, names);
  for (const Statement& inner : statement.body) add_read_by_declarations(inner, names);
}

// Whether the lowering can fold it, given that it can fold the variables.
bool is_arithmetic(const Expression& expression) {
  const bool operation = expression.kind == Expression::Kind::call && expression.text.find_first_of("+-*/%") == 0;
  return expression.height == 0 ? expression.kind != Expression::Kind::call
                                : operation && std::ranges::all_of(expression.parts, is_arithmetic);
}

std::vector<std::span<const Translated>> cut(std::span<const Translated> statements) {
  std::vector<std::span<const Translated>> pieces;
  NameSet integers;
  NameSet computed;
  std::size_t start = 0;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (statements[i].source == nullptr) continue;
    NameSet read;
    add_read_by_declarations(*statements[i].source, read);
    if (std::ranges::any_of(read,
                            [&](const auto& name) { return integers.contains(name) && computed.contains(name); })) {
      pieces.push_back(statements.subspan(start, i - start));
      start = i;
      computed.clear();
    }
    add_assigned(*statements[i].source, computed);
    if (const Declaration* declared = declaration_of(statements[i])) {
      if (declared->type.integral()) integers.insert(declared->name.text);
      if (!is_arithmetic(declared->value)) computed.insert(declared->name.text);
    }
  }
  if (start < statements.size()) pieces.push_back(statements.subspan(start));
  return pieces;
}

NameSet written_in(std::span<const Translated> statements) {
  NameSet names;
  for (const Translated& one : statements) {
    if (one.source != nullptr) add_assigned(*one.source, names);
    if (const Declaration* declared = declaration_of(one)) names.insert(declared->name.text);
  }
  return names;
}

ast::Block::value_type report(const std::string& name, const ast::Expr& value) {
  return make_statement(value->span, ast::Record{{name, value->span}, value, true});
}

}  // namespace

std::string size_name(std::string_view variable, std::size_t dimension) {
  return fmt::format("size {} of {}", dimension + 1, variable);
}

std::vector<Stage> split_into_stages(const std::vector<Translated>& statements, const ast::File& base) {
  std::vector<Stage> stages;
  std::vector<DataDeclaration> data = base.data;
  // The variables that have no final value yet, each with the name of the data that holds its latest.
  std::vector<std::pair<const Declaration*, std::string>> open;
  for (const std::span<const Translated> piece : cut(statements)) {
    Stage stage{.file = base};
    stage.file.data = data;
    ast::Block& body = stage.file.model.body;
    for (const auto& [declared, latest] : open) {
      const auto& [name, span] = declared->name;
      body.push_back(make_statement(span, ast::Declare{declared->name, declared->type.element()}));
      body.push_back(make_statement(span, ast::Assign{make_name(span, name), make_name(span, latest)}));
    }
    for (const Translated& one : piece) {
      body.insert(body.end(), one.code.begin(), one.code.end());
      const Declaration* declared = declaration_of(one);
      if (declared == nullptr) continue;
      open.emplace_back(declared, "");
      const std::vector<ast::Expr>& sizes = std::get<ast::Declare>(one.code[0]->node).sizes;
      for (std::size_t d = 0; d < sizes.size(); ++d)
        body.push_back(report(size_name(declared->name.text, d), sizes[d]));
    }
    const NameSet later = written_in({std::to_address(piece.end()), std::to_address(statements.end())});
    for (auto& [declared, latest] : open) {
      const auto& [name, span] = declared->name;
      latest = later.contains(name) ? fmt::format("{}@{}", name, stages.size()) : name;
      body.push_back(report(latest, make_name(span, name)));
      data.push_back({.name = latest,
                      .span = span,
                      .kind = declared->type.integral() ? DataDeclaration::Kind::integer : DataDeclaration::Kind::real,
                      .sizes = std::vector<Formula>(declared->sizes.size())});
      stage.outputs.push_back({data.back(), name});
    }
    std::erase_if(open, [](const auto& one) { return one.second == one.first->name.text; });
    body.push_back(make_statement(base.model.name.span, ast::Return{}));
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace mote::frontend::stan
