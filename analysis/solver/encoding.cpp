#include "analysis/solver/encoding.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/affine.hpp"

namespace mote::analysis {
namespace {

// An expression nested deeper than this is cut into symbols, which bounds the stack.
constexpr int deepest_expression = 60;
constexpr int deepest_index = 12;
// The unknowns of one class are related in pairs.
constexpr std::size_t most_twins = 24;

}  // namespace

Encoding::Encoding(Solver& solver, Knowledge& knowledge, const Effort& effort)
    : knowledge_(knowledge), flow_(knowledge.flow), effort_(effort), problem_(solver) {}

Encoding::Key Encoding::key_of(std::int64_t first, const Frame& frame, const std::optional<Expr>& index) {
  Key key{first, index ? std::int64_t{index->id()} : none};
  for (const Iteration& iteration : frame) key.push_back(iteration.counter.id());
  return key;
}

Frame Encoding::any_frame(int node) { return frame_where(node, {}, {}, nullptr); }

Frame Encoding::frame_where(int node, const std::vector<int>& indices, const std::vector<Expr>& values,
                            const Frame* like, const Frame& outer) {
  std::vector<Affine> forms;
  for (const int index : indices) forms.push_back(affine_form(flow_, index, node));
  Frame frame = outer;
  const std::vector<int> nest = flow_.nest(node);
  for (const int loop : std::span(nest).subspan(outer.size())) {
    const Cycle& cycle = flow_.loops[loop];
    std::optional<Expr> counter;
    for (std::size_t i = 0; i < forms.size() && !counter; ++i) {
      const auto own = forms[i].terms.find(cycle.counter);
      const auto inner = [&](const auto& term) { return term.first != cycle.counter && cycle.contains(term.first); };
      if (own == forms[i].terms.end() || std::ranges::any_of(forms[i].terms, inner)) continue;
      Expr rest = values[i] - problem_.number(static_cast<double>(forms[i].constant));
      for (const auto& [part, coefficient] : forms[i].terms) {
        if (part != cycle.counter)
          rest = rest - problem_.number(static_cast<double>(coefficient)) * term(part, frame).number();
      }
      const Expr scale = problem_.number(static_cast<double>(own->second));
      counter = std::abs(own->second) == 1 ? (scale * rest).simplify()
                                           : problem_.apply(Op::floor_divide, {rest.simplify(), scale}, true).value;
    }
    if (!counter && like != nullptr)
      counter = frame.size() < like->size() ? (*like)[frame.size()].counter : first(loop, frame);
    if (!counter) counter = unknown_counter(loop, false, first(loop, frame));
    frame = at(frame, loop, *counter);
  }
  return frame;
}

void Encoding::run_until(int node, const Frame& frame) {
  horizons_[flow_.in_guide(frame.empty() ? node : flow_.loops[frame[0].loop].begin) ? 1 : 0] = {node, frame};
  for (const Iteration& iteration : frame) points_.push_back(iteration.counter);
}

Expr Encoding::earlier(int node, const Frame& frame, int other, const Frame& other_frame) {
  std::size_t common = 0;
  while (common < std::min(frame.size(), other_frame.size()) && frame[common].loop == other_frame[common].loop)
    ++common;
  Expr result = problem_.truth(node < other);
  while (common-- > 0) {
    const Expr& a = frame[common].counter;
    const Expr& b = other_frame[common].counter;
    result = result.is_true() ? is_at_most(a, b) : either(is_less(a, b), both(is_equal(a, b), result));
  }
  return result;
}

Expr Encoding::past(int node, const Frame& frame) {
  const auto& horizon = horizons_[flow_.in_guide(node) ? 1 : 0];
  return horizon ? earlier(node, frame, horizon->first, horizon->second) : problem_.truth(true);
}

Expr Encoding::executed(int node, const Frame& frame) {
  Expr result = problem_.truth(true);
  for (const int loop : flow_.nest(node)) {
    result = both(result, node < flow_.loops[loop].body ? arrived(loop, frame) : running(loop, frame));
  }
  return result;
}

Expr Encoding::reached(const Event& event, const Frame& frame) {
  const Expr in_loops = executed(event.node, frame);
  return both(in_loops, term(event.predicate, frame).value);
}

std::vector<Expr> Encoding::values(const std::vector<int>& nodes, const Frame& frame) {
  std::vector<Expr> result;
  for (const int node : nodes) result.push_back(term(node, frame).number());
  return result;
}

Expr Encoding::same_values(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  Expr result = problem_.truth(a.size() == b.size());
  for (std::size_t i = 0; i < a.size() && !result.is_false(); ++i) result = both(result, is_equal(a[i], b[i]));
  return result;
}

Frame Encoding::project(int node, const Frame& frame) {
  Frame own;
  for (const int loop : flow_.nest(node)) {
    const bool open = own.size() < frame.size() && frame[own.size()].loop == loop;
    const Expr counter = open ? frame[own.size()].counter : last(loop, own);
    own.push_back({loop, counter});
    kept_.push_back(counter);
    if (open) continue;
    tie_test(loop, own);
    if (flow_.loops[loop].limit != none) continue;
    complete_ = complete_ && effort_.unfoldings > 0;
    if (effort_.unfoldings > 0) tie_test(loop, at(own, loop, (counter - 1).simplify()));
  }
  return own;
}

Interval Encoding::range(int node) const {
  const Node& made = flow_[node];
  if (doubted_ == nullptr || node < doubted_->node || node >= doubted_->support) return knowledge_.intervals.of(node);
  if (made.kind == Kind::boolean) return Interval::truth(true, true);
  return made.kind == Kind::real && node != doubted_->node ? Interval::anything() : Interval::finite();
}

Term Encoding::term(int node, const Frame& frame) {
  const Node& made = flow_[node];
  const Interval known = made.op == Op::constant ? Interval::point(made.constant) : range(node);
  if (made.op == Op::constant || (known.is_point() && made.op != Op::site && !flow_.is_counter(node))) {
    const double value = made.op == Op::constant ? made.constant : known.low;
    return made.kind == Kind::boolean ? problem_.truth(value != 0) : problem_.constant(value);
  }
  const Frame own = project(node, frame);
  Key key = key_of(node, own);
  if (const auto found = terms_.find(key); found != terms_.end()) return found->second;
  ++depth_;
  Term result = compute(node, own);
  --depth_;
  if (!known.maybe_nan) result.nan = problem_.truth(false);
  if (!known.contains(ir::infinity)) result.above = problem_.truth(false);
  if (!known.contains(-ir::infinity)) result.below = problem_.truth(false);
  return terms_.emplace(std::move(key), result).first->second;
}

Term Encoding::compute(int node, const Frame& frame) {
  const Node& made = flow_[node];
  if (passes_on(made.op)) {
    Term source = term(flow_.origin(node), frame);
    if (made.kind != Kind::boolean) return {source.number(), source.nan, source.above, source.below};
    return source;
  }
  if (made.op == Op::phi) return phi_term(node, frame);
  if (made.op == Op::get && flow_[made[0]].storage != none && flow_[flow_[made[0]].storage].op == Op::table &&
      depth_ < deepest_index) {
    // Data is the same wherever it is read. The read's own symbol still brings in the events that mention it.
    symbol(node, frame, made.kind);
    ++distance_;
    const Term value = element(made[0], frame, term(made[1], frame).value.simplify(), made.kind);
    --distance_;
    return value;
  }
  // Indices stay sums of counters, in which iterations can be told apart without the solver.
  const bool index =
      made.kind == Kind::integer && (made.op == Op::add || made.op == Op::subtract) && depth_ < deepest_index;
  const bool inlined = is_pure(made.op) && depth_ < deepest_expression && (index || !knowledge_.is_named(node));
  return inlined ? evaluate(node, frame) : symbol(node, frame, made.kind);
}

Term Encoding::evaluate(int node, const Frame& frame) {
  const Node& made = flow_[node];
  std::vector<Term> operands{term(made[0], frame)};
  const Expr& head = operands[0].value;
  if (made.op == Op::select && (head.is_true() || head.is_false())) return term(made[head.is_true() ? 1 : 2], frame);
  if (made.op == Op::truncate && flow_[made[0]].op >= Op::floor && flow_[made[0]].op <= Op::round) return head;
  for (std::size_t i = 1; i < 3 && made[i] != none; ++i) operands.push_back(term(made[i], frame));
  const auto whole = [&](int operand) { return operand == none || flow_[flow_.origin(operand)].kind != Kind::real; };
  return problem_.apply(made.op, operands,
                        made.op == Op::power ? made.kind == Kind::integer : whole(made[0]) && whole(made[1]));
}

Term Encoding::symbol(int node, const Frame& frame, Kind kind, const std::optional<Expr>& index) {
  const int number = knowledge_.congruence.class_of(node);
  const auto [entry, added] = unknown_at_.try_emplace(key_of(number, frame, index), unknowns_.size());
  if (added) {
    const Expr value = kind == Kind::boolean   ? problem_.boolean()
                       : kind == Kind::integer ? problem_.integer()
                                               : problem_.real();
    Unknown& made = unknowns_.emplace_back(Unknown{.term = value});
    for (const Iteration& iteration : frame) made.arguments.push_back(iteration.counter);
    if (index) made.arguments.push_back(*index);
    by_class_[number].push_back(entry->second);
    by_value_[value.id()] = entry->second;
  }
  Unknown& unknown = unknowns_[entry->second];
  for (const std::size_t other : unknown.symbols) {
    if (symbols_[other].node == node) return symbols_[other].term;
  }
  const Interval own = range(node);
  unknown.range = join(unknown.range, own);
  Term result = unknown.term.value;
  const auto share = [&](bool possible, Expr& flag, Expr& shared) {
    if (kind == Kind::real && possible && shared.is_false()) shared = problem_.boolean();
    if (possible) flag = shared;
  };
  share(own.maybe_nan, result.nan, unknown.term.nan);
  share(own.contains(ir::infinity), result.above, unknown.term.above);
  share(own.contains(-ir::infinity), result.below, unknown.term.below);
  unknown.symbols.push_back(symbols_.size());
  // An element is one step with the read that asks for it.
  if (index) pending_.push_front(symbols_.size());
  if (!index) pending_.push_back(symbols_.size());
  symbols_.push_back({node, frame, index, kind, result, entry->second, distance_ - (index ? 1 : 0), unfoldings_});
  return result;
}

void Encoding::define(const Symbol& symbol, const Expr& guard, const Term& value) {
  unknowns_[symbol.unknown].defined = true;
  problem_.define(symbol.term, guard, value);
}

void Encoding::expand(const Symbol& symbol) {
  const Node& made = flow_[symbol.node];
  const Expr always = problem_.truth(true);
  if (made.op == Op::site) {
    expand_draw(symbol);
  } else if (symbol.index) {
    expand_element(symbol);
  } else if (made.op == Op::phi) {
    expand_phi(symbol);
  } else if (made.op == Op::get) {
    const Expr index = term(made[1], symbol.frame).value.simplify();
    define(symbol, always, element(made[0], symbol.frame, index, made.kind));
    const int storage = flow_[made[0]].storage;
    if (storage != none) assume_mentions(storage, symbol, index);
    if (const int twin = paired_ && storage != none ? knowledge_.twin_table(storage) : none; twin != none)
      assume_mentions(twin, symbol, index);
  } else if (made.op == Op::size) {
    hints_.push_back({{Input::Source::size, made.id, {}}, {}, symbol.term.value, always});
    problem_.require(symbol.term.value == unknown_counter(none, false, problem_.number(0)));
  } else if (is_pure(made.op)) {
    define(symbol, always, evaluate(symbol.node, symbol.frame));
  }
  if (!symbol.index) assume_mentions(symbol.node, symbol, std::nullopt);
}

void Encoding::drain() {
  while (!pending_.empty()) {
    const Symbol& next = symbols_[pending_.front()];
    pending_.pop_front();
    if (next.distance >= effort_.distance || symbols_.size() > effort_.symbols) {
      complete_ = false;
      continue;
    }
    distance_ = next.distance + 1;
    unfoldings_ = next.unfoldings;
    expand(next);
  }
}

void Encoding::assume(const Event& event, const Frame& frame) {
  if (!done_.insert(key_of(event.tested_at(), frame)).second) return;
  for (const Iteration& iteration : frame) kept_.push_back(iteration.counter);
  const Expr happened = both(past(event.tested_at(), frame), reached(event, frame));
  if (happened.is_false()) return;
  const bool weighs = event.is(ir::Operation::factor);
  problem_.require(given(happened, weighs ? term(event.value, frame).finite() : term(event.guarantee(), frame).value));
}

// In every iteration of the innermost loop, if those are few.
void Encoding::assume_throughout(const Event& event, const Frame& frame) {
  const int loop = frame.back().loop;
  const int limit = flow_.loops[loop].limit;
  if (limit == none) return;
  const double count = range(limit).high - range(flow_[flow_.loops[loop].counter][0]).low;
  const bool affordable = count <= static_cast<double>(effort_.facts);
  complete_ = complete_ && affordable;
  for (int i = 0; affordable && i < count; ++i) assume(event, at(frame, loop, (first(loop, frame) + i).simplify()));
}

void Encoding::assume_mentions(int subject, const Symbol& symbol, const std::optional<Expr>& index) {
  const std::vector<Mention>& mentions = knowledge_.mentions(subject);
  const auto& horizon = horizons_[flow_.in_guide(subject) ? 1 : 0];
  // The first few, and those just before the question, are the likeliest to matter.
  const auto place = [&](const Mention& mention) { return flow_.events[mention.event].node; };
  const int pivot = horizon ? horizon->first : symbol.node;
  const auto middle = static_cast<std::size_t>(std::ranges::lower_bound(mentions, pivot, {}, place) - mentions.begin());
  const bool later = !horizon || !horizon->second.empty();
  const std::size_t end = std::min(mentions.size(), middle + (later ? effort_.facts : 0));
  complete_ = complete_ && (end == mentions.size() || !later);
  for (std::size_t i = 0; i < end; ++i) {
    if (i == effort_.facts && i + effort_.facts < middle) {
      i = middle - effort_.facts;
      complete_ = false;
    }
    const Event& event = flow_.events[mentions[i].event];
    // Each loop around the event is in the symbol's iteration, or else in the question's, or else in its first.
    Frame like;
    for (const int loop : flow_.nest(event.node)) {
      const auto in = [&](const Frame& frame) { return like.size() < frame.size() && frame[like.size()].loop == loop; };
      const Frame* source = in(symbol.frame)                 ? &symbol.frame
                            : horizon && in(horizon->second) ? &horizon->second
                                                             : nullptr;
      like = at(like, loop, source != nullptr ? (*source)[like.size()].counter : first(loop, like));
    }
    if (mentions[i].read != none) like = frame_where(event.node, {flow_[mentions[i].read][1]}, {*index}, &like);
    if (!past(event.tested_at(), like).is_false()) assume(event, like);
    if (mentions[i].read == none && like.size() == symbol.frame.size() + 1) assume_throughout(event, like);
  }
}

void Encoding::equate_unknowns() {
  for (const auto& [number, twins] : by_class_) {
    for (std::size_t i = 1; i < std::min(twins.size(), most_twins); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const Unknown& a = unknowns_[twins[i]];
        const Unknown& b = unknowns_[twins[j]];
        const Node& made = flow_[symbols_[a.symbols[0]].node];
        if (made.op == Op::table && flow_.program.tables[made.id].kind == ir::Table::Kind::row_starts) {
          const Expr ordered = is_at_most(a.arguments.back(), b.arguments.back());
          problem_.require(choose(ordered, a.term.value <= b.term.value, b.term.value <= a.term.value));
        }
        // The definitions of the others make them equal already.
        if (a.defined && b.defined && made.op != Op::phi) continue;
        const Expr same = same_values(a.arguments, b.arguments);
        if (same.is_false()) continue;
        problem_.require(given(same, identical(a.term, b.term)));
        aliases_.emplace(std::minmax({a.term.value.id(), b.term.value.id()}), same);
      }
    }
  }
  for (const Unknown& unknown : unknowns_) {
    const Term& term = unknown.term;
    problem_.require(negated(either(both(term.nan, term.infinite()), both(term.above, term.below))));
    // An interval holds only where its value matters, so it must not reach other values through a definition.
    if (!unknown.defined && !unknown.range.empty()) problem_.require(problem_.within(term, unknown.range));
  }
}

Lengths Encoding::lengths(const z3::model& model) const {
  Lengths values;
  for (const auto& [key, span] : spans_) values[key] = to_double(model.eval(span, true));
  return values;
}

Outcome Encoding::solve(Rigour rigour) {
  for (const int table : knowledge_.doubtful_tables()) problem_.require(term(flow_[table][0], {}).value >= 0);
  drain();
  relate_loops();
  equate_unknowns();
  if (length_limits_) {
    Expr long_enough = problem_.truth(length_limits_->first == 0);
    for (const auto& [key, span] : spans_) {
      problem_.require(span >= 0 && span <= length_limits_->second);
      long_enough = either(long_enough, span >= length_limits_->first);
    }
    problem_.require(long_enough);
  }
  if (complete_ && rigour == Rigour::brief) rigour = Rigour::thorough;
  return problem_.solve([this](const Expr& value, const Expr& draw) { return slope(value, draw); }, rigour);
}

Assignment Encoding::inputs(const z3::model& model) const {
  constexpr double largest = 1e15;
  Assignment values;
  for (const Hint& hint : hints_) {
    if (!model.eval(hint.used, true).is_true()) continue;
    Input input = hint.input;
    for (const Expr& index : hint.indices) {
      input.indices.push_back(std::llround(std::clamp(to_double(model.eval(index, true)), -largest, largest)));
    }
    const double value = to_double(model.eval(Term(hint.value).number(), true));
    if (std::isfinite(value)) values.emplace(std::move(input), value);
  }
  return values;
}

}  // namespace mote::analysis
