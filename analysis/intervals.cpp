#include "analysis/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/elements.hpp"
#include "analysis/tables.hpp"

namespace mote::analysis {
namespace {

using ir::infinity;

// A table read at more places than this is taken to be read anywhere.
constexpr double widest_scan = 64;
// Following a loop that nothing bounds is worth only so many iterations.
constexpr int longest_open_unrolling = 1000;

// Moves each end that has grown to the next of -1, 0 and 1, or else to infinity, so that growth ends.
Interval widen(const Interval& before, Interval after) {
  if (!before.has_numbers()) return after;
  if (after.low < before.low) {
    const double low = after.low >= -1 ? std::min(std::floor(after.low), 1.0) : -infinity;
    after.low_open = after.low_open || low < after.low;
    after.low = low;
  }
  if (after.high > before.high) {
    const double high = after.high <= 1 ? std::max(std::ceil(after.high), -1.0) : infinity;
    after.high_open = after.high_open || high > after.high;
    after.high = high;
  }
  return after;
}

class Interpreter {
 public:
  Interpreter(const Flow& flow, const IntervalOptions& options)
      : flow_(flow), options_(options), budget_(options.unrolling), values_(flow.nodes.size()) {
    ranges_.values.resize(flow.nodes.size());
    ranges_.visits.resize(flow.events.size());
    for (int node = 0; node < flow.size(); ++node) {
      const Node& phi = flow[node];
      if (phi.op == Op::phi && phi.storage != none && flow.loops[phi.loop].contains(phi.storage)) {
        stores_[phi.storage].carried = true;
      }
    }
  }

  Ranges run() && {
    execute(0, flow_.model.end);
    dead_ = false;
    execute(flow_.guide.begin, flow_.guide.end);
    for (int node = 0; node < flow_.size(); ++node) {
      if (flow_[node].storage != none) ranges_.values[node] = ranges_.values[flow_[node].storage];
    }
    return std::move(ranges_);
  }

 private:
  using State = std::vector<Interval>;

  struct Store {
    Elements elements;
    // How many uncertain loops were open when it was made. Under any more, a write may not be the one that runs.
    std::size_t depth = 0;
    int growths = 0;
    // An older version may be read after the array is made again.
    bool carried = false;
  };

  // Undoes, when it ends, the narrowing done while it lived.
  class Scope {
   public:
    explicit Scope(Interpreter& owner) : owner_(owner), mark_(owner.trail_.size()), dead_(owner.dead_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      for (; owner_.trail_.size() > mark_; owner_.trail_.pop_back()) {
        owner_.values_[owner_.trail_.back().first] = owner_.trail_.back().second;
      }
      owner_.dead_ = dead_;
    }

   private:
    Interpreter& owner_;
    std::size_t mark_;
    bool dead_;
  };

  [[nodiscard]] Narrowing narrowing() const { return {flow_, values_, options_.arithmetic}; }

  [[nodiscard]] Interval at(int node, int predicate, bool truth = true) const {
    if (!values_[predicate].contains(truth ? 1 : 0)) return {};
    if (values_[predicate].is_point()) return values_[node];
    Narrowing narrowed = narrowing();
    return narrowed.assume(predicate, truth) ? narrowed.value(node) : Interval{};
  }

  void assume(int condition, bool truth = true) {
    Narrowing narrowed = narrowing();
    if (!narrowed.assume(condition, truth)) dead_ = true;
    for (const auto& [node, value] : narrowed.narrowed())
      trail_.emplace_back(node, std::exchange(values_[node], value));
  }

  void define(int node, const Interval& value) {
    values_[node] = value;
    ranges_.values[node] = join(ranges_.values[node], value);
  }

  void execute(int begin, int end) {
    budget_ -= depth_ > 0 ? end - begin : 0;
    for (int node = begin; node < end && !dead_; ++node) {
      const Node& made = flow_[node];
      if (made.op == Op::loop) {
        run_loop(flow_.loops[made.id]);
        node = flow_.loops[made.id].end - 1;
      } else if (made.op == Op::site || made.op == Op::support) {
        visit(flow_.events[made.id], node);
      } else if (made.kind == Kind::array) {
        change_array(node);
      } else {
        define(node, compute(node));
      }
    }
  }

  [[nodiscard]] Interval compute(int node) const {
    const Node& made = flow_[node];
    const auto operand = [&](std::size_t i) { return made[i] != none ? values_[made[i]] : Interval{}; };
    switch (made.op) {
      case Op::constant: return Interval::point(made.constant);
      case Op::opaque: return representable(made, Interval::anything(), options_.arithmetic);
      case Op::size: return whole(meet({0, infinity}, range_of(flow_.program, flow_.program.sizes[made.id])));
      case Op::promise: return options_.arithmetic == Arithmetic::exact ? flow_.promises[made.id] : operand(0);
      case Op::get: return read(made);
      case Op::def: return at(made[0], made[1]);
      case Op::select: return join(at(made[1], made[0]), at(made[2], made[0], false));
      default: return transfer(flow_, node, {operand(0), operand(1), operand(2)}, options_.arithmetic);
    }
  }

  [[nodiscard]] Interval read(const Node& get) const {
    const int storage = flow_[get[0]].storage;
    const Interval& index = values_[get[1]];
    if (storage == none || index.empty()) return {};
    if (flow_[storage].op != Op::table) {
      const auto found = stores_.find(storage);
      return found != stores_.end() ? found->second.elements.read(index) : Interval{};
    }
    const ir::Table& table = flow_.program.tables[flow_[storage].id];
    const Interval inside = meet(index, {0, static_cast<double>(known_length(table).value_or(0)) - 1});
    Interval result = ranges_.values[storage];
    if (inside.has_numbers() && inside.high - inside.low <= widest_scan) {
      result = {};
      for (auto i = static_cast<std::size_t>(inside.low); i <= static_cast<std::size_t>(inside.high); ++i) {
        result = join(result, Interval::point(value_at(table, i)));
      }
    }
    return get.kind == Kind::real && !get.single ? representable(get, result, options_.arithmetic)
                                                 : rounded(get, result, options_.arithmetic);
  }

  void allocate(int node, const Interval& size, const Interval& fill) {
    Store& store = stores_[node];
    if (store.carried) {
      write(node, Interval::finite(), fill, false);
      return;
    }
    const auto most_apart = static_cast<std::size_t>(std::max<std::int64_t>(budget_, widest_scan));
    store = {Elements(size, fill, std::min<std::size_t>(most_apart, 1 << 20)), growths_.size()};
    budget_ -= static_cast<std::int64_t>(store.elements.apart() / 8);
    define(node, fill);
  }

  void write(int storage, const Interval& index, Interval value, bool certain) {
    constexpr int patience = 4;
    Store& store = stores_[storage];
    const bool own = store.depth == growths_.size() && !store.carried;
    if (widening_ > store.depth && store.growths >= patience) {
      const Interval before = store.elements.read(index);
      value = widened(flow_[storage], before, join(before, value));
    }
    if (store.elements.write(index, value, certain && own) && store.depth < growths_.size()) {
      ++growths_[store.depth];
      store.growths += widening_ > store.depth ? 1 : 0;
    }
    define(storage, value);
  }

  void change_array(int node) {
    const Node& made = flow_[node];
    if (made.op == Op::table && ranges_.values[node].empty()) {
      define(node, range_of(flow_.program, flow_.program.tables[made.id]));
    } else if (made.op == Op::array) {
      allocate(node, values_[made[0]], values_[made[1]].can_be_true() ? Interval::point(0) : Interval{});
    } else if (made.op == Op::set && made.storage != none && values_[made[3]].can_be_true()) {
      write(made.storage, at(made[1], made[3]), at(made[2], made[3]), values_[made[3]].is_true());
    }
  }

  [[nodiscard]] std::optional<std::vector<std::int64_t>> known_indices(const Event& event) const {
    std::vector<std::int64_t> indices;
    for (const int index : event.indices) {
      if (!values_[index].is_point()) return std::nullopt;
      indices.push_back(static_cast<std::int64_t>(values_[index].low));
    }
    return indices;
  }

  void draw(const Event& event) {
    const bool closed = options_.arithmetic == Arithmetic::machine || !event.continuous();
    Interval range =
        meet(above(at(event.low, event.predicate), closed), below(at(event.high, event.predicate), closed));
    if (event.deterministic()) {
      range.maybe_nan = values_[event.low].maybe_nan;
    } else {
      range = meet(range, Interval::finite());
    }
    for (const Mask& mask : options_.masks) {
      if (mask.site == event.id && (!mask.indices || mask.indices == known_indices(event))) {
        range = meet(range, mask.range);
      }
    }
    Node element = flow_[event.node];
    if (element.kind == Kind::array) {
      element.single = flow_.program.precision == Precision::f32;
      allocate(event.node, values_[event.length], representable(element, range, options_.arithmetic));
    } else {
      values_[event.node] = representable(element, range, options_.arithmetic);
      if (event.support == none) define(event.node, values_[event.node]);
    }
  }

  void visit(const Event& event, int node) {
    if (node == event.node && event.draws()) draw(event);
    if (node != event.tested_at()) return;
    Narrowing narrowed = narrowing();
    if (!narrowed.assume(event.predicate)) return;
    Visits& visits = ranges_.visits[flow_[node].id];
    visits.reached = true;
    const int tested = event.has_law() ? event.in_support : event.value;
    if (tested != none) {
      const Interval value =
          flow_[tested].kind == Kind::array ? ranges_.values[flow_[tested].storage] : narrowed.value(tested);
      visits.value = join(visits.value, value);
      if (value == Interval::point(0) && widening_ == 0 && !visits.always_false) {
        visits.always_false = known_indices(event);
      }
    }
    if (event.in_proposal != none) visits.in_proposal = join(visits.in_proposal, narrowed.value(event.in_proposal));
    const int guarantee = event.guarantee();
    if (guarantee == none) return;
    if (event.draws() && flow_[event.node].kind != Kind::array) {
      define(event.node, narrowed.assume(guarantee) ? narrowed.value(event.node) : Interval{});
    }
    if (values_[event.predicate].is_true()) assume(guarantee);
  }

  [[nodiscard]] State carried(const Cycle& loop, std::size_t operand) const {
    State state(loop.test - loop.begin);
    for (int phi = loop.begin; phi < loop.test && !dead_; ++phi) state[phi - loop.begin] = values_[flow_[phi][operand]];
    return state;
  }

  static State joined(State a, const State& b) {
    std::ranges::transform(a, b, a.begin(), join);
    return a;
  }

  void run_test(const Cycle& loop, const State& state) {
    for (int phi = loop.begin; phi < loop.test; ++phi) {
      values_[phi] = state[phi - loop.begin];
      if (widening_ == 0) define(phi, values_[phi]);
    }
    execute(loop.test, loop.body);
  }

  State run_body(const Cycle& loop) {
    assume(loop.condition);
    execute(loop.body, loop.end);
    return carried(loop, 1);
  }

  // The phis and the test's values where the loop ends here; empty ones if it cannot.
  State leaving(const Cycle& loop) {
    const Scope scope(*this);
    assume(loop.condition, false);
    if (dead_) return State(loop.body - loop.begin);
    left_ = true;
    return {values_.begin() + loop.begin, values_.begin() + loop.body};
  }

  [[nodiscard]] Interval widened(const Node& node, const Interval& before, const Interval& after) const {
    Interval wide = widen(before, after);
    if (node.kind == Kind::integer) return whole(wide);
    if (options_.arithmetic == Arithmetic::machine) wide.low_open = wide.high_open = false;
    return wide;
  }

  // The phis at every later test, given those at this one.
  State fixed_point(const Cycle& loop, const State& start) {
    // Starting from the last pass's answer keeps nested loops from costing a power of their depth.
    State& state = settled_[loop.begin];
    state = widening_ > 0 && !state.empty() ? joined(state, start) : start;
    growths_.push_back(0);
    const std::size_t outer = std::exchange(widening_, growths_.size());
    const auto growths = [&] { return std::reduce(growths_.begin(), growths_.end()); };
    if (loop.counter != none) {
      Interval& counter = state[loop.counter - loop.begin];
      const double last = loop.limit != none ? values_[loop.limit].high : infinity;
      counter = whole({counter.low, std::max(counter.high, last)});
    }
    for (int pass = 0;; ++pass) {
      const Scope scope(*this);
      const std::int64_t before = growths();
      run_test(loop, state);
      const State next = joined(run_body(loop), start);
      const State all = joined(state, next);
      if (all == state && growths() == before) {
        widening_ = outer;
        growths_.pop_back();
        return next;
      }
      for (std::size_t i = 0; i < state.size(); ++i) {
        state[i] = pass == 0 ? all[i] : widened(flow_[loop.begin + static_cast<int>(i)], state[i], all[i]);
      }
    }
  }

  [[nodiscard]] bool worth_following(const Cycle& loop, int iteration) const {
    if (widening_ > 0 && iteration == 0 && loop.limit == none) return false;
    if (loop.limit == none) {
      return values_[loop.condition].is_true() && iteration < longest_open_unrolling && budget_ > 0;
    }
    const double left = values_[loop.limit].high - values_[loop.counter].low;
    return left * (loop.end - loop.begin) <= static_cast<double>(budget_);
  }

  // Like `leaving`, over all iterations.
  State iterate(const Cycle& loop, bool& ends) {
    State state = carried(loop, 0);
    State exits(loop.body - loop.begin);
    const std::size_t depth = growths_.size();
    const auto leave = [&] {
      left_ = false;
      exits = joined(exits, leaving(loop));
      ends = ends || left_;
      // From here on, some particles have left.
      if (ends && growths_.size() == depth) growths_.push_back(0);
    };
    for (int iteration = 0;; ++iteration) {
      const Scope scope(*this);
      run_test(loop, state);
      for (int phi = loop.begin; phi < loop.test; ++phi) define(phi, values_[phi]);
      leave();
      if (dead_ || !values_[loop.condition].can_be_true()) break;
      const bool follow = worth_following(loop, iteration);
      if (follow) {
        state = run_body(loop);
        if (dead_) break;
        continue;
      }
      // The test has just run once for this state, and must not count as having run twice.
      if (growths_.size() == depth) growths_.push_back(0);
      {
        const Scope first(*this);
        state = run_body(loop);
        if (dead_) break;
      }
      state = fixed_point(loop, state);
      run_test(loop, state);
      for (int phi = loop.begin; phi < loop.test; ++phi) define(phi, state[phi - loop.begin]);
      leave();
      break;
    }
    growths_.resize(depth);
    return exits;
  }

  void run_loop(const Cycle& loop) {
    const bool certain = std::ranges::all_of(loop.entry, [&](int part) { return values_[part].is_true(); });
    State exits(loop.body - loop.begin);
    bool ends = !certain;
    ++depth_;
    if (!certain) growths_.push_back(0);
    {
      const Scope scope(*this);
      for (const int part : loop.entry) assume(part);
      if (!dead_) exits = iterate(loop, ends);
    }
    if (!certain) {
      run_test(loop, carried(loop, 0));
      exits = joined(exits, {values_.begin() + loop.begin, values_.begin() + loop.body});
      growths_.pop_back();
    }
    --depth_;
    for (int node = loop.begin; node < loop.body; ++node) define(node, exits[node - loop.begin]);
    dead_ = dead_ || !ends;
  }

  const Flow& flow_;
  const IntervalOptions& options_;
  std::int64_t budget_;
  std::vector<Interval> values_;
  std::vector<std::pair<int, Interval>> trail_;
  std::unordered_map<int, Store> stores_;
  std::unordered_map<int, State> settled_;
  // For each open loop that may or may not run, how often the arrays made just outside it have grown.
  std::vector<std::int64_t> growths_;
  // How many of those are open at the innermost search for a fixed point; 0 if there is none.
  std::size_t widening_ = 0;
  int depth_ = 0;
  // No live particle gets here.
  bool dead_ = false;
  bool left_ = false;
  Ranges ranges_;
};

}  // namespace

Intervals::Intervals(const ir::Program& program, const IntervalOptions& options)
    : Intervals(std::make_shared<Flow>(program), options) {}

Intervals::Intervals(std::shared_ptr<const Flow> flow, const IntervalOptions& options)
    : flow_(std::move(flow)), arithmetic_(options.arithmetic), ranges_(Interpreter(*flow_, options).run()) {}

Interval Intervals::of(const llvm::Value* value) const {
  if (const auto constant = constant_of(value)) return Interval::point(*constant);
  const int node = flow_->find(value);
  return node != none ? of(node) : Interval::anything();
}

Interval Intervals::at(const llvm::Value* value, const llvm::Value* predicate) const {
  const int node = flow_->find(value);
  const int condition = flow_->find(predicate);
  return node != none && condition != none ? at(node, condition) : of(value);
}

Interval Intervals::at(int node, int predicate) const {
  Narrowing narrowed(*flow_, ranges_.values, arithmetic_);
  return narrowed.assume(predicate) ? narrowed.value(node) : Interval{};
}

}  // namespace mote::analysis
