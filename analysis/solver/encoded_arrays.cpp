// The elements of arrays and of data in an Encoding.
#include <algorithm>

#include "analysis/affine.hpp"
#include "analysis/solver/encoding.hpp"
#include "analysis/tables.hpp"

namespace mote::analysis {

Term Encoding::element(int handle, const Frame& frame, const Expr& index, Kind kind) {
  const auto known = [&](double value) {
    return kind == Kind::boolean ? Term(problem_.truth(value != 0)) : problem_.constant(value);
  };
  Frame own = frame;
  // Passes over writes to other elements without recursion, because there may be thousands.
  for (;; handle = flow_[handle][0]) {
    own = project(handle, own);
    const Node& made = flow_[handle];
    if (made.op == Op::phi && z3::eq(own.back().counter, first(made.loop, own))) {
      own.pop_back();
    } else if (made.op != Op::def && (made.op != Op::set || flow_.unsorted(handle) != none ||
                                      !is_equal(term(made[1], own).value, index).is_false())) {
      break;
    }
  }
  const Node& made = flow_[handle];
  if (made.op == Op::constant || (made.op == Op::array && flow_.constant(made[1]) == 1)) return known(0);
  if (made.op == Op::table && index.is_numeral()) {
    const ir::Table& table = flow_.program.tables[made.id];
    const double place = to_double(index);
    if (place >= 0 && place < static_cast<double>(known_length(table).value_or(0))) {
      return known(value_at(table, static_cast<std::size_t>(place)));
    }
  }
  return symbol(handle, made.op == Op::table ? Frame() : own, kind, index);
}

Expr Encoding::is_inside(int handle, const Frame& frame, const Expr& index) {
  return both(is_at_most(problem_.number(0), index),
              is_less(index, term(flow_[flow_[handle].storage][0], frame).value));
}

void Encoding::expand_element(const Symbol& symbol) {
  const Node& made = flow_[symbol.node];
  const Frame& frame = symbol.frame;
  const auto older = [&](int handle) { return element(handle, frame, *symbol.index, symbol.kind); };
  const Expr always = problem_.truth(true);
  if (made.op == Op::select) {
    const Expr condition = term(made[0], frame).value;
    const Term then = older(made[1]);
    define(symbol, always, choose(condition, then, older(made[2])));
  } else if (flow_.unsorted(symbol.node) != none) {
    expand_sorted(symbol);
  } else if (made.op == Op::set) {
    const Expr on = term(made[3], frame).value;
    const Expr hit = both(on, is_equal(term(made[1], frame).value, *symbol.index));
    const Term written = term(made[2], frame);
    // Going on to older versions takes a step, which ends the search in an array that refers to itself.
    ++distance_;
    define(symbol, always, hit.is_true() ? written : choose(hit, written, older(made[0])));
    if (!frame.empty()) {
      assume_invariants(symbol, both(both(on, executed(symbol.node, frame)), past(symbol.node, frame)));
    }
  } else if (made.op == Op::phi) {
    expand_carried(symbol);
  } else if (made.op == Op::table) {
    expand_table(symbol);
  }
}

// Each element comes from a place of its own in the array before, and they rise.
void Encoding::expand_sorted(const Symbol& symbol) {
  const Expr& index = *symbol.index;
  const Expr source = problem_.integer();
  const Expr last_index = term(flow_[symbol.node][1], symbol.frame).value;
  const Expr inside = both(is_at_most(problem_.number(0), index), is_at_most(index, last_index));
  problem_.require(given(inside, source >= 0 && source <= last_index));
  define(symbol, inside, element(flow_.unsorted(symbol.node), symbol.frame, source, symbol.kind));
  for (const auto& [other, other_source] : sorted_) {
    if (key_of(other->node, other->frame) != key_of(symbol.node, symbol.frame)) continue;
    const Expr& other_index = *other->index;
    const Expr comparable = both(both(inside, other_index >= 0 && other_index <= last_index),
                                 both(symbol.term.finite(), other->term.finite()));
    const Expr rising = choose(is_less(index, other_index), symbol.term.value <= other->term.value,
                               other->term.value <= symbol.term.value);
    problem_.require(given(comparable, rising && is_equal(index, other_index) == (source == other_source)));
  }
  sorted_.emplace_back(&symbol, source);
}

// The element is what the last iteration to write it left there; or, if none did, what it was before the loop.
void Encoding::expand_carried(const Symbol& symbol) {
  constexpr std::size_t most_writes = 8;
  const Node& phi = flow_[symbol.node];
  const std::vector<int> writes = knowledge_.writes(phi.storage, flow_.loops[phi.loop]);
  if (flow_.loops[phi.loop].construct != none && !writes.empty() && flow_[phi.storage].op == Op::array) {
    assume_invariants(symbol, both(under_way(symbol), is_inside(symbol.node, symbol.frame, *symbol.index)));
    // Going back from the iteration at hand to an earlier one is an unfolding.
    const Expr end = last(phi.loop, symbol.frame);
    const Expr& counter = symbol.frame.back().counter;
    if (!z3::eq(counter, end) && unfoldings_++ >= effort_.unfoldings) {
      complete_ = false;
      return;
    }
  }
  if (writes.size() > most_writes || flow_.loops[phi.loop].contains(phi.storage)) return;
  const Frame outer(symbol.frame.begin(), symbol.frame.end() - 1);
  const Expr& index = *symbol.index;
  const Expr& end = symbol.frame.back().counter;

  const auto hits = [&](int write, const Frame& frame) {
    const Expr before_end = is_less(frame[outer.size()].counter, end);
    Expr runs = both(before_end, term(flow_[write][3], frame).value);
    for (std::size_t i = outer.size(); i < frame.size(); ++i) {
      runs = both(runs, write < flow_.loops[frame[i].loop].body ? arrived(frame[i].loop, frame)
                                                                : running(frame[i].loop, frame));
    }
    return both(runs, is_equal(term(flow_[write][1], frame).value, index));
  };
  Term value = element(phi[0], outer, index, symbol.kind);
  Expr written = problem_.truth(false);
  std::vector<Expr> guesses;
  for (const int write : writes) {
    const std::size_t spans = spans_.size();
    const Frame frame = frame_where(write, {flow_[write][1]}, {index}, nullptr, outer);
    Expr chosen = hits(write, frame);
    const bool open = spans_.size() > spans;
    guesses.push_back(open ? hits(write, guess_writer(write, index, outer, end)) : chosen);
    if (open || writes.size() > 1) chosen = both(chosen, problem_.boolean());
    written = either(written, chosen);
    if (chosen.is_false()) continue;
    const Frame iteration(frame.begin(), frame.begin() + std::ssize(outer) + 1);
    ++distance_;
    value = choose(chosen, element(advanced(flow_, symbol.node), iteration, index, symbol.kind), value);
    --distance_;
  }
  for (const Expr& guess : guesses) problem_.require(given(guess, written));
  define(symbol, problem_.truth(true), value);
}

// An iteration in which a write whose index does not determine it may have gone to `index`: for a matrix the
// row and column of that place, and else the one just before `end`.
Frame Encoding::guess_writer(int write, const Expr& index, const Frame& outer, const Expr& end) {
  const std::vector<int> nest = flow_.nest(write);
  Frame like = outer;
  if (nest.size() == outer.size() + 2 && flow_.loops[nest.back()].limit != none &&
      flow_.loops[nest.back()].limit < flow_.loops[nest[outer.size()]].begin) {
    const Term width = term(flow_.loops[nest.back()].limit, outer);
    like.push_back({nest[like.size()], problem_.apply(Op::floor_divide, {index, width}, true).value});
    like.push_back({nest.back(), problem_.apply(Op::modulo, {index, width}, true).value});
  }
  if (like.size() == outer.size()) like.push_back({nest[like.size()], (end - 1).simplify()});
  return frame_where(write, {flow_[write][1]}, {index}, &like, outer);
}

std::optional<Term> Encoding::formula_term(const Formula& bound, int place) {
  if (bound.kind == Formula::Kind::number) return problem_.constant(bound.number);
  if (bound.kind == Formula::Kind::name) {
    const int node = knowledge_.named_node(bound.name, place);
    if (node == none) return std::nullopt;
    if (flow_[node].op == Op::size) return term(node, {});
    const bool real = flow_.program.tables[flow_[node].id].type == Type::real;
    return element(node, {}, problem_.number(0), real ? Kind::real : Kind::integer);
  }
  const auto a = formula_term(bound.operands[0], place);
  const auto b = formula_term(bound.operands[1], place);
  return a && b ? std::optional(problem_.apply(operator_of(bound), {*a, *b}, false)) : std::nullopt;
}

void Encoding::assume_declared(const DataDeclaration& declaration, const Symbol& symbol, const Expr& guard) {
  const auto bound = [&](const Formula& formula, bool open, bool upper) {
    const auto edge = formula_term(formula, symbol.node);
    if (!edge) return;
    const std::vector<Term> sides = upper ? std::vector{symbol.term, *edge} : std::vector{*edge, symbol.term};
    problem_.require(given(guard, problem_.apply(open ? Op::less : Op::less_equal, sides, false).value));
  };
  if (const auto& bounds = declaration.bounds) {
    bound(bounds->low, bounds->low_open, false);
    bound(bounds->high, bounds->high_open, true);
  }
  if (declaration.kind == DataDeclaration::Kind::category) {
    bound({.kind = Formula::Kind::name, .name = declaration.label_count}, true, true);
  }
}

void Encoding::expand_table(const Symbol& symbol) {
  const Node& made = flow_[symbol.node];
  const ir::Table& table = flow_.program.tables[made.id];
  const Expr& index = *symbol.index;
  if (const auto length = known_length(table)) {
    complete_ = complete_ && *length <= effort_.table;
    for (std::size_t i = 0; *length <= effort_.table && i < *length; ++i) {
      const Term value = problem_.constant(value_at(table, i));
      problem_.require(z3::implies(index == problem_.number(static_cast<double>(i)), identical(symbol.term, value)));
    }
    return;
  }
  const Expr inside = both(is_at_most(problem_.number(0), index), is_less(index, term(made[0], {}).value));
  Input input = element_input(flow_.program, made.id, 0);
  input.indices.clear();
  hints_.push_back({input, {index}, symbol.term.value, inside});
  if (table.data >= 0 && table.kind == ir::Table::Kind::values) {
    assume_declared(flow_.program.declarations[table.data], symbol, inside);
  }
}

}  // namespace mote::analysis
