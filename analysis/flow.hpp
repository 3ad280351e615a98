// The flattened IR with its values numbered in program order, which is the form that every analysis walks.
//
// Guards are looked through, because skipping an arm that no lane takes changes no value that matters. What is
// left is straight-line code and loops, as one particle runs it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/interval.hpp"
#include "ir/program.hpp"

namespace mote::analysis {

// An index into Flow::nodes, Flow::loops or Flow::events that names nothing.
inline constexpr int none = -1;

enum class Kind : std::uint8_t { nothing, boolean, integer, real, array };

struct Node {
  Op op = Op::opaque;
  Kind kind = Kind::nothing;
  bool single = false;
  // The innermost loop around it.
  int loop = none;
  // The event of a site or support call, the loop that Op::loop starts, or the id of a def, test, size or table.
  int id = none;
  std::array<int, 4> operands{none, none, none, none};
  // Of a handle: the array, table or draw whose elements it names.
  int storage = none;
  double constant = 0;
  const llvm::Value* value = nullptr;

  [[nodiscard]] int operator[](std::size_t i) const { return operands[i]; }
};

// Its nodes are the phis [begin, test), the test [test, body) and the body [body, end).
struct Cycle {
  int parent = none;
  int begin = 0;
  int test = 0;
  int body = 0;
  int end = 0;
  int condition = none;
  // The phi that counts its iterations, and the value that ends it if the test is `counter < limit` alone.
  int counter = none;
  int limit = none;
  // Conditions settled before the loop, without which it does not run.
  std::vector<int> entry;
  int construct = none;

  [[nodiscard]] bool contains(int node) const { return begin <= node && node < end; }
};

// One site's call, by the roles of ir::SiteCall.
struct Event {
  const ir::Site* site = nullptr;
  int id = none;
  int node = none;
  int predicate = none;
  // Of a draw or an observation: the first event, in the model or the guide, whose addresses have its template.
  int family = none;
  std::vector<int> indices;
  std::vector<int> arguments;
  std::vector<int> proposal_arguments;
  int low = none;
  int high = none;
  // Of a draw or an observation. A vector is `length` elements of this handle, from `offset` on.
  int outcome = none;
  int offset = none;
  int length = none;
  int value = none;
  std::vector<int> details;
  // The support call and its two answers.
  int support = none;
  int in_support = none;
  int in_proposal = none;

  // What the law's outcomes are like. A deterministic one has neither.
  bool atoms = false;
  bool density = false;
  // A vector of proportions, which has no density over all its elements at once.
  bool simplex = false;
  // The same of the proposal, for `via`.
  bool proposal_atoms = false;
  bool proposal_density = false;

  [[nodiscard]] bool is(ir::Operation operation) const { return site->operation == operation; }
  [[nodiscard]] bool draws() const { return is(ir::Operation::draw); }
  [[nodiscard]] bool has_law() const { return draws() || is(ir::Operation::observe); }
  [[nodiscard]] bool continuous() const { return draws() && density && !atoms; }
  [[nodiscard]] bool deterministic() const { return !atoms && !density; }
  // Each element of a vector has an address of its own, with one more index.
  [[nodiscard]] std::string family_name() const {
    return (length != none ? site->address->element() : *site->address).family();
  }
  // What a particle that passes this event alive satisfies, if anything, and the node that tests it.
  [[nodiscard]] int guarantee() const;
  [[nodiscard]] int tested_at() const { return support != none ? support : node; }
};

struct Range {
  int begin = 0;
  int end = 0;
  [[nodiscard]] bool contains(int node) const { return begin <= node && node < end; }
};

class Flow {
 public:
  // The program must outlive it.
  explicit Flow(const ir::Program& program);

  const ir::Program& program;
  std::vector<Node> nodes;
  std::vector<Cycle> loops;
  std::vector<Event> events;
  std::vector<Interval> promises;
  Range model;
  Range guide;

  [[nodiscard]] const Node& operator[](int node) const { return nodes[node]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }
  // None for a constant that the program does not use.
  [[nodiscard]] int find(const llvm::Value* value) const;
  // The node whose value this one passes on, through any assignments, tests and conversions.
  [[nodiscard]] int origin(int node) const { return origins_[node]; }
  [[nodiscard]] std::optional<double> constant(int node) const;
  // The loops around a node, outermost first.
  [[nodiscard]] std::vector<int> nest(int node) const;
  // The conditions whose conjunction is `predicate`, innermost first, up to `most` of them.
  [[nodiscard]] std::vector<int> conjuncts(int predicate, std::size_t most = SIZE_MAX) const;
  [[nodiscard]] bool is_counter(int node) const {
    return nodes[node].op == Op::phi && loops[nodes[node].loop].counter == node;
  }
  [[nodiscard]] bool in_guide(int node) const { return guide.contains(node); }
  [[nodiscard]] int number(const Event& event) const { return nodes[event.node].id; }
  // The event of a draw's node, or else null.
  [[nodiscard]] const Event* draw_at(int node) const;
  // For the write that ends a `sort`, at the last index: the array before it was sorted. Else none.
  [[nodiscard]] int unsorted(int node) const;
  // Such as "exp", for a node that is a call or an instruction without an operator of its own.
  [[nodiscard]] std::string function_name(int node) const;
  // The text of a comparison or rounding that the user wrote.
  [[nodiscard]] std::optional<Span> span_of(int node) const;

 private:
  friend class Numbering;
  std::unordered_map<const llvm::Value*, int> numbers_;
  std::vector<int> origins_;
};

// The value of an LLVM constant.
std::optional<double> constant_of(const llvm::Value* value);

}  // namespace mote::analysis
