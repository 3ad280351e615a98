#include "analysis/queries/structure.hpp"

#include <algorithm>
#include <set>

#include "analysis/naming.hpp"
#include "analysis/provenance.hpp"
#include "analysis/queries/probing.hpp"
#include "frontend/walk.hpp"

namespace mote::analysis {
namespace {

// Every call of a plain name, by where it starts.
using Calls = std::multimap<std::uint32_t, const ast::Call*>;

Calls calls_in(const ast::File& file) {
  Calls calls;
  for_each_statement(file, [&](const ast::Statement& statement) {
    frontend::for_each_child(statement, [&](const ast::Expr& root) {
      frontend::for_each_expression(root, [&](const ast::Expr& expression) {
        if (const auto* call = std::get_if<ast::Call>(&expression->node)) calls.emplace(expression->span.begin, call);
      });
    });
  });
  return calls;
}

std::vector<std::pair<std::string, std::string>> parameters_of(const ir::Site& site, const Calls& calls) {
  const ir::Distribution& family = *site.law.family;
  const Span& span = site.position.span;
  const auto end = calls.lower_bound(span.end);
  const auto written = std::find_if(calls.lower_bound(span.begin), end,
                                    [&](const auto& call) { return call.second->callee->span.text() == family.name; });
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const ir::Parameter& parameter : family.parameters) {
    parameters.emplace_back(parameter.name, "");
    for (std::size_t i = 0; written != end && i < written->second->arguments.size(); ++i) {
      const ast::Argument& argument = written->second->arguments[i];
      if (argument.name.text.empty() ? i + 1 == parameters.size() : argument.name.text == parameter.name) {
        parameters.back().second = argument.value->span.text();
      }
    }
  }
  return parameters;
}

RandomVariable describe(const Flow& flow, const Names& names, const Event& event, const Calls& calls) {
  const ir::Site& site = *event.site;
  return {.name = site.data >= 0 ? flow.program.declarations[site.data].name : site.variable,
          .address = names.address(event),
          .observed = !event.draws(),
          .in_guide = site.position.in_guide,
          .distribution = std::string(site.law.family->name),
          .parameters = parameters_of(site, calls),
          .span = site.position.span};
}

class Plates {
 public:
  Plates(const Flow& flow, Graph& graph) : flow_(flow), graph_(graph) {}

  int of(int loop, const RandomVariable& variable) {
    if (loop == none) return none;
    if (const auto known = plates_.find(loop); known != plates_.end()) return known->second;
    const Cycle& cycle = flow_.loops[loop];
    std::string label = "elements of " + variable.address.substr(0, variable.address.find('['));
    if (cycle.construct != none) {
      label = flow_.program.constructs[cycle.construct].position.span.text();
      if (label.ends_with(" do")) label.resize(label.size() - 3);
    }
    const int parent = of(cycle.parent, variable);
    graph_.plates.push_back({std::move(label), parent});
    return plates_[loop] = static_cast<int>(graph_.plates.size()) - 1;
  }

 private:
  const Flow& flow_;
  Graph& graph_;
  std::map<int, int> plates_;
};

}  // namespace

std::vector<RandomVariable> random_variables(const ast::File& file, const ir::Program& program) {
  const Flow flow(program);
  const Names names(flow);
  const Calls calls = calls_in(file);
  std::vector<RandomVariable> variables;
  for (const Event& event : flow.events) {
    if (event.has_law()) variables.push_back(describe(flow, names, event, calls));
  }
  return variables;
}

Graph dependency_graph(const ast::File& file, const ir::Program& program) {
  const auto flow = std::make_shared<Flow>(program);
  const Provenance provenance(flow);
  const Names names(*flow);
  const Calls calls = calls_in(file);
  Graph graph;
  Plates plates(*flow, graph);
  // The statements that may draw one address, such as the two sides of an `if`, are one node.
  std::map<std::string, int> by_address;
  std::map<int, int> by_event;
  for (const Event& event : flow->events) {
    if (!event.has_law() || flow->in_guide(event.node)) continue;
    const RandomVariable variable = describe(*flow, names, event, calls);
    const auto [entry, added] = by_address.try_emplace(variable.address, graph.nodes.size());
    if (added) graph.nodes.push_back({variable, plates.of((*flow)[event.node].loop, variable)});
    RandomVariable& node = graph.nodes[entry->second].variable;
    node.observed = node.observed || variable.observed;
    if ((" or " + node.distribution + " or ").find(" or " + variable.distribution + " or ") == std::string::npos) {
      node.distribution += " or " + variable.distribution;
    }
    by_event[flow->number(event)] = entry->second;
  }
  std::set<std::pair<int, int>> edges;
  for (const auto& [number, child] : by_event) {
    const Event& event = flow->events[number];
    std::vector<int> inputs = event.arguments;
    inputs.insert(inputs.end(), event.indices.begin(), event.indices.end());
    inputs.push_back(event.predicate);
    if (!event.draws()) inputs.push_back(event.outcome);
    if (event.offset != none) inputs.push_back(event.offset);
    for (const int parent : provenance.events(inputs)) edges.emplace(by_event.at(parent), child);
  }
  graph.edges.assign(edges.begin(), edges.end());
  return graph;
}

std::vector<Call> call_graph(const ir::Program& program) {
  std::set<Call> calls;
  for (const auto& [caller, callee] : program.calls) calls.insert({caller, callee});
  return {calls.begin(), calls.end()};
}

}  // namespace mote::analysis
