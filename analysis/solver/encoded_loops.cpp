// Iterations, loop-carried values and reductions in an Encoding.
#include <algorithm>

#include "analysis/affine.hpp"
#include "analysis/solver/encoding.hpp"

namespace mote::analysis {
namespace {

constexpr std::size_t most_reductions = 6;
constexpr std::size_t most_points = 6;

}  // namespace

Frame Encoding::at(Frame frame, int loop, const Expr& counter) {
  frame.erase(std::ranges::find(frame, loop, &Iteration::loop), frame.end());
  frame.push_back({loop, counter});
  return frame;
}

Expr Encoding::counter_in(int loop, const Frame& frame) {
  return std::ranges::find(frame, loop, &Iteration::loop)->counter;
}

Expr Encoding::unknown_counter(int loop, bool is_end, const Expr& start) {
  Lengths::key_type key{loop, is_end, 0};
  while (spans_.contains(key)) ++std::get<2>(key);
  const auto fixed = fixed_lengths_.find(key);
  Expr counter =
      fixed != fixed_lengths_.end() ? (start + problem_.number(fixed->second)).simplify() : problem_.integer();
  spans_.emplace(key, counter - start);
  // Other iterations than the ones that the question names may matter.
  complete_ = complete_ && loop == none;
  return counter;
}

Expr Encoding::first(int loop, const Frame& frame) {
  const int counter = flow_.loops[loop].counter;
  return counter != none ? term(flow_[counter][0], frame).value : problem_.number(0);
}

Expr Encoding::entered(int loop, const Frame& frame) {
  Expr result = problem_.truth(true);
  for (const int part : flow_.loops[loop].entry) result = both(result, term(part, frame).value);
  return result;
}

// The counter's value when the test first fails.
Expr Encoding::last(int loop, const Frame& frame) {
  const Cycle& cycle = flow_.loops[loop];
  const Frame outer = project(cycle.begin - 1, frame);
  const Expr start = first(loop, outer);
  if (cycle.limit != none) {
    const Expr limit = term(cycle.limit, outer).value;
    const bool ordered = range(cycle.limit).low >= range(flow_[cycle.counter][0]).high;
    return choose(both(entered(loop, outer), ordered ? problem_.truth(true) : is_less(start, limit)), limit, start);
  }
  Key key = key_of(knowledge_.congruence.ending(loop), outer);
  if (const auto known = lasts_.find(key); known != lasts_.end()) return known->second;
  const Expr end = lasts_.emplace(std::move(key), unknown_counter(loop, true, start)).first->second;
  problem_.require(end >= start && given(negated(entered(loop, outer)), end == start));
  for (int i = 0; end.is_numeral() && start.is_numeral() && i < to_double(end) - to_double(start); ++i) {
    tie_test(loop, at(outer, loop, (start + i).simplify()));
  }
  return end;
}

Expr Encoding::arrived(int loop, const Frame& frame) {
  const Expr counter = counter_in(loop, frame);
  return both(is_at_most(first(loop, frame), counter), is_at_most(counter, last(loop, frame)));
}

Expr Encoding::running(int loop, const Frame& frame) {
  const Expr counter = counter_in(loop, frame);
  const Expr started = is_at_most(first(loop, frame), counter);
  const Cycle& cycle = flow_.loops[loop];
  if (cycle.limit != none) {
    return both(both(started, entered(loop, frame)), is_at_most(counter + 1, term(cycle.limit, frame).value));
  }
  tie_test(loop, at(frame, loop, counter));
  return both(started, is_at_most(counter + 1, last(loop, frame)));
}

// Up to its end, a `while` goes on exactly when its condition holds.
void Encoding::tie_test(int loop, const Frame& frame) {
  const Cycle& cycle = flow_.loops[loop];
  if (cycle.limit != none || !done_.insert(key_of(cycle.begin - 1, frame)).second) return;
  kept_.push_back(frame.back().counter);
  const Expr tested = both(executed(cycle.begin - 1, frame), both(arrived(loop, frame), past(cycle.body - 1, frame)));
  if (tested.is_false()) return;
  const Expr goes_on = is_less(frame.back().counter, last(loop, frame));
  problem_.require(given(both(tested, entered(loop, frame)), term(cycle.condition, frame).value == goes_on));
}

void Encoding::couple(int node, const Frame& frame, int other, const Frame& other_frame) {
  const std::vector<int> loops = flow_.nest(node);
  const std::vector<int> others = flow_.nest(other);
  for (std::size_t i = 0; i < std::min(loops.size(), others.size()); ++i) {
    for (const Expr& end : {last(loops[i], frame), last(others[i], other_frame)}) {
      tie_test(loops[i], at(frame, loops[i], end));
      tie_test(others[i], at(other_frame, others[i], end));
    }
  }
}

// The operator by which each iteration folds one more value into a phi, if it does that alone.
std::optional<Op> Encoding::reduction(int phi) const {
  const Node& next = flow_[flow_.origin(advanced(flow_, phi))];
  const auto is_phi = [&](std::size_t i) { return next[i] != none && flow_.origin(next[i]) == phi; };
  if (next.op == Op::fma && is_phi(2)) return Op::add;
  if (next.op == Op::subtract && is_phi(0)) return Op::add;
  const bool folds =
      next.op == Op::add || next.op == Op::min || next.op == Op::max || next.op == Op::both || next.op == Op::either;
  return folds && is_phi(0) != is_phi(1) ? std::optional(next.op) : std::nullopt;
}

Term Encoding::contribution(const Symbol& total, const Expr& counter) {
  const Node& next = flow_[flow_.origin(advanced(flow_, total.node))];
  const Frame frame = at(total.frame, flow_[total.node].loop, counter);
  if (next.op == Op::fma) return problem_.apply(Op::multiply, {term(next[0], frame), term(next[1], frame)}, false);
  const Term part = term(next[flow_.origin(next[0]) == total.node ? 1 : 0], frame);
  return next.op == Op::subtract ? problem_.apply(Op::negate, {part}, false) : part;
}

Term Encoding::phi_term(int node, const Frame& frame) {
  const Node& phi = flow_[node];
  const Cycle& loop = flow_.loops[phi.loop];
  const Expr counter = frame.back().counter;
  if (node == loop.counter) return counter;
  // A loop that may not run ends at one of two counters, of which each may be known.
  if (counter.is_ite()) {
    const Term then = term(node, at(frame, phi.loop, counter.arg(1)));
    return choose(counter.arg(0), then, term(node, at(frame, phi.loop, counter.arg(2))));
  }
  const Frame outer(frame.begin(), frame.end() - 1);
  const Expr start = first(phi.loop, outer);
  if (z3::eq(counter, start)) return term(phi[0], outer);
  const Node& next = flow_[flow_.origin(advanced(flow_, node))];
  const auto fixed = [&](int operand) { return flow_.origin(operand) == node || flow_.origin(operand) < loop.begin; };
  const Interval values = range(node);
  if (reduction(node) == Op::add && next.op != Op::fma && fixed(next[0]) && fixed(next[1]) && !values.maybe_nan &&
      !values.maybe_infinite()) {
    const Term step = contribution({node, frame, {}, phi.kind, counter, 0, 0, 0}, counter);
    return term(phi[0], outer).value +
           problem_.product(step.value, (counter - start).simplify(), phi.kind == Kind::integer);
  }
  return symbol(node, frame, phi.kind);
}

Expr Encoding::claim(const Invariant& invariant, const std::function<Term(int)>& value) {
  Expr sum = problem_.number(0);
  Expr finite = problem_.truth(true);
  for (const auto& [coefficient, node] : invariant.terms) {
    const Term part = value(node);
    sum = sum + coefficient * part.number();
    finite = both(finite, part.finite());
  }
  const Term bound = problem_.number(invariant.bound);
  if (invariant.relation == Invariant::Relation::unequal) {
    return both(finite, negated(problem_.apply(Op::equal, {sum, bound}, false).value));
  }
  const Op op = invariant.relation == Invariant::Relation::greater ? Op::less : Op::less_equal;
  return both(finite, problem_.apply(op, {bound, sum}, false).value);
}

Expr Encoding::under_way(const Symbol& phi) {
  const Expr started = both(executed(phi.node, phi.frame), entered(flow_[phi.node].loop, phi.frame));
  return both(started, past(phi.node, phi.frame));
}

void Encoding::assume_invariants(const Symbol& symbol, const Expr& guard) {
  const int subject = symbol.node;
  const Frame& frame = symbol.frame;
  if (std::ranges::find(carried_, subject) == carried_.end()) carried_.push_back(subject);
  const auto known = knowledge_.invariants.find(subject);
  if (known == knowledge_.invariants.end()) return;
  for (const Invariant& invariant : known->second) {
    if (invariant.moment == Invariant::Moment::step) continue;
    Expr applies = guard;
    if (invariant.moment == Invariant::Moment::later_tests) {
      applies = both(guard, is_less(first(frame.back().loop, frame), frame.back().counter));
    }
    problem_.require(
        given(applies, claim(invariant, [&](int node) { return node == subject ? symbol.term : term(node, frame); })));
  }
}

void Encoding::expand_phi(const Symbol& symbol) {
  const Node& phi = flow_[symbol.node];
  const Frame& frame = symbol.frame;
  const Frame outer(frame.begin(), frame.end() - 1);
  const Expr& counter = frame.back().counter;
  const Expr start = first(phi.loop, outer);
  // Only a loop of the source knows all the conditions around it, and so where its values matter.
  if (flow_.loops[phi.loop].construct != none) {
    const Expr real = under_way(symbol);
    problem_.require(given(real, problem_.within(symbol.term, range(symbol.node))));
    assume_invariants(symbol, real);
  }
  const auto op = reduction(symbol.node);
  const Expr end = last(phi.loop, outer);
  const bool ended = z3::eq(counter, end.is_ite() ? end.arg(1) : end);
  const bool summarised = op && ended && effort_.unfoldings > 0;
  if (summarised) expand_reduction(symbol, *op);
  // A loop of known length is followed to its start, whatever that costs in distance.
  const bool counted = counter.is_numeral() && start.is_numeral();
  if (symbol.unfoldings >= effort_.unfoldings && !(counted && effort_.unfoldings > 1)) {
    complete_ = false;
    return;
  }
  ++unfoldings_;
  const Frame before = at(frame, phi.loop, (counter - 1).simplify());
  tie_test(phi.loop, before);
  const Expr fresh = is_equal(counter, start);
  const Term initial = term(phi[0], outer);
  define(symbol, is_at_most(start, counter),
         fresh.is_true() ? initial : choose(fresh, initial, term(advanced(flow_, symbol.node), before)));
}

// An iteration that the total includes, if there is one. The lemma that uses it holds for the right choice.
Expr Encoding::some_iteration(const Symbol& total) {
  const Expr start = first(flow_[total.node].loop, total.frame);
  const Expr& end = total.frame.back().counter;
  const Expr counter = problem_.integer();
  problem_.require(counter >= start && given(start < end, counter + 1 <= end));
  return counter;
}

void Encoding::expand_reduction(const Symbol& symbol, Op op) {
  const Node& phi = flow_[symbol.node];
  const Term initial = term(phi[0], {symbol.frame.begin(), symbol.frame.end() - 1});
  const Expr count = (symbol.frame.back().counter - first(phi.loop, symbol.frame)).simplify();
  const Expr point = some_iteration(symbol);
  const Term least = contribution(symbol, point);
  unknowns_[symbol.unknown].defined = true;
  reductions_.push_back(&symbol);
  points_.push_back(point);
  problem_.require(given(count <= 0, identical(symbol.term, initial)));
  if (op != Op::add) {
    problem_.require(given(count > 0, identical(symbol.term, problem_.apply(op, {initial, least}, false))));
    return;
  }
  // The sum lies between as many copies of its least term and of its greatest, unless one is not finite.
  const Term greatest = contribution(symbol, some_iteration(symbol));
  const Expr sum = symbol.term.value - initial.value;
  const Expr bounded = sum >= problem_.product(count, least.value, false, false) &&
                       sum <= problem_.product(count, greatest.value, false, false);
  const Expr regular = both(count > 0, both(initial.finite(), least.finite()));
  problem_.require(given(regular, both(symbol.term.finite(), given(greatest.finite(), bounded))));
  for (const Expr& other :
       std::vector(points_.begin(), points_.begin() + std::min<std::ptrdiff_t>(std::ssize(points_) - 1, 2))) {
    const Term part = contribution(symbol, other);
    const Expr included = other >= first(phi.loop, symbol.frame) && other < symbol.frame.back().counter;
    problem_.require(given(both(regular, both(included, part.finite())), given(least.value >= 0, sum >= part.value)));
  }
}

// Sums of like terms are equal, and terms that are divided by their sum add up to one.
void Encoding::relate_sums(const Symbol& a, const Symbol& b) {
  const auto start = [&](const Symbol& total) { return first(flow_[total.node].loop, total.frame); };
  const auto sum = [&](const Symbol& total) {
    return total.term.value - term(flow_[total.node][0], {total.frame.begin(), total.frame.end() - 1}).value;
  };
  const Expr shift = start(b) - start(a);
  const Expr alike = both(is_equal(a.frame.back().counter + shift, b.frame.back().counter),
                          both(start(a) < a.frame.back().counter, both(a.term.finite(), b.term.finite())));
  if (alike.is_false()) return;
  for (const bool normalised : {false, true}) {
    const Expr point = some_iteration(a);
    const Term part = contribution(a, point);
    const Term other = contribution(b, (point + shift).simplify());
    const Expr expected = normalised ? problem_.quotient(other.value, b.term.value) : other.value;
    const Expr matches = both(both(part.finite(), other.finite()), part.value == expected);
    problem_.require(given(both(alike, matches), normalised
                                                     ? given(b.term.value != 0 && sum(b) == b.term.value, sum(a) == 1)
                                                     : sum(a) == sum(b)));
  }
}

// A value that never falls is, in a later iteration, at least what this one leaves.
void Encoding::relate_steps(const Symbol& a, const Symbol& b) {
  const int loop = flow_[a.node].loop;
  for (const Invariant& invariant : knowledge_.invariants.at(a.node)) {
    if (invariant.moment != Invariant::Moment::step) continue;
    Expr later = is_less(a.frame.back().counter, b.frame.back().counter);
    for (std::size_t i = 0; i + 1 < a.frame.size(); ++i)
      later = both(later, is_equal(a.frame[i].counter, b.frame[i].counter));
    if (later.is_false()) continue;
    later = both(both(later, running(loop, a.frame)), both(executed(b.node, b.frame), past(b.node, b.frame)));
    const Expr change = b.term.number() - term(advanced(flow_, a.node), a.frame).number();
    problem_.require(given(later, invariant.terms[0].first * change >= 0));
  }
}

void Encoding::relate_loops() {
  const auto resume = [&](const Symbol& symbol) {
    distance_ = symbol.distance + 1;
    unfoldings_ = effort_.unfoldings;
  };
  const std::vector totals(reductions_.begin(),
                           reductions_.begin() + std::min(std::ssize(reductions_), std::ptrdiff_t{most_reductions}));
  const std::vector points(points_.begin(),
                           points_.begin() + std::min(std::ssize(points_), std::ptrdiff_t{most_points}));
  for (const Symbol* total : totals) {
    resume(*total);
    const Op op = *reduction(total->node);
    for (const Symbol* other : totals) {
      const bool sums =
          op == Op::add && reduction(other->node) == Op::add && total->kind == Kind::real && other->kind == Kind::real;
      if (sums && total->unknown != other->unknown && total->distance <= other->distance) relate_sums(*total, *other);
    }
    for (const Expr& point : op != Op::add ? points : std::vector<Expr>()) {
      const Expr included =
          point >= first(flow_[total->node].loop, total->frame) && point < total->frame.back().counter;
      problem_.require(given(
          included, identical(total->term, problem_.apply(op, {total->term, contribution(*total, point)}, false))));
    }
  }
  drain();
  // Outer loops come first, because their values lead to the ends of inner ones.
  for (const auto& [phi, invariants] : knowledge_.invariants) {
    if (std::ranges::find(carried_, phi) == carried_.end() || flow_[phi].kind == Kind::array) continue;
    std::vector<const Symbol*> twins;
    for (const Symbol& symbol : symbols_) {
      if (symbol.node == phi && twins.size() < most_points) twins.push_back(&symbol);
    }
    for (const Symbol* a : twins) {
      resume(*a);
      for (const Symbol* b : twins) relate_steps(*a, *b);
    }
    drain();
  }
}

}  // namespace mote::analysis
