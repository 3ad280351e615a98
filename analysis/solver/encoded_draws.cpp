// Draws in an Encoding: their supports, their densities, and the trace that the model and the guide share.
#include <algorithm>

#include "analysis/obligation.hpp"
#include "analysis/solver/encoding.hpp"

namespace mote::analysis {

std::vector<Expr> Encoding::some_address(const Event& event, const Frame& frame) {
  std::vector<Expr> address = values(event.indices, frame);
  if (event.length != none) address.push_back(problem_.integer());
  problem_.require(has_address(event, frame, address));
  return address;
}

Expr Encoding::has_address(const Event& event, const Frame& frame, const std::vector<Expr>& address) {
  Expr result = reached(event, frame);
  std::vector<Expr> own = values(event.indices, frame);
  if (event.length != none) {
    own.push_back(address.back());
    result = both(
        result, both(is_at_most(problem_.number(0), own.back()), is_less(own.back(), term(event.length, frame).value)));
  }
  return both(result, same_values(own, address));
}

void Encoding::expand_draw(const Symbol& symbol) {
  constexpr double longest_total = 64;
  const Event& draw = *flow_.draw_at(symbol.node);
  const Frame& frame = symbol.frame;
  Expr drawn = reached(draw, frame);
  std::vector<Expr> indices = values(draw.indices, frame);
  if (effort_.supports) assume(draw, frame);
  if (symbol.index) {
    indices.push_back(*symbol.index);
    drawn = has_address(draw, frame, indices);
  }
  const Expr kept = both(drawn, past(draw.support, frame));
  // The test of the support may have been folded away, because the interval implies it.
  if (!symbol.index) problem_.require(given(kept, problem_.within(symbol.term, knowledge_.intervals.of(draw.node))));
  if (symbol.index || !effort_.supports) {
    const Op within = draw.continuous() ? Op::less : Op::less_equal;
    const Expr above_low = problem_.apply(within, {term(draw.low, frame), symbol.term}, false).value;
    problem_.require(
        given(kept, both(above_low, problem_.apply(within, {symbol.term, term(draw.high, frame)}, false).value)));
  }
  if (symbol.index) {
    const Expr length = term(draw.length, frame).value;
    const Term high = term(draw.high, frame);
    // The support's own test of the total allows for rounding.
    if (high.finite().is_true() && length.is_numeral() && to_double(length) <= longest_total) {
      Expr total = problem_.number(0);
      for (int i = 0; i < to_double(length); ++i)
        total = total + element(draw.node, frame, problem_.number(i), Kind::real).value;
      problem_.require(given(kept, total == high.value));
    }
  } else if (draw.deterministic()) {
    problem_.define(symbol.term, kept, term(draw.low, frame));
  }
  hints_.push_back({{Input::Source::draw, draw.family, {}}, indices, symbol.term.value, drawn});
  if (draw.continuous() && symbol.kind == Kind::real && (&draw != doubted_ || !paired_)) {
    problem_.continuous(symbol.term.value, both(drawn, past(draw.node - 1, frame)));
  }
  if (paired_) link(symbol, draw, drawn, indices);
}

void Encoding::link(const Symbol& symbol, const Event& draw, const Expr& drawn, const std::vector<Expr>& indices) {
  constexpr std::size_t most_links = 16;
  std::vector<const Event*> others = knowledge_.counterparts(draw);
  // A draw that runs just when this one does is the only one with its address.
  const auto twin =
      std::ranges::find_if(others, [&](const Event* other) { return knowledge_.congruence.coincide(draw, *other); });
  if (twin != others.end()) others = {*twin};
  // The other side of a link is the same draw, and so no further away.
  distance_ = symbol.distance;
  for (const Event* other : std::span(others).first(std::min(others.size(), most_links))) {
    if (!can_cover(draw, *other) && !can_cover(*other, draw)) continue;
    const Frame frame = frame_where(other->node, other->indices, indices, &symbol.frame);
    const Term value =
        other->length != none ? element(other->node, frame, indices.back(), Kind::real) : term(other->node, frame);
    if (z3::eq(value.value, symbol.term.value)) continue;
    const Expr same = both(drawn, has_address(*other, frame, indices));
    problem_.require(given(same, identical(symbol.term, value)));
    aliases_.emplace(std::minmax({symbol.term.value.id(), value.value.id()}), same);
  }
}

Expr Encoding::slope(const Expr& value, const Expr& draw) {
  const auto known = by_value_.find(value.id());
  if (known == by_value_.end()) return problem_.real();
  const Symbol& symbol = symbols_[unknowns_[known->second].symbols[0]];
  const Symbol& source = symbols_[unknowns_[by_value_.at(draw.id())].symbols[0]];
  Expr zero = problem_.number(0);
  const Event* other = flow_.draw_at(symbol.node);
  if (knowledge_.provenance.shared(symbol.node)) return zero;
  if (other != nullptr && !other->density && !other->deterministic()) return zero;
  if (other != nullptr && other->continuous()) {
    if (other->family != flow_.draw_at(source.node)->family) return zero;
    if (other->simplex) return problem_.real();
    // Two draws of one family are the same where their addresses are.
    if (const auto alias = aliases_.find(std::minmax({value.id(), draw.id()})); alias != aliases_.end()) {
      return choose(alias->second, problem_.number(1), zero);
    }
    if (paired_ && symbol.node != source.node) {
      const std::vector<Expr> indices = values(flow_.draw_at(source.node)->indices, source.frame);
      const Expr same = symbol.index || source.index ? problem_.truth(true)
                                                     : same_values(values(other->indices, symbol.frame), indices);
      return choose(same, problem_.real(), zero);
    }
    const Expr same = same_values(unknowns_[symbol.unknown].arguments, unknowns_[source.unknown].arguments);
    return symbol.node == source.node ? choose(same, problem_.number(1), zero) : zero;
  }
  if (flow_.in_guide(symbol.node) != flow_.in_guide(source.node)) return problem_.real();
  return choose(earlier(symbol.node, symbol.frame, source.node, source.frame), zero, problem_.real());
}

}  // namespace mote::analysis
