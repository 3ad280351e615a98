// A parameter is a draw. It is from the prior that the model block gives it, where that leaves the posterior as it is,
// and else from Flat, with its priors as observations.
#include <algorithm>
#include <ranges>
#include <utility>

#include "frontend/stan/coverage.hpp"
#include "frontend/stan/translator.hpp"

namespace mote::frontend::stan {

struct Translator::Parameter {
  const Statement* statement;
  ast::Declare declare;
  ast::Expr low;
  ast::Expr high;
  // The variables that its bounds and its distribution read.
  std::set<std::string> needs;
  ast::Expr distribution;
  // Where loops give the prior: the part that one iteration draws, and those loops without their bodies.
  ast::Expr part;
  std::vector<ast::For> loops;
  Span span;
  // Whether its offset or its multiplier depends on other parameters.
  bool scaled = false;
  bool drawn = false;

  [[nodiscard]] const std::string& name() const { return declare.name.text; }
};

namespace {

using NameSet = std::set<std::string>;
using Support = Family::Support;

bool is_number(const ast::Expr& expression, double value) {
  const auto* literal = std::get_if<ast::Literal>(&expression->node);
  return literal != nullptr && literal->value == ast::Literal{value}.value;
}

bool calls(const Expression& expression, std::string_view suffix) {
  return (expression.kind == Expression::Kind::call && expression.text.ends_with(suffix)) ||
         std::ranges::any_of(expression.parts, [&](const Expression& part) { return calls(part, suffix); });
}

}  // namespace

bool Translator::all_declared_by(const NameSet& names, Section last) const {
  return std::ranges::all_of(names, [&](const std::string& name) {
    const Variable* variable = find(name);
    return variable != nullptr && variable->section <= last;
  });
}

// Null if cutting the law to the parameter's bounds would divide it by a mass that depends on other parameters.
ast::Expr Translator::prior(const Parameter& parameter, const Type& part, const Sampling& sampling, bool fixed) {
  const Declaration& declared = parameter.statement->declaration;
  const Family& family = *family_named(sampling.family);
  const Arguments arguments = translate_all(sampling.arguments);
  // Only its length is read, and the parameter has no value yet.
  const ast::Expr sized =
      family.fills.empty()
          ? nullptr
          : templates_.expression("reals__(n, fun i -> 0.0)", {{"n", parameter.declare.sizes.back()}}, sampling.span);
  const Law whole = law(family, arguments, sized, sampling.span);
  if (!family.fills.empty()) return whole.batched && part.arrays != 1 ? nullptr : whole.code;
  if (whole.batched && part.rank() != 1) return nullptr;
  if (const auto ends = sampling.truncation; !ends.empty()) {
    const bool to_bounds = same(ends[0], declared.lower) && same(ends[1], declared.upper);
    return to_bounds ? make_call(sampling.span, "Truncated", {whole.code, parameter.low, parameter.high}) : nullptr;
  }

  const bool free_above = !declared.upper.present();
  const bool from_zero = is_number(parameter.low, 0);
  const bool inside_above = free_above || (family.support == Support::unit && is_number(parameter.high, 1));
  const bool inside_below = !declared.lower.present() ||
                            (from_zero && (family.support == Support::positive || family.support == Support::unit));
  const bool same_ends = family.name == "uniform" && same(sampling.arguments[0], declared.lower) &&
                         same(sampling.arguments[1], declared.upper);
  if ((inside_above && inside_below) || same_ends) return whole.code;
  if ((family.name == "normal" || family.name == "cauchy") && from_zero && free_above &&
      is_number(promoted(arguments[0]).code, 0)) {
    return make_call(sampling.span, family.name == "normal" ? "HalfNormal" : "HalfCauchy", {arguments[1].code});
  }
  return fixed ? make_call(sampling.span, "Truncated", {whole.code, parameter.low, parameter.high}) : nullptr;
}

void Translator::adopt_priors(std::span<const Statement> statements, std::vector<const Statement*>& loops,
                              std::vector<Parameter>& all) {
  for (const Statement& statement : statements) {
    if (statement.kind == Statement::Kind::block) {
      adopt_priors(statement.body, loops, all);
    } else if (counts_from_one(statement) && !functions_.contains(statement.parts[1].text)) {
      scopes_.emplace_back();
      introduce(statement.declaration.name, int_type, false);
      loops.push_back(&statement);
      adopt_priors(statement.body, loops, all);
      loops.pop_back();
      scopes_.pop_back();
    } else {
      adopt_prior(statement, loops, all);
    }
  }
}

void Translator::adopt_prior(const Statement& statement, std::span<const Statement* const> loops,
                             std::vector<Parameter>& all) {
  const auto sampling = sampling_of(statement);
  const Family* family = sampling ? family_named(sampling->family) : nullptr;
  if (!sampling || family == nullptr) return;
  const Expression& outcome = *sampling->outcome;
  const bool flattened =
      outcome.kind == Expression::Kind::call && outcome.text == "to_vector" && outcome.parts.size() == 1;
  const Expression& place = flattened ? outcome.parts[0] : outcome;
  const Expression& variable = root_of(place);
  const auto parameter = std::ranges::find(all, variable.text, &Parameter::name);
  if (variable.kind != Expression::Kind::name || parameter == all.end() || parameter->distribution) return;
  const Declaration& declared = parameter->statement->declaration;
  const auto dimensions = swept_dimensions(place, declared, loops);
  if (!dimensions) return;
  const bool in_parts = &place != &variable;
  const auto has_elements = [&](const Expression& end) { return end.present() && translate(end).type.rank() > 0; };
  if (in_parts && (parameter->scaled || has_elements(declared.lower) || has_elements(declared.upper))) return;
  const Typed part = translate(place);
  const bool scalars = family->support != Support::other && !declared.word->structured;
  const bool fills = family->fills == (declared.word->structured ? declared.word->name : "vector") &&
                     sampling->truncation.empty() && !flattened && !declared.lower.present() &&
                     !declared.upper.present() && !parameter->scaled;
  const bool by_column = std::ranges::count(*dimensions, declared.sizes.size() - 1) > 0;
  if ((!scalars && (!fills || by_column)) || !Pattern{family->outcome}.accepts(translate(outcome).type, {})) return;

  NameSet needs = parameter->needs;
  for (const Expression& argument : sampling->arguments) {
    if (calls(argument, "_lp")) return;
    add_variables(argument, needs);
  }
  for (const Statement* loop : loops) needs.erase(loop->declaration.name.text);
  NameSet reached = needs;
  for (std::size_t size = 0; std::exchange(size, reached.size()) != reached.size();) {
    for (const Parameter& other : all) {
      if (reached.contains(other.name())) reached.insert(other.needs.begin(), other.needs.end());
    }
  }
  if (reached.contains(variable.text) || !all_declared_by(needs, Section::parameters)) return;
  parameter->distribution = prior(*parameter, part.type, *sampling, all_declared_by(needs, Section::transformed_data));
  if (!parameter->distribution) return;
  if (in_parts) parameter->part = part.code;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const Span& span = loops[i]->parts[1].span;
    parameter->loops.push_back(
        {loops[i]->declaration.name, templates_.expression("1", {}, span),
         templates_.expression("n + 1", {{"n", parameter->declare.sizes[(*dimensions)[i]]}}, span)});
  }
  parameter->needs = needs;
  parameter->span = statement.span;
  adopted_.insert(&statement);
}

// What is drawn is the parameter before it is scaled, which takes the funnel out of a hierarchy as it does in Stan.
void Translator::append_scaled_draw(const Parameter& parameter, ast::Block& into) {
  const Declaration& declared = parameter.statement->declaration;
  const Span& span = parameter.span;
  const auto or_else = [&](const Expression& given, std::string_view usual) {
    return given.present() ? bound(given, declared.type, 0, span) : templates_.expression(usual, {}, span);
  };
  const ast::Expr offset = or_else(declared.offset, "0.0");
  const ast::Expr multiplier = or_else(declared.multiplier, "1.0");
  const auto evaluate = [&](std::string_view code, const Bindings& bindings) {
    into.push_back(
        make_statement(span, ast::Evaluate{templates_.expression(code, bindings, parameter.statement->span)}));
  };
  evaluate(R"(require__(m > 0, "a multiplier must be positive, but is ", m))", {{"m", multiplier}});

  ast::Declare unscaled = parameter.declare;
  unscaled.name.text += "@unscaled";
  const ast::Expr raw = make_name(declared.name.span, unscaled.name.text);
  const ast::Expr law =
      parameter.distribution
          ? templates_.expression("Affine(law, -o / m, 1.0 / m)",
                                  {{"law", parameter.distribution}, {"o", offset}, {"m", multiplier}}, span)
          : make_call(span, "Flat", {parameter.low, parameter.high});
  into.push_back(make_statement(span, ast::Draw{raw, unscaled, law}));
  if (!parameter.distribution) evaluate("factor(log(m) + 0.0 * x)", {{"m", multiplier}, {"x", raw}});
  into.push_back(make_statement(span, parameter.declare));
  const ast::Expr value = templates_.expression("o + m * x", {{"o", offset}, {"m", multiplier}, {"x", raw}}, span);
  into.push_back(make_statement(span, ast::Assign{make_name(declared.name.span, parameter.name()), value}));
}

void Translator::append_draw(std::vector<Parameter>& all, Parameter& parameter, ast::Block& into) {
  if (std::exchange(parameter.drawn, true)) return;
  for (Parameter& other : all) {
    if (parameter.needs.contains(other.name())) append_draw(all, other, into);
  }
  const Declaration& declared = parameter.statement->declaration;
  if (parameter.scaled) return append_scaled_draw(parameter, into);
  if (parameter.part) {
    auto draw =
        make_statement(parameter.span, ast::Draw{.target = parameter.part, .distribution = parameter.distribution});
    for (ast::For loop : std::views::reverse(parameter.loops)) {
      loop.body = {draw};
      draw = make_statement(parameter.span, std::move(loop));
    }
    into.insert(into.end(), {make_statement(parameter.statement->span, parameter.declare), draw});
    return;
  }
  if (declared.word->structured && !parameter.distribution) {
    // Where the draws are elements of the Cholesky factor, their addresses say so.
    const bool factored = declared.word->name.ends_with("_matrix");
    Declaration drawn = declared;
    if (factored) drawn.name.text += "@cholesky";
    into.push_back(make_statement(parameter.span, declare(drawn)));
    std::ranges::move(for_each_structure(drawn, "draw", {}), std::back_inserter(into));
    if (!factored) return;
    const auto& [name, span] = declared.name;
    into.push_back(make_statement(parameter.span, parameter.declare));
    into.push_back(
        make_statement(parameter.span, ast::Assign{make_name(span, name), make_name(span, drawn.name.text)}));
    return;
  }
  if (!parameter.distribution) {
    // Only bounds that are written as numbers are sure to be finite.
    const auto finite = [](const Expression& end) { return end.present() && !calls(end, "_infinity"); };
    const bool proper = parameter.needs.empty() && finite(declared.lower) && finite(declared.upper);
    parameter.distribution = make_call(parameter.span, proper ? "Uniform" : "Flat", {parameter.low, parameter.high});
  }
  const ast::Expr target = make_name(declared.name.span, parameter.name());
  into.push_back(make_statement(parameter.span, ast::Draw{target, parameter.declare, parameter.distribution}));
}

ast::Block Translator::parameters() {
  section_ = Section::parameters;
  std::vector<Parameter> all;
  for (const Statement& statement : program_[section_]) {
    require_bare_declaration(statement);
    const Declaration& declared = statement.declaration;
    if (declared.type.integral()) throw Error(statement.span, "a parameter cannot be an integer");
    all.push_back({.statement = &statement,
                   .declare = declare(declared),
                   .low = bound(declared.lower, declared.type, -1, statement.span),
                   .high = bound(declared.upper, declared.type, 1, statement.span),
                   .span = statement.span});
    add_variables(declared.lower, all.back().needs);
    add_variables(declared.upper, all.back().needs);
    NameSet scaling;
    add_variables(declared.offset, scaling);
    add_variables(declared.multiplier, scaling);
    all.back().scaled = !all_declared_by(scaling, Section::transformed_data);
    if (all.back().scaled) all.back().needs = scaling;
    introduce(declared.name, declared.type, false);
  }
  std::vector<const Statement*> loops;
  adopt_priors(program_[Section::model], loops, all);
  ast::Block draws;
  for (Parameter& parameter : all) append_draw(all, parameter, draws);
  return draws;
}

}  // namespace mote::frontend::stan
