#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <mote/suggestion.hpp>

#include "frontend/stan/translator.hpp"

namespace mote::frontend::stan {
namespace {

using Kind = Expression::Kind;
using Base = Type::Base;

template <class Number>
ast::Expr literal(const Expression& expression) {
  std::string digits = expression.text;
  std::erase(digits, '_');
  Number value{};
  if (std::from_chars(digits.data(), std::to_address(digits.end()), value).ec != std::errc()) {
    throw Error(expression.span, "this number is out of range");
  }
  return make_expression(expression.span, ast::Literal{value});
}

// What is left of a type when each of its first dimensions is kept or dropped.
Type remaining(const Type& type, std::vector<bool> kept) {
  kept.resize(type.rank(), true);
  Type result{type.base, static_cast<int>(std::count(kept.begin(), kept.begin() + type.arrays, true))};
  if (type.base == Base::matrix && kept[type.arrays] != kept.back()) {
    result.base = kept.back() ? Base::row_vector : Base::vector;
  } else if (type.base >= Base::vector && !kept.back()) {
    result.base = Base::real;
  }
  return result;
}

// Promotes the values to one type.
Type unify(std::span<Typed> values) {
  Type type = values[0].type;
  for (const Typed& value : values) {
    if (value.type.promoted() != type.promoted()) {
      throw Error(value.code->span,
                  fmt::format("expected {} like the value before it, but this is {}", type.text(), value.type.text()));
    }
    if (!value.type.integral()) type = value.type;
  }
  for (Typed& value : values) value = type.integral() ? value : promoted(value);
  return type;
}

}  // namespace

Typed promoted(Typed value) {
  if (!value.type.integral()) return value;
  const Span span = value.code->span;
  const auto* literal = std::get_if<ast::Literal>(&value.code->node);
  const auto* whole = literal != nullptr ? std::get_if<std::int64_t>(&literal->value) : nullptr;
  const ast::Expr factor = make_expression(span, ast::Literal{whole != nullptr ? static_cast<double>(*whole) : 1.0});
  return {
      whole != nullptr ? factor : make_expression(span, ast::Binary{ast::BinaryOperator::multiply, factor, value.code}),
      value.type.promoted()};
}

Typed Translator::translate(const Expression& expression) {
  switch (expression.kind) {
    case Kind::integer: return {literal<std::int64_t>(expression), int_type};
    case Kind::real: return {literal<double>(expression), real_type};
    case Kind::name: return variable(expression);
    case Kind::conditional: return conditional(expression);
    case Kind::index: return indexed(expression);
    case Kind::array:
    case Kind::row: return collection(expression);
    case Kind::call: break;
    default: throw Error(expression.span, "only `print`, `reject` and `fatal_error` take a string");
  }
  Typed result = call(expression);
  if (result.type == Type()) throw Error(expression.span, fmt::format("`{}` returns no value", expression.text));
  return result;
}

Translator::Arguments Translator::translate_all(std::span<const Expression> expressions) {
  Arguments values;
  for (const Expression& expression : expressions) values.push_back(translate(expression));
  return values;
}

ast::Expr Translator::translate_as(const Expression& expression, const Type& type, std::string_view role) {
  const Typed value = translate(expression);
  if (!value.type.converts_to(type)) {
    throw Error(expression.span, fmt::format("{} must be {}, but this is {}", role, type.text(), value.type.text()));
  }
  return (type.integral() ? value : promoted(value)).code;
}

ast::Expr Translator::condition(const Expression& expression) {
  const Typed value = translate(expression);
  if (value.type.rank() > 0) throw Error(expression.span, "a condition must be int, but this is " + value.type.text());
  return value.type.integral() ? value.code : templates_.expression("x != 0", {{"x", value.code}}, expression.span);
}

ast::Expr Translator::bound(const Expression& expression, const Type& type, double side, const Span& span) {
  if (!expression.present()) return make_expression(span, ast::Literal{side * std::numeric_limits<double>::infinity()});
  const Typed value = translate(expression);
  if (value.type.rank() > 0 && !value.type.converts_to(type)) {
    throw Error(expression.span, fmt::format("{} cannot be a bound on {}", value.type.text(), type.text()));
  }
  return (type.integral() ? value : promoted(value)).code;
}

Typed Translator::variable(const Expression& name) const {
  if (const Variable* found = find(name.text)) return {make_name(name.span, name.text), found->type};
  std::vector<std::string> known;
  for (const auto& scope : scopes_) {
    for (const auto& entry : scope) known.push_back(entry.first);
  }
  throw Error(name.span, fmt::format("`{}` is not declared here{}", name.text, suggestion(name.text, known)));
}

Typed Translator::conditional(const Expression& expression) {
  const ast::Expr test = condition(expression.parts[0]);
  Arguments arms = translate_all(std::span(expression.parts).subspan(1));
  const Type type = unify(arms);
  return {make_expression(expression.span, ast::Conditional{test, arms[0].code, arms[1].code}), type};
}

Typed Translator::collection(const Expression& expression) {
  Arguments items = translate_all(expression.parts);
  if (items.empty() && expression.kind == Kind::array) throw Error(expression.span, "an array needs an element");
  Type type = items.empty() ? real_type : unify(items);
  if (expression.kind == Kind::array) {
    ++type.arrays;
  } else if (type.rank() == 0 || type == Type{Base::row_vector}) {
    type = {type.rank() == 0 ? Base::row_vector : Base::matrix};
  } else {
    throw Error(expression.span, "square brackets take scalars or row vectors, but these are " + type.text());
  }
  ast::List list;
  for (const Typed& item : items) list.items.push_back((type.integral() ? item : promoted(item)).code);
  return {make_expression(expression.span, std::move(list)), type};
}

Typed Translator::indexed(const Expression& expression) {
  const Typed array = translate(expression.parts[0]);
  std::vector<ast::Subscript> subscripts;
  std::vector<bool> kept;
  for (const Expression& part : std::span(expression.parts).subspan(1)) {
    if (std::ssize(kept) == array.type.rank()) {
      throw Error(part.span,
                  fmt::format("too many indices: `{}` is {}", expression.parts[0].span.text(), array.type.text()));
    }
    if (part.kind == Kind::range) {
      const auto end = [&](const Expression& one) {
        return one.present() ? translate_as(one, int_type, "an end of a range") : nullptr;
      };
      subscripts.push_back({end(part.parts[0]), end(part.parts[1]), true, part.span});
      kept.push_back(true);
      continue;
    }
    const Typed index = translate(part);
    if (!index.type.integral() || index.type.arrays > 1) {
      throw Error(part.span, "an index must be int or array[] int, but this is " + index.type.text());
    }
    subscripts.push_back({.low = index.code, .span = part.span});
    kept.push_back(index.type.arrays > 0);
  }
  const auto* inner = expression.parts[0].kind == Kind::index ? std::get_if<ast::Index>(&array.code->node) : nullptr;
  const auto* name = inner != nullptr ? std::get_if<ast::Name>(&inner->array->node) : nullptr;
  const Variable* root = name != nullptr ? find(name->text) : nullptr;
  const bool all_single = root != nullptr && root->type.rank() - array.type.rank() == std::ssize(inner->subscripts);
  return {make_index(expression.span, array.code, std::move(subscripts), all_single), remaining(array.type, kept)};
}

}  // namespace mote::frontend::stan
