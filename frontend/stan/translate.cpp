#include "frontend/stan/translate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/stan/parser.hpp"
#include "frontend/stan/translator.hpp"

namespace mote::frontend::stan {
namespace {

void extend(ast::Block& block, const ast::Block& more) { block.insert(block.end(), more.begin(), more.end()); }

std::string signature_of(const Function& function) {
  std::vector<std::string> types;
  for (const Declaration& parameter : function.parameters) types.push_back(parameter.type.text());
  return fmt::format("{}({})", function.name.text, fmt::join(types, ", "));
}

bool always_leaves(const Statement& statement) {
  using enum Statement::Kind;
  if (statement.kind == if_else)
    return statement.body.size() == 2 && std::ranges::all_of(statement.body, always_leaves);
  return statement.kind == leave || (statement.kind == message && statement.text != "print") ||
         std::ranges::any_of(statement.body, always_leaves);
}

bool calls_own_function(const Expression& expression, const Program& program) {
  const auto is_called = [&](const Function& function) { return function.name.text == expression.text; };
  return (expression.kind == Expression::Kind::call && std::ranges::any_of(program.functions, is_called)) ||
         std::ranges::any_of(expression.parts,
                             [&](const Expression& part) { return calls_own_function(part, program); });
}

// A size that one of the program's functions computes becomes transformed data, and so a constant to the lowering.
void hoist_sizes(Program& program) {
  std::vector<Statement>& prepared = program.sections.at(static_cast<std::size_t>(Section::transformed_data));
  const auto hoist = [&](Statement& statement) {
    for (Expression& size : statement.declaration.sizes) {
      if (!calls_own_function(size, program)) continue;
      const Expression name{Expression::Kind::name, size.span, fmt::format("size{}__", prepared.size())};
      const Declaration declared{.name = {name.text, size.span},
                                 .word = find_type_word("int"),
                                 .type = int_type,
                                 .value = std::exchange(size, name)};
      prepared.push_back({.kind = Statement::Kind::declaration, .span = name.span, .declaration = declared});
    }
  };
  for (Statement& statement : std::exchange(prepared, {})) {
    hoist(statement);
    prepared.push_back(std::move(statement));
  }
  for (const Section section : {Section::parameters, Section::transformed_parameters, Section::generated_quantities})
    std::ranges::for_each(program.sections.at(static_cast<std::size_t>(section)), hoist);
}

}  // namespace

Translator::Translator(const Program& program, const std::shared_ptr<const Source>& source)
    : program_(program),
      file_{.source = source, .model = {.name = {"model", {source, 0, 0}}}, .language = ast::Language::stan},
      scopes_(1) {}

const Translator::Variable* Translator::find(const std::string& name) const {
  for (const auto& scope : scopes_) {
    if (const auto found = scope.find(name); found != scope.end()) return &found->second;
  }
  return nullptr;
}

void Translator::introduce(const ast::Identifier& name, const Type& type, bool assignable) {
  if (const Variable* earlier = find(name.text)) {
    throw Error(name.span, fmt::format("`{}` is already declared, on line {}", name.text, earlier->span.line()));
  }
  scopes_.back().emplace(name.text, Variable{type, name.span, section_, assignable});
}

bool Translator::in_function(std::string_view suffix) const {
  return function_ != nullptr && function_->name.text.ends_with(suffix);
}

void Translator::define_functions() {
  std::map<std::string, int> counts;
  std::set<std::string> signatures;
  for (const Function& function : program_.functions) {
    if (!function.body) continue;
    ++counts[function.name.text];
    if (!signatures.insert(signature_of(function)).second) {
      throw Error(function.name.span, fmt::format("`{}` is defined twice", signature_of(function)));
    }
  }
  for (const Function& function : program_.functions) {
    const auto& [name, span] = function.name;
    if (!signatures.contains(signature_of(function))) {
      throw Error(span, fmt::format("`{}` has no body, and mote does not cover functions written in C++", name));
    }
    const bool plain = counts[name] == 1 && !is_used_by_library(name);
    if (function.body) functions_.emplace(name, Defined{&function, plain ? name : signature_of(function)});
  }
  for (const auto& [name, defined] : functions_) file_.functions.push_back(definition(defined));
}

ast::Function Translator::definition(const Defined& defined) {
  function_ = defined.function;
  ast::Function result{.name = {defined.name, function_->name.span}};
  scopes_.emplace_back();
  for (const Declaration& parameter : function_->parameters) {
    introduce(parameter.name, parameter.type, false);
    result.parameters.push_back(parameter.name);
  }
  if (const auto& body = function_->body) {
    result.body = block({&*body, 1});
    if (function_->result != Type() && !always_leaves(*body)) {
      throw Error(result.name.span, fmt::format("`{}` may end without returning a value", function_->name.text));
    }
  }
  scopes_.pop_back();
  function_ = nullptr;
  return result;
}

ast::Block Translator::top_level(Section section, Enforcement enforcement) {
  section_ = section;
  ast::Block code;
  for (const Statement& statement : program_[section]) append(statement, code);
  for (const Statement& statement : program_[section]) append_checks(statement.declaration, enforcement, code);
  return code;
}

void Translator::report(Section section, ast::Block& into) const {
  for (const Statement& statement : program_[section]) {
    if (statement.kind != Statement::Kind::declaration) continue;
    const ast::Identifier& name = statement.declaration.name;
    into.push_back(make_statement(statement.span, ast::Record{name, make_name(name.span, name.text), true}));
  }
}

Translation Translator::run() {
  define_functions();

  section_ = Section::data;
  ast::Block start;
  Translated data_checks;
  for (const Statement& statement : program_[Section::data]) {
    declare_data(statement);
    check_data(statement.declaration, assume, start);
    check_data(statement.declaration, require, data_checks.code);
  }

  section_ = Section::transformed_data;
  std::vector<Translated> preparation;
  if (!data_checks.code.empty()) preparation.push_back(std::move(data_checks));
  Translated final_checks;
  for (const Statement& statement : program_[section_]) {
    append(statement, preparation.emplace_back(Translated{.source = &statement}).code);
    extend(start, preparation.back().code);
    append_checks(statement.declaration, require, final_checks.code);
  }
  extend(start, final_checks.code);
  if (!final_checks.code.empty()) preparation.push_back(std::move(final_checks));

  ast::Block body = parameters();
  extend(body, top_level(Section::transformed_parameters, assume));
  section_ = Section::model;
  extend(body, block(program_[section_]));
  const Span& nowhere = file_.model.name.span;
  report(Section::parameters, body);
  report(Section::transformed_parameters, body);
  body.push_back(make_statement(nowhere, ast::Evaluate{make_call(nowhere, "generate__", {})}));
  extend(body, top_level(Section::generated_quantities, require));
  report(Section::generated_quantities, body);
  body.push_back(make_statement(nowhere, ast::Return{}));

  std::ranges::copy(templates_.functions(), std::back_inserter(file_.functions));
  Translation result{.stages = split_into_stages(preparation, file_)};
  result.whole = result.prepared = file_;
  extend(result.whole.model.body = start, body);
  result.prepared.model.body = body;
  for (const Stage& stage : result.stages) {
    for (const Stage::Output& output : stage.outputs) result.prepared.data.push_back(output.declaration);
  }
  return result;
}

Translation translate(const std::shared_ptr<const Source>& source) {
  Program program = parse(source);
  if (std::ranges::all_of(program.sections, &std::vector<Statement>::empty)) {
    throw Error({source, 0, 0}, "this file has no model");
  }
  hoist_sizes(program);
  return Translator(program, source).run();
}

}  // namespace mote::frontend::stan
