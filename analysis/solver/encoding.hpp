// Translates the part of a program that one question depends on into a formula.
//
// A value inside loops is a function of their counters, so any iteration can be named, and two can be compared.
// Variables, draws and loop-carried values are symbols. Their definitions, and the events that constrain them,
// are added breadth first until the effort is spent; a symbol that is left over keeps only its interval.
#pragma once

#include <deque>
#include <set>

#include "analysis/assignment.hpp"
#include "analysis/solver/knowledge.hpp"
#include "analysis/solver/problem.hpp"

namespace mote::analysis {

struct Effort {
  // How many definitions deep, and how many in all.
  int distance = 0;
  std::size_t symbols = 0;
  // How many iterations back a loop-carried value is followed.
  int unfoldings = 0;
  // For each symbol, how many of the events that mention it are assumed.
  std::size_t facts = 0;
  // The largest table whose values are all spelt out.
  std::size_t table = 0;
  // Whether a draw is known to be in its support, or only within its bounds, which leaves out most arguments.
  bool supports = true;
};

struct Iteration {
  int loop;
  Expr counter;
};
// One iteration of each loop around a node, outermost first.
using Frame = std::vector<Iteration>;

// How far unknown counters lie from their loops' starts: by loop, whether it is the loop's end, and the order in
// which the question came to them.
using Lengths = std::map<std::tuple<int, bool, int>, double>;

class Encoding {
 public:
  Encoding(Solver& solver, Knowledge& knowledge, const Effort& effort);

  Problem& problem() { return problem_; }

  // Any iteration of the loops around `node`.
  Frame any_frame(int node);
  // An iteration in which the `indices` may have these values. Where they leave a counter open, it is any one
  // if `like` is null, and else a guess: the counter at the same depth there, or the first. The outermost
  // iterations are those of `outer`.
  Frame frame_where(int node, const std::vector<int>& indices, const std::vector<Expr>& values, const Frame* like,
                    const Frame& outer = {});
  // The run of the node's function has come this far alive, and no further. Without this, it has ended alive.
  void run_until(int node, const Frame& frame);
  // The model and the guide run on one trace.
  void pair() { paired_ = true; }
  // The draw may be outside its support.
  void doubt(const Event& draw) { doubted_ = &draw; }

  // A loop that `frame` leaves out has ended.
  Term term(int node, const Frame& frame);
  Term element(int handle, const Frame& frame, const Expr& index, Kind kind);
  // Whether the array that the program allocated has that index.
  Expr is_inside(int handle, const Frame& frame, const Expr& index);
  std::vector<Expr> values(const std::vector<int>& nodes, const Frame& frame);
  Expr same_values(const std::vector<Expr>& a, const std::vector<Expr>& b);
  // Whether the loops around the node are in that iteration at some time, and the event's predicate holds too.
  Expr executed(int node, const Frame& frame);
  Expr reached(const Event& event, const Frame& frame);
  // Requires the event to run, and gives the indices of one of its addresses.
  std::vector<Expr> some_address(const Event& event, const Frame& frame);
  Expr has_address(const Event& event, const Frame& frame, const std::vector<Expr>& address);
  // Whether it comes before the point given to `run_until`.
  Expr past(int node, const Frame& frame);
  Expr entered(int loop, const Frame& frame);
  Expr running(int loop, const Frame& frame);
  // The invariant's claim, with `value` for each of its nodes.
  Expr claim(const Invariant& invariant, const std::function<Term(int)>& value);
  // Makes two `while` loops that test alike end together.
  void couple(int node, const Frame& frame, int other, const Frame& other_frame);
  // Asks for a run in which no unknown counter or size exceeds `most`, and one of them reaches `least`.
  void limit_lengths(int least, int most) { length_limits_ = {least, most}; }
  // With counters that are numbers, the definitions reach back to the start of each loop.
  void fix_lengths(Lengths lengths) { fixed_lengths_ = std::move(lengths); }
  [[nodiscard]] Lengths lengths(const z3::model& model) const;

  // A brief attempt becomes a thorough one if no greater effort could follow it.
  Outcome solve(Rigour rigour);
  [[nodiscard]] Assignment inputs(const z3::model& model) const;
  // Whether more effort would add nothing.
  [[nodiscard]] bool complete() const { return complete_; }
  // The phis and writes that the question came to.
  [[nodiscard]] const std::vector<int>& carried() const { return carried_; }

 private:
  using Key = std::vector<std::int64_t>;

  // What congruent nodes have in common in one iteration.
  struct Unknown {
    Term term;
    // The counters, and then the index of an element.
    std::vector<Expr> arguments;
    Interval range;
    bool defined = false;
    // Indices into `symbols_`.
    std::vector<std::size_t> symbols;
  };

  // One node's value in one iteration; or, with an index, an element of the array that it names.
  struct Symbol {
    int node;
    Frame frame;
    std::optional<Expr> index;
    Kind kind;
    Term term;
    std::size_t unknown;
    int distance;
    int unfoldings;
  };

  struct Hint {
    Input input;
    std::vector<Expr> indices;
    Expr value;
    Expr used;
  };

  // encoding.cpp
  static Key key_of(std::int64_t first, const Frame& frame, const std::optional<Expr>& index = std::nullopt);
  Frame project(int node, const Frame& frame);
  Term compute(int node, const Frame& frame);
  Term evaluate(int node, const Frame& frame);
  Term symbol(int node, const Frame& frame, Kind kind, const std::optional<Expr>& index = std::nullopt);
  [[nodiscard]] Interval range(int node) const;
  void define(const Symbol& symbol, const Expr& guard, const Term& value);
  void expand(const Symbol& symbol);
  void drain();
  void assume_mentions(int subject, const Symbol& symbol, const std::optional<Expr>& index);
  void assume(const Event& event, const Frame& frame);
  void assume_throughout(const Event& event, const Frame& frame);
  void equate_unknowns();
  Expr earlier(int node, const Frame& frame, int other, const Frame& other_frame);

  // encoded_loops.cpp
  static Frame at(Frame frame, int loop, const Expr& counter);
  Expr first(int loop, const Frame& frame);
  Expr last(int loop, const Frame& frame);
  Expr unknown_counter(int loop, bool is_end, const Expr& start);
  Expr counter_in(int loop, const Frame& frame);
  Expr arrived(int loop, const Frame& frame);
  void tie_test(int loop, const Frame& frame);
  Term phi_term(int node, const Frame& frame);
  void expand_phi(const Symbol& symbol);
  void assume_invariants(const Symbol& symbol, const Expr& guard);
  Expr under_way(const Symbol& phi);
  [[nodiscard]] std::optional<Op> reduction(int phi) const;
  Term contribution(const Symbol& total, const Expr& counter);
  Expr some_iteration(const Symbol& total);
  void expand_reduction(const Symbol& symbol, Op op);
  void relate_loops();
  void relate_sums(const Symbol& a, const Symbol& b);
  void relate_steps(const Symbol& a, const Symbol& b);

  // encoded_arrays.cpp
  void expand_element(const Symbol& symbol);
  void expand_sorted(const Symbol& symbol);
  void expand_carried(const Symbol& symbol);
  Frame guess_writer(int write, const Expr& index, const Frame& outer, const Expr& end);
  void expand_table(const Symbol& symbol);
  void assume_declared(const DataDeclaration& declaration, const Symbol& symbol, const Expr& guard);
  std::optional<Term> formula_term(const Formula& bound, int place);

  // encoded_draws.cpp
  void expand_draw(const Symbol& symbol);
  void link(const Symbol& symbol, const Event& draw, const Expr& drawn, const std::vector<Expr>& indices);
  Expr slope(const Expr& value, const Expr& draw);

  Knowledge& knowledge_;
  const Flow& flow_;
  Effort effort_;
  Problem problem_;
  std::map<Key, Term> terms_;
  std::map<Key, Expr> lasts_;
  std::map<Key, std::size_t> unknown_at_;
  std::set<Key> done_;
  // A deque keeps references valid as more are made.
  std::deque<Unknown> unknowns_;
  std::deque<Symbol> symbols_;
  std::map<int, std::vector<std::size_t>> by_class_;
  std::unordered_map<unsigned, std::size_t> by_value_;
  std::deque<std::size_t> pending_;
  // Keys name expressions by their ids, which stay unique only while the expressions live.
  std::vector<Expr> kept_;
  std::array<std::optional<std::pair<int, Frame>>, 2> horizons_;
  std::vector<Hint> hints_;
  std::vector<int> carried_;
  std::vector<const Symbol*> reductions_;
  // The elements of sorted arrays, each with the index that it had before.
  std::vector<std::pair<const Symbol*, Expr>> sorted_;
  // Counters at which a reduction's terms are worth knowing.
  std::vector<Expr> points_;
  // The unknown lengths, with those of sizes under no loop.
  std::map<Lengths::key_type, Expr> spans_;
  Lengths fixed_lengths_;
  std::optional<std::pair<int, int>> length_limits_;
  // Under the condition, these two values are one draw.
  std::map<std::pair<unsigned, unsigned>, Expr> aliases_;
  const Event* doubted_ = nullptr;
  bool paired_ = false;
  bool complete_ = true;
  int distance_ = 0;
  int unfoldings_ = 0;
  int depth_ = 0;
};

}  // namespace mote::analysis
