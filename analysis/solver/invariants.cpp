#include "analysis/solver/invariants.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/affine.hpp"
#include "analysis/solver/encoding.hpp"

namespace mote::analysis {
namespace {

using Moment = Invariant::Moment;
using Relation = Invariant::Relation;
using Terms = std::vector<std::pair<int, int>>;

constexpr std::size_t most_subjects = 16;
constexpr std::size_t most_bounds = 8;
constexpr std::size_t most_related = 5;
constexpr Effort near{.distance = 4, .symbols = 60, .unfoldings = 0, .facts = 2, .table = 0};
// An array is copied element by element, which makes the way to a definition long.
constexpr Effort across_arrays{.distance = 40, .symbols = 1000, .unfoldings = 0, .facts = 4, .table = 32};
constexpr Effort far{.distance = 12, .symbols = 300, .unfoldings = 0, .facts = 8, .table = 32};

// What `roots` are computed from or bounded by.
std::vector<int> behind(const Flow& flow, const std::vector<int>& roots, std::size_t most) {
  return neighbourhood(roots, most, [&](int node) {
    const Event* draw = flow.draw_at(node);
    return draw != nullptr ? std::vector{draw->low, draw->high} : inputs_of(flow, node);
  });
}

// The phis of the source's loops, and the writes in loops, that these values come from; nearest first.
std::vector<int> subjects_behind(const Flow& flow, const std::vector<int>& roots, int level) {
  const std::size_t most_visits = level == 0 ? 0 : 600;
  std::vector<int> subjects = behind(flow, roots, most_visits);
  std::erase_if(subjects, [&](int node) {
    const Node& made = flow[node];
    const bool carried = made.op == Op::phi && !flow.is_counter(node);
    return !(carried || (made.op == Op::set && level == 2)) || made.loop == none ||
           flow.loops[made.loop].construct == none;
  });
  subjects.resize(std::min(subjects.size(), most_subjects));
  return subjects;
}

// Of an array that a loop carries from outside and writes; else nothing.
Kind element_kind(const Flow& flow, int phi) {
  const Cycle& loop = flow.loops[flow[phi].loop];
  const int storage = flow[phi].storage;
  if (storage == none || storage >= loop.begin || flow[storage].op != Op::array) return Kind::nothing;
  for (int node = loop.test; node < loop.end; ++node) {
    if (flow[node].op == Op::set && flow[node].storage == storage) return flow[flow[node][2]].kind;
  }
  return Kind::nothing;
}

class Guesser {
 public:
  Guesser(const Knowledge& knowledge, const std::vector<int>& subjects, const std::vector<int>& goal)
      : flow_(knowledge.flow), intervals_(knowledge.intervals), subjects_(subjects), goal_(goal) {}

  std::vector<Invariant> guess(int subject) {
    subject_ = subject;
    guesses_.clear();
    const Node& made = flow_[subject];
    const Cycle& loop = flow_.loops[made.loop];
    const int value = made.op == Op::set ? made[2] : subject;
    moment_ = made.op == Op::set ? Moment::write : Moment::test;
    if (intervals_.of(value).is_point()) return {};
    if (made.kind == Kind::array && made.op == Op::phi) {
      for (const double constant : {0.0, 1.0}) compare({{1, value}}, constant);
      return element_kind(flow_, subject) != Kind::nothing ? std::move(guesses_) : std::vector<Invariant>();
    }
    for (const int bound : bounds(loop)) {
      if (const auto constant = flow_.constant(bound)) compare({{1, value}}, *constant);
      if (!flow_.constant(bound)) compare({{1, value}, {-1, bound}}, 0);
    }
    for (const double constant : {0.0, 1.0}) compare({{1, value}}, constant);
    if (made.kind == Kind::real && intervals_.of(value).contains(0)) add({{1, value}}, Relation::unequal, 0);
    if (made.op == Op::phi) guess_carried(loop);
    return std::move(guesses_);
  }

 private:
  // Constants and values from before the loop that the goal or the loop compares with or assigns.
  [[nodiscard]] std::vector<int> bounds(const Cycle& loop) const {
    std::vector<int> found;
    const auto consider = [&](int operand) {
      const int node = flow_.origin(operand);
      const Interval& values = intervals_.of(node);
      const bool usable = flow_[node].kind == Kind::integer || flow_[node].kind == Kind::real;
      const bool outside =
          node < loop.begin && (flow_[node].loop == none || flow_.loops[flow_[node].loop].contains(loop.begin));
      if (usable && outside && !values.maybe_nan && !values.maybe_infinite() && found.size() < most_bounds &&
          !(values.is_point() && (values.low == 0 || values.low == 1)) &&
          std::ranges::find(found, node) == found.end()) {
        found.push_back(node);
      }
    };
    if (flow_[subject_].op == Op::phi) consider(flow_[subject_][0]);
    constexpr std::size_t most_visits = 60;
    const int next = flow_[subject_][flow_[subject_].op == Op::phi ? 1 : 2];
    for (const std::vector<int>& roots : {goal_, std::vector{loop.condition, next}}) {
      std::ranges::for_each(behind(flow_, roots, most_visits), consider);
    }
    return found;
  }

  void guess_carried(const Cycle& loop) {
    const int start = flow_[subject_][0];
    std::vector<int> others;
    for (const int other : subjects_) {
      if (other != subject_ && flow_[other].kind != Kind::array && loop.begin <= other && other < loop.test &&
          others.size() < most_related && !intervals_.of(other).is_point()) {
        others.push_back(other);
      }
    }
    if (loop.counter != none) others.push_back(loop.counter);
    Terms total{{1, subject_}, {-1, start}};
    for (const int other : others) {
      compare({{1, subject_}, {-1, other}}, 0);
      if ((flow_[other].kind == Kind::boolean) != (flow_[subject_].kind == Kind::boolean)) continue;
      for (const int sign : {1, -1})
        compare({{1, subject_}, {-1, start}, {sign, other}, {-sign, flow_[other][0]}}, 0, false);
      if (other != loop.counter) total.insert(total.end(), {{1, other}, {-1, flow_[other][0]}});
    }
    if (total.size() > 4) compare(total, 0, false);
    moment_ = Moment::later_tests;
    add({{1, subject_}}, Relation::greater, 0);
    add({{1, subject_}, {-1, start}}, Relation::greater, 0);
    moment_ = Moment::step;
    for (const int sign : {1, -1}) {
      if (flow_[subject_].kind == Kind::integer) add({{sign, subject_}}, Relation::at_least, 0);
    }
  }

  void compare(Terms terms, double bound, bool strictly_too = true) {
    for (int side = 0; side < 2; ++side) {
      add(terms, Relation::at_least, bound);
      if (strictly_too) add(terms, Relation::greater, bound);
      for (auto& term : terms) term.first = -term.first;
      bound = -bound;
    }
  }

  // Leaves out what intervals already show, or show to be false.
  void add(const Terms& terms, Relation relation, double bound) {
    Interval sum = Interval::point(0);
    for (const auto& [coefficient, node] : terms) {
      sum = image(coefficient > 0 ? Op::add : Op::subtract, sum, intervals_.of(node));
    }
    const Interval holds =
        image(relation == Relation::greater ? Op::less : Op::less_equal, Interval::point(bound), sum);
    const bool known = holds.is_true() && !sum.maybe_infinite() && moment_ != Moment::write;
    if (moment_ != Moment::step && relation != Relation::unequal && (known || !holds.can_be_true())) return;
    guesses_.push_back({moment_, relation, terms, bound, subject_});
  }

  const Flow& flow_;
  const Intervals& intervals_;
  const std::vector<int>& subjects_;
  const std::vector<int>& goal_;
  int subject_ = none;
  Moment moment_ = Moment::test;
  std::vector<Invariant> guesses_;
};

// A place where invariants must be shown: on entering a loop, at the end of its body, or at a write.
struct Gate {
  int node;
  bool entry;
  std::vector<int> subjects;
};

class Houdini {
 public:
  Houdini(Solver& solver, Knowledge& knowledge, std::set<Invariant> established)
      : solver_(solver), knowledge_(knowledge), flow_(knowledge.flow), established_(std::move(established)) {}

  // Drops the guesses that fail here, and returns whether there were any.
  bool prune(const Gate& gate, int level) {
    const bool of_arrays =
        std::ranges::any_of(gate.subjects, [&](int subject) { return flow_[subject].kind == Kind::array; });
    Effort effort = level == 0 ? near : of_arrays ? across_arrays : far;
    effort.supports = level == 2;
    bool dropped = false;
    const auto in_doubt = [&](const Invariant& invariant) { return !established_.contains(invariant); };
    const auto has_doubts = [&](int subject) { return std::ranges::any_of(knowledge_.invariants[subject], in_doubt); };
    for (; std::ranges::any_of(gate.subjects, has_doubts); dropped = true) {
      if (solver_.spent()) {
        for (const int subject : gate.subjects) std::erase_if(knowledge_.invariants[subject], in_doubt);
        return true;
      }
      Encoding encoding(solver_, knowledge_, effort);
      const Frame frame = arrive(encoding, gate);
      const Expr index = encoding.problem().integer();
      std::vector<std::pair<Invariant*, Expr>> claims;
      Expr all = encoding.problem().truth(true);
      for (const int subject : gate.subjects) {
        for (Invariant& invariant : knowledge_.invariants[subject]) {
          if (established_.contains(invariant)) continue;
          claims.emplace_back(&invariant, restate(encoding, gate, frame, index, invariant));
          all = both(all, claims.back().second);
        }
      }
      encoding.problem().require(negated(all));
      const Outcome outcome = encoding.solve(level == 2 ? Rigour::brief : Rigour::linear);
      if (outcome.unsatisfiable) return dropped;
      const auto fails = [&](const auto& claim) {
        return outcome.model && outcome.model->eval(claim.second, true).is_false();
      };
      const bool blind = std::ranges::none_of(claims, fails);
      for (const auto& claim : claims) {
        if (blind || fails(claim)) claim.first->subject = none;
      }
      for (const int subject : gate.subjects) {
        std::erase_if(knowledge_.invariants[subject],
                      [](const Invariant& invariant) { return invariant.subject == none; });
      }
    }
    return dropped;
  }

 private:
  Frame arrive(Encoding& encoding, const Gate& gate) const {
    const Node& made = flow_[gate.node];
    const Cycle& loop = flow_.loops[made.loop];
    const int place = gate.entry ? loop.begin - 1 : gate.node;
    Frame frame = encoding.any_frame(place);
    Problem& problem = encoding.problem();
    encoding.run_until(made.op == Op::set || gate.entry ? place : loop.end, frame);
    problem.require(encoding.executed(place, frame));
    problem.require(made.op == Op::set ? encoding.term(made[3], frame).value
                    : gate.entry       ? encoding.entered(made.loop, frame)
                                       : encoding.running(made.loop, frame));
    return frame;
  }

  Expr restate(Encoding& encoding, const Gate& gate, const Frame& frame, const Expr& index,
               const Invariant& invariant) const {
    const Cycle& loop = flow_.loops[flow_[gate.node].loop];
    if (gate.entry && invariant.moment != Moment::test) return encoding.problem().truth(true);
    if (const int phi = invariant.subject; flow_[phi].op == Op::phi && flow_[phi].kind == Kind::array) {
      Term element =
          encoding.element(gate.entry ? flow_[phi][0] : advanced(flow_, phi), frame, index, element_kind(flow_, phi));
      return given(encoding.is_inside(phi, frame, index), encoding.claim(invariant, [&](int) { return element; }));
    }
    const auto value = [&](int node) -> Term {
      if (invariant.moment == Moment::write || node < loop.begin || node >= loop.test)
        return encoding.term(node, frame);
      if (gate.entry) return encoding.term(flow_[node][0], frame);
      const Term next = encoding.term(advanced(flow_, node), frame);
      return invariant.moment == Moment::step ? next.value - encoding.term(node, frame).value : next;
    };
    return encoding.claim(invariant, value);
  }

  Solver& solver_;
  Knowledge& knowledge_;
  const Flow& flow_;
  // Proved by an earlier search, and so never in doubt again.
  std::set<Invariant> established_;
};

}  // namespace

bool infer_invariants(Solver& solver, Knowledge& knowledge, const std::vector<int>& subjects,
                      const std::vector<int>& goal, int level) {
  const Flow& flow = knowledge.flow;
  const std::vector<int> all = subjects_behind(flow, subjects, level);
  Guesser guesser(knowledge, all, goal);
  std::vector<Invariant> guesses;
  for (const int subject : all) std::ranges::move(guesser.guess(subject), std::back_inserter(guesses));
  std::set<Invariant>& guessed = knowledge.guessed.at(level);
  const std::size_t tried = guessed.size();
  guessed.insert(guesses.begin(), guesses.end());
  if (guessed.size() == tried) return false;

  const auto holding = [&] {
    std::set<Invariant> invariants;
    for (const int subject : all)
      invariants.insert(knowledge.invariants[subject].begin(), knowledge.invariants[subject].end());
    return invariants;
  };
  const std::set<Invariant> before = holding();
  for (Invariant& guess : guesses) {
    std::vector<Invariant>& kept = knowledge.invariants[guess.subject];
    if (std::ranges::find(kept, guess) == kept.end()) kept.push_back(std::move(guess));
  }
  std::map<int, std::vector<int>> by_place;
  for (const int subject : all) {
    by_place[flow[subject].op == Op::set ? subject : flow.loops[flow[subject].loop].begin].push_back(subject);
  }
  std::vector<Gate> gates;
  for (const auto& [place, group] : by_place) {
    if (flow[place].op == Op::phi) gates.push_back({place, true, group});
    gates.push_back({place, false, group});
  }
  Houdini houdini(solver, knowledge, before);
  for (std::size_t clean = 0, i = 0; clean < gates.size(); i = (i + 1) % gates.size()) {
    clean = houdini.prune(gates[i], level) ? 1 : clean + 1;
  }
  return holding() != before;
}

}  // namespace mote::analysis
