#include <fmt/format.h>

#include <algorithm>
#include <mote/suggestion.hpp>

#include "frontend/stan/translator.hpp"

namespace mote::frontend::stan {
namespace {

struct Suffix {
  std::string_view text;
  // In terms of the law and the outcome `y`.
  std::string_view code;
};

constexpr auto suffixes = std::to_array<Suffix>({{"_lpdf", "total__(log_density(law, y))"},
                                                 {"_lpmf", "total__(log_density(law, y))"},
                                                 {"_lcdf", "total__(log_cdf(law, y))"},
                                                 {"_lccdf", "total__(log_ccdf(law, y))"},
                                                 {"_cdf", "exp(total__(log_cdf(law, y)))"},
                                                 {"_rng", ""}});

const Suffix* suffix_of(std::string_view name) {
  const auto* found = std::ranges::find_if(suffixes, [&](const Suffix& one) { return name.ends_with(one.text); });
  return found == suffixes.end() ? nullptr : found;
}

// The family of a name such as `normal_lpdf`, or null.
const Family* family_of(std::string_view name) {
  const Suffix* suffix = suffix_of(name);
  return suffix != nullptr ? find_family(name.substr(0, name.size() - suffix->text.size())) : nullptr;
}

// Constants are never left out, so `_lupdf` is `_lpdf`.
std::string normalised(std::string name) {
  if (name.ends_with("_lupdf") || name.ends_with("_lupmf")) name.erase(name.size() - 4, 1);
  return name;
}

std::vector<Type> types_of(std::span<const Typed> arguments) {
  std::vector<Type> types;
  for (const Typed& argument : arguments) types.push_back(argument.type);
  return types;
}

Error mismatch(std::string_view name, std::span<const Typed> arguments, const Span& span) {
  std::vector<std::string> types;
  for (const Typed& argument : arguments) types.push_back(argument.type.text());
  return {span, fmt::format("there is no `{}` for ({}) that mote covers", name, fmt::join(types, ", "))};
}

std::optional<Bindings> match(std::span<const Pattern> patterns, std::span<const Typed> arguments) {
  if (patterns.size() != arguments.size()) return std::nullopt;
  Bindings bindings;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    if (!patterns[i].accepts(arguments[i].type, arguments[0].type)) return std::nullopt;
    bindings.emplace(patterns[i].name, (patterns[i].promotes() ? promoted(arguments[i]) : arguments[i]).code);
  }
  return bindings;
}

// How many of the arguments must become reals, or nothing if they do not fit.
std::optional<int> promotions(const Function& function, std::span<const Typed> arguments) {
  if (function.parameters.size() != arguments.size()) return std::nullopt;
  int count = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].type.converts_to(function.parameters[i].type)) return std::nullopt;
    count += static_cast<int>(arguments[i].type != function.parameters[i].type);
  }
  return count;
}

}  // namespace

std::optional<Sampling> sampling_of(const Statement& statement) {
  const std::span parts(statement.parts);
  if (statement.kind == Statement::Kind::distribution) {
    return Sampling{parts.data(), parts[1].text, parts[1].parts, parts.subspan(2), parts[1].span};
  }
  if (statement.kind != Statement::Kind::increment || parts[0].kind != Expression::Kind::call) return std::nullopt;
  const std::string name = normalised(parts[0].text);
  if ((!name.ends_with("_lpdf") && !name.ends_with("_lpmf")) || parts[0].parts.empty()) return std::nullopt;
  const std::span arguments(parts[0].parts);
  return Sampling{arguments.data(), name.substr(0, name.rfind('_')), arguments.subspan(1), {}, parts[0].span};
}

bool Translator::is_function(const std::string& name) const {
  return functions_.contains(name) || family_of(name) != nullptr ||
         std::ranges::any_of(overloads(), [&](const Overload& one) { return has_name(one, name); });
}

const Family* Translator::family_named(const std::string& name) const {
  return functions_.contains(name + "_lpdf") || functions_.contains(name + "_lpmf") ? nullptr : find_family(name);
}

void Translator::require_known(const std::string& name, const Span& span) const {
  if (is_function(name)) return;
  if (name.starts_with("integrate_ode") || name.starts_with("ode_") || name.starts_with("dae")) {
    throw Error(span, fmt::format("mote does not cover `{}`, or any solver of differential equations", name));
  }
  std::vector<std::string> known;
  for (const auto& entry : functions_) known.push_back(entry.first);
  for (const Overload& one : overloads()) known.emplace_back(one.names.substr(one.names.rfind(' ') + 1));
  if (const Suffix* suffix = suffix_of(name)) {
    for (const Family& family : families()) known.push_back(fmt::format("{}{}", family.name, suffix->text));
  }
  throw Error(span, fmt::format("`{}` is not defined in this program, and is none of the Stan functions that mote "
                                "covers{}",
                                name, suggestion(name, known)));
}

void Translator::require_allowed(const std::string& name, const Span& span) const {
  if (name.ends_with("_rng") && section_ != Section::transformed_data && section_ != Section::generated_quantities &&
      !in_function("_rng")) {
    throw Error(span,
                fmt::format("only transformed data, generated quantities and `_rng` functions may call `{}`", name));
  }
  if ((name.ends_with("_lp") || name.ends_with("_jacobian")) && !may_weigh()) {
    throw Error(span, fmt::format("only transformed parameters, the model and `_lp` functions may call `{}`", name));
  }
}

bool Translator::may_weigh() const {
  return section_ == Section::model || section_ == Section::transformed_parameters || in_function("_lp") ||
         in_function("_jacobian");
}

// All the terms are one slice, since a particle has no threads to share them among.
Typed Translator::reduce_sum(const Expression& expression) {
  const std::span parts(expression.parts);
  const Span& span = expression.span;
  if (parts.size() < 3 || parts[0].kind != Expression::Kind::name || !functions_.contains(normalised(parts[0].text))) {
    throw Error(span,
                fmt::format("`{}` takes one of this program's functions, an array and a grain size", expression.text));
  }
  const Typed terms = translate(parts[1]);
  if (terms.type.arrays == 0)
    throw Error(parts[1].span, "the terms must be an array, but this is " + terms.type.text());
  translate_as(parts[2], int_type, "the grain size");
  const Typed count = call("size", {terms}, span);
  Arguments arguments{terms, {templates_.expression("1", {}, span), int_type}, count};
  std::ranges::move(translate_all(parts.subspan(3)), std::back_inserter(arguments));
  const Typed total = call(normalised(parts[0].text), arguments, span);
  if (total.type != real_type) throw Error(parts[0].span, "this function must return real");
  const ast::Expr none = templates_.expression("0.0", {}, span);
  return {make_expression(span, ast::Conditional{count.code, total.code, none}), real_type};
}

Typed Translator::call(const Expression& expression) {
  const std::string name = normalised(expression.text);
  if (name == "reduce_sum" || name == "reduce_sum_static") return reduce_sum(expression);
  require_known(name, expression.span);
  require_allowed(name, expression.span);
  return call(name, translate_all(expression.parts), expression.span);
}

Typed Translator::call(const std::string& name, const Arguments& arguments, const Span& span) {
  if (auto result = call_defined(name, arguments, span)) return *result;
  for (const Overload& overload : overloads()) {
    if (!has_name(overload, name)) continue;
    const auto bindings = match(patterns_of(overload.parameters), arguments);
    if (!bindings) continue;
    if (const auto type = result_type(overload.result, types_of(arguments))) {
      return {templates_.expression(overload.code, *bindings, span), *type};
    }
  }
  if (const Family* family = family_of(name)) return call_family(*family, name, arguments, span);
  throw mismatch(name, arguments, span);
}

std::optional<Typed> Translator::call_defined(const std::string& name, const Arguments& arguments,
                                              const Span& span) const {
  std::multimap<int, const Defined*> fits;
  for (auto [one, end] = functions_.equal_range(name); one != end; ++one) {
    if (const auto count = promotions(*one->second.function, arguments)) fits.emplace(*count, &one->second);
  }
  if (fits.empty()) return std::nullopt;
  const auto [least, best] = *fits.begin();
  if (fits.count(least) > 1) throw Error(span, fmt::format("two definitions of `{}` fit this call equally", name));
  std::vector<ast::Expr> values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    values.push_back((best->function->parameters[i].type.integral() ? arguments[i] : promoted(arguments[i])).code);
  }
  return Typed{make_call(span, best->name, values), best->function->result};
}

Translator::Law Translator::law(const Family& family, std::span<const Typed> arguments, const ast::Expr& y,
                                const Span& span) {
  const std::vector<Pattern> patterns = patterns_of(family.parameters);
  auto bindings = match(patterns, arguments);
  if (!bindings) {
    throw Error(span, fmt::format("{}; it takes ({})", mismatch(family.name, arguments, span).diagnostic().message,
                                  family.parameters));
  }
  if (family.code.find("(y)") != std::string_view::npos) {
    if (!y) throw mismatch(fmt::format("{}_rng", family.name), arguments, span);
    bindings->emplace("y", y);
  }
  Law result{templates_.expression(family.code, *bindings, span)};
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    result.batched = result.batched || patterns[i].is_batch(arguments[i].type);
  }
  return result;
}

ast::Expr Translator::outcome(const Family& family, const Typed& value) {
  const Span& span = value.code->span;
  if (!Pattern{family.outcome}.accepts(value.type, {})) {
    throw Error(span, fmt::format("`{}` is a distribution of {}, but this is {}", family.name, family.outcome,
                                  value.type.text()));
  }
  if (family.shift == 0) return value.code;
  return templates_.expression(fmt::format("y - {}", family.shift), {{"y", value.code}}, span);
}

Typed Translator::call_family(const Family& family, const std::string& name, const Arguments& arguments,
                              const Span& span) {
  if (const std::string_view code = suffix_of(name)->code; !code.empty()) {
    if (arguments.empty()) throw mismatch(name, arguments, span);
    const ast::Expr y = outcome(family, arguments[0]);
    const Law scored = law(family, std::span(arguments).subspan(1), y, span);
    return {templates_.expression(code, {{"law", scored.code}, {"y", y}}, span), real_type};
  }
  const Law drawn = law(family, arguments, nullptr, span);
  ast::Expr value = make_call(span, "sample", {make_string(span, templates_.address(name, span)), drawn.code});
  if (family.shift != 0) value = templates_.expression(fmt::format("y + {}", family.shift), {{"y", value}}, span);
  Type type = family.outcome == "ints" ? int_type : real_type;
  if (family.outcome == "vectors") type.base = Type::Base::vector;
  if (family.outcome == "matrix") type.base = Type::Base::matrix;
  type.arrays = static_cast<int>(drawn.batched);
  return {value, type};
}

}  // namespace mote::frontend::stan
