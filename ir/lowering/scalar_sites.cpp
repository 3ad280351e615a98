// The sites that have no law: factors, conditions, reports and probes.
#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/naming.hpp"
#include "ir/lowering/operators.hpp"
#include "ir/lowering/sites.hpp"

namespace mote::ir {
namespace {

void emit_scalar_site(Context& context, Site site, const Indices& indices, Value value, const Span& span) {
  const Operation operation = site.operation;
  emit_site(context.builder, operation,
            {.id = context.add_site(std::move(site), span), .indices = indices, .value = value});
}

}  // namespace

void emit_factor(Context& context, const Term& log_weight, const Span& span) {
  require_numeric(log_weight, span);
  if (context.in_guide()) throw Error(span, "a guide only draws, and cannot change the weight");
  for_each_element(context, log_weight.shape(), [&](const Indices& at) {
    const Real term(widen(element(context, log_weight, at, span), Type::real));
    if (context.rejects) context.condition(term < infinity, span);
    emit_scalar_site(context, {.operation = Operation::factor}, {}, term, span);
  });
}

void emit_condition(Context& context, const Term& holds, const Span& span) {
  require_numeric(holds, span);
  if (context.in_guide()) throw Error(span, "a guide only draws, and cannot change the weight");
  for_each_element(context, holds.shape(),
                   [&](const Indices& at) { context.condition(truth(element(context, holds, at, span), span), span); });
}

bool is_reportable(const Term& value) {
  return value.is_numeric() || (value.as<TupleForm>() != nullptr && std::ranges::all_of(value.parts(), is_reportable));
}

void emit_report(Context& context, const Name& name, const Term& value, bool result, const Span& span) {
  if (value.as<TupleForm>() != nullptr) {
    for (std::size_t i = 0; i < value.parts().size(); ++i)
      emit_report(context, with_part(name, i), value[i], result, span);
    return;
  }
  if (!value.is_numeric())
    throw Error(span, "only numbers, arrays and pairs can be reported, but this is " + describe(value));
  require_numeric(value, span);
  context.builder.branch(context.intact ? Bool(context.intact->load()) : true, [&] {
    for_each_element(context, value.shape(), [&](const Indices& at) {
      const Name full = with_indices(context, name, at, value.shape());
      emit_scalar_site(context, {.operation = Operation::record, .address = full.address, .result = result},
                       full.values, element(context, value, at, span), span);
    });
  });
}

void emit_probe(Context& context, const Term& value, const Span& span) {
  if (!value.is_numeric()) {
    for (const Term& part : value.parts()) emit_probe(context, part, span);
    return;
  }
  require_numeric(value, span);
  for_each_element(
      context, value.shape(),
      [&](const Indices& at) {
        emit_scalar_site(context, {.operation = Operation::probe}, {}, element(context, value, at, span), span);
      },
      1);
}

}  // namespace mote::ir
