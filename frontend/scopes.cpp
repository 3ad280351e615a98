#include "frontend/scopes.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "frontend/walk.hpp"

namespace mote::frontend {
namespace {

// What a piece of a function does to liveness, whatever comes after it.
struct Flow {
  // May be read before it is assigned.
  Names exposed;
  // Wholly assigned on every path that reaches the end.
  Names killed;
  // No path reaches the end.
  bool exits = false;

  // Turns the names that are live after the piece into those live before it.
  void step_back(Names& live) const {
    if (exits) live.clear();
    for (const std::string_view name : killed) live.erase(name);
    live.insert(exposed.begin(), exposed.end());
  }
};

struct Written {
  Names assigned;
  Names modified;
};

// Moves the smaller set into the larger, so that a long `else if` chain is not moved once a link.
void absorb(Names& into, Names& from) {
  if (into.size() < from.size()) into.swap(from);
  into.merge(from);
}

bool draws(const ast::Statement& statement) {
  const auto* assign = std::get_if<ast::Assign>(&statement.node);
  return std::holds_alternative<ast::Draw>(statement.node) ||
         (assign != nullptr && call_of(*assign->value, "sample") != nullptr);
}

// One pass sums up each statement from the inside out. A second hands liveness inwards, and gives a block
// only the variables that it assigns, so the cost follows the size of the answer.
class ScopeAnalysis {
 public:
  ScopeAnalysis(const ast::Function& function, const std::set<std::string>& data) : data_(data) {
    for (const ast::Identifier& parameter : function.parameters) parameters_.insert(parameter.text);
  }

  Scope run(const ast::Block& body, bool reports_draws) {
    Written written;
    summarise(body, written);
    scope_.variables = {written.assigned.begin(), written.assigned.end()};
    for (const std::string_view parameter : parameters_) scope_.variables.emplace(parameter);
    propagate(body, reports_draws && !scope_.returns ? drawn_ : Names());
    return std::move(scope_);
  }

 private:
  Flow summarise(const ast::Block& block, Written& written) {
    for (const auto& statement : block) flows_[statement.get()] = summarise(*statement, written);
    Flow whole;
    for (const auto& statement : std::views::reverse(block)) {
      const Flow& flow = flows_.at(statement.get());
      flow.step_back(whole.exposed);
      whole.killed.insert(flow.killed.begin(), flow.killed.end());
      whole.exits = whole.exits || flow.exits;
    }
    return whole;
  }

  Flow summarise(const ast::Statement& statement, Written& written) {
    Written inside;
    Flow flow;
    if (const auto* branch = std::get_if<ast::If>(&statement.node)) {
      flow = summarise_branches(*branch, inside);
    } else if (const auto* counted = std::get_if<ast::For>(&statement.node)) {
      flow.exposed = summarise(counted->body, inside).exposed;
      flow.exposed.erase(counted->variable.text);
      inside.assigned.insert(counted->variable.text);
      repeated_[&statement] = flow.exposed;
    } else if (const auto* loop = std::get_if<ast::While>(&statement.node)) {
      flow.exposed = summarise(loop->body, inside).exposed;
      add_free_names(loop->condition, flow.exposed);
      repeated_[&statement] = flow.exposed;
    } else {
      return summarise_simple(statement, written);
    }
    flow.exposed.merge(reads(statement));
    scope_.merges[&statement] = {.assigned = {inside.assigned.begin(), inside.assigned.end()},
                                 .modified = {inside.modified.begin(), inside.modified.end()}};
    absorb(written.assigned, inside.assigned);
    absorb(written.modified, inside.modified);
    return flow;
  }

  Flow summarise_branches(const ast::If& branch, Written& written) {
    Flow then = summarise(branch.then, written);
    Flow otherwise = summarise(branch.otherwise, written);
    Flow flow{.exposed = std::move(then.exposed), .exits = then.exits && otherwise.exits};
    absorb(flow.exposed, otherwise.exposed);
    if (then.exits || otherwise.exits) {
      flow.killed = std::move(then.exits ? otherwise.killed : then.killed);
    } else {
      std::ranges::set_intersection(then.killed, otherwise.killed, std::inserter(flow.killed, flow.killed.end()));
    }
    return flow;
  }

  Flow summarise_simple(const ast::Statement& statement, Written& written) {
    Flow flow{.exposed = reads(statement), .exits = std::holds_alternative<ast::Return>(statement.node)};
    scope_.returns = scope_.returns || flow.exits;
    for (const auto& [name, by_element] : writes(statement)) {
      const bool is_data = data_.contains(std::string(name)) && !parameters_.contains(name);
      if (is_data && std::holds_alternative<ast::Draw>(statement.node)) continue;
      written.assigned.insert(name);
      (by_element ? written.modified : flow.killed).insert(name);
      if (draws(statement) && drawn_.insert(name).second) scope_.drawn.emplace_back(name);
    }
    return flow;
  }

  void propagate(const ast::Block& block, Names live) {
    for (const auto& statement : std::views::reverse(block)) {
      if (const auto merge = scope_.merges.find(statement.get()); merge != scope_.merges.end()) {
        propagate(*statement, merge->second, live);
      }
      flows_.at(statement.get()).step_back(live);
    }
  }

  void propagate(const ast::Statement& statement, Merge& merge, const Names& after) {
    const Names& repeated = repeated_[&statement];
    std::ranges::copy_if(merge.assigned, std::back_inserter(merge.live),
                         [&](const std::string& name) { return after.contains(name) || repeated.contains(name); });
    const auto enter = [&](const ast::Block& block) { propagate(block, Names(merge.live.begin(), merge.live.end())); };
    if (const auto* branch = std::get_if<ast::If>(&statement.node)) {
      enter(branch->then);
      enter(branch->otherwise);
    }
    if (const auto* loop = std::get_if<ast::For>(&statement.node)) enter(loop->body);
    if (const auto* loop = std::get_if<ast::While>(&statement.node)) enter(loop->body);
  }

  const std::set<std::string>& data_;
  Names parameters_;
  Names drawn_;
  Scope scope_;
  std::unordered_map<const ast::Statement*, Flow> flows_;
  // For a loop, what a later iteration may read before it assigns it.
  std::unordered_map<const ast::Statement*, Names> repeated_;
};

}  // namespace

Scope analyse_scope(const ast::Function& function, const std::set<std::string>& data, bool reports_draws) {
  return ScopeAnalysis(function, data).run(function.body, reports_draws);
}

}  // namespace mote::frontend
