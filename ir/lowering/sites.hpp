// Emits draws, observations and reports, one site for all the elements of an array.
#pragma once

#include "ir/lowering/subscripts.hpp"

namespace mote::ir {

// What `~`, `sample` or `observe` asks for.
struct Request {
  Span span;
  // The address, before the indices of any element.
  Name name;
  Term measure;
  Term proposal;
  // The variable that a draw assigns.
  std::string variable;
  // The array of which a selection is drawn or observed; unset if the measure alone gives the shape.
  Term whole;
  Selection selection;

  enum class Source : std::uint8_t {
    // A draw, unless its address is given.
    draw,
    // `whole` is data, whose missing elements are drawn and reported.
    data,
    // `whole` holds the observed values.
    value,
    // The address must be given.
    given,
  };
  Source source = Source::draw;
};

// Returns the values, unless they are data.
Term emit_request(Context& context, const Request& request);

void emit_factor(Context& context, const Term& log_weight, const Span& span);
void emit_condition(Context& context, const Term& holds, const Span& span);
// Reports every number in the term. `result` marks what is reported once, at the end.
void emit_report(Context& context, const Name& name, const Term& value, bool result, const Span& span);
// Whether the term holds nothing but numbers.
bool is_reportable(const Term& value);
void emit_probe(Context& context, const Term& value, const Span& span);

}  // namespace mote::ir
