#include "ir/lowering/stan_builtins.hpp"

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/linear_algebra.hpp"
#include "ir/lowering/operators.hpp"
#include "ir/lowering/sites.hpp"
#include "ir/math/special.hpp"

namespace mote::ir {
namespace {

Term total(Context& context, const Terms& x, const Span& span) {
  return x[0].is_array() ? sum(context, x[0], span) : x[0];
}

// The strings and values after the condition make the message.
Term require(Context& context, const Terms& x, const Span& span) {
  for_each_element(context, x[0].shape(), [&](const Indices& at) {
    std::string message;
    std::vector<Value> details;
    for (const Term& part : std::span(x).subspan(1)) {
      const auto* text = part.as<TextForm>();
      message += text != nullptr ? literally(text->string->pieces[0]) : "{}";
      if (text != nullptr) continue;
      details.push_back(widen(element(context, part, at, span), std::max(part.type(), Type::integer)));
    }
    context.check(truth(element(context, x[0], at, span), span), Hazard::invalid_parameter, span, message, details);
  });
  return {};
}

Term probit(Context& context, const Terms& x, const Span& span) {
  return elementwise(context, x, Type::real, 60, span, [](const auto& values) {
    const Real p(widen(values[0], Type::real));
    const Real z = normal_quantile(log(at_least(p, format_of(p).smallest)));
    return select(p > 0 && p < 1, z, logit(p));
  });
}

Term fatal(Context& context, const Terms& x, const Span& span) {
  const bool rejects = std::exchange(context.rejects, false);
  const std::optional<Cell> intact = std::exchange(context.intact, std::nullopt);
  require(context, x, span);
  context.rejects = rejects;
  context.intact = intact;
  return {};
}

Term start_generating(Context& context, const Terms& /*x*/, const Span& /*span*/) {
  if (std::exchange(context.rejects, false))
    context.intact.emplace(context.builder, Machine::i1).store(context.builder.boolean(true));
  return {};
}

Term assume(Context& context, const Terms& x, const Span& span) {
  emit_condition(context, x[0], span);
  return {};
}

Term assume_form(Context& context, const Terms& x, const Span& span) {
  const std::size_t first = context.program.sites.size();
  emit_condition(context, x[0], span);
  for (Site& site : std::span(context.program.sites).subspan(first)) site.variable = span.text();
  return {};
}

Term positive_definite(Context& context, const Terms& x, const Span& span) {
  const Term factor = cholesky(context, x[0], span);
  const Int last = factor.shape()[0].size - 1;
  return last < 0 || Real(element(context, factor, {last, last}, span)) > 0;
}

}  // namespace

const Builtin* find_stan_builtin(std::string_view name) {
  static const std::vector<Builtin> table{
      {"total__", 1, 1, total},
      {"require__", 1, SIZE_MAX, require},
      {"assume__", 1, SIZE_MAX, assume},
      {"positive_definite__", 1, 1, positive_definite},
      {"assume_form__", 1, SIZE_MAX, assume_form},
      {"fatal__", 1, SIZE_MAX, fatal},
      {"generate__", 0, 0, start_generating},
      {"probit__", 1, 1, probit},
      {"reals__", 2, SIZE_MAX, {}},
      {"integers__", 2, SIZE_MAX, {}},
  };
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace mote::ir
