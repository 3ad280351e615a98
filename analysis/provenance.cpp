#include "analysis/provenance.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "analysis/tables.hpp"

namespace mote::analysis {

std::vector<int> inputs_of(const Flow& flow, int node) {
  const Node& made = flow[node];
  if (made.op == Op::def || flow.is_counter(node)) return {made[0]};
  std::vector<int> inputs;
  std::ranges::copy_if(made.operands, std::back_inserter(inputs), [](int operand) { return operand != none; });
  return inputs;
}

std::vector<int> neighbourhood(std::vector<int> roots, std::size_t most,
                               const std::function<std::vector<int>(int)>& inputs) {
  for (std::size_t i = 0; i < roots.size(); ++i) {
    for (const int input : inputs(roots[i])) {
      if (roots.size() < most && std::ranges::find(roots, input) == roots.end()) roots.push_back(input);
    }
  }
  return roots;
}

std::vector<int> nearest_inputs(const Flow& flow, const std::vector<int>& roots) {
  constexpr std::size_t most_visits = 200;
  std::vector<int> found = neighbourhood(roots, most_visits, [&](int node) { return inputs_of(flow, node); });
  std::erase_if(found, [&](int node) {
    const int storage = flow[node].op == Op::get ? flow[flow[node][0]].storage : none;
    const bool open_data =
        storage != none && flow[storage].op == Op::table && !known_length(flow.program.tables[flow[storage].id]);
    return flow[node].op != Op::site && flow[node].op != Op::size && !open_data;
  });
  std::ranges::sort(found, std::greater());
  return found;
}

std::vector<bool> spread(const Flow& flow, const std::vector<int>& sources,
                         const std::function<std::vector<int>(int)>& inputs) {
  std::vector<std::vector<int>> users(flow.nodes.size());
  for (int node = 0; node < flow.size(); ++node) {
    for (const int input : inputs(node)) users[input].push_back(node);
  }
  std::vector<bool> marked(flow.nodes.size());
  for (std::vector<int> pending = sources; !pending.empty();) {
    const int node = pending.back();
    pending.pop_back();
    if (marked[node]) continue;
    marked[node] = true;
    pending.insert(pending.end(), users[node].begin(), users[node].end());
  }
  return marked;
}

void trace_back(const Flow& flow, const std::vector<int>& roots, const std::function<std::vector<int>(int)>& visit) {
  // A node, and for a handle the one element that is wanted, if there is one.
  using Item = std::pair<int, std::int64_t>;
  const auto hash = [](const Item& item) { return std::hash<std::int64_t>()(item.first + (item.second << 32)); };
  std::unordered_set<Item, decltype(hash)> seen;
  std::vector<Item> pending;
  const auto follow = [&](int node, std::int64_t element = none) {
    const Item item{node, flow[node].kind == Kind::array ? element : none};
    if (flow[node].op != Op::constant && seen.insert(item).second) pending.push_back(item);
  };
  const auto element_at = [&](int index) { return static_cast<std::int64_t>(flow.constant(index).value_or(none)); };
  for (const int root : roots) follow(root);
  while (!pending.empty()) {
    const auto [node, element] = pending.back();
    pending.pop_back();
    const Node& made = flow[node];
    if (made.op == Op::get) {
      follow(made[0], element_at(made[1]));
      follow(made[1]);
    } else if (made.op == Op::set) {
      const bool known = element != none && element_at(made[1]) != none;
      const bool hit = known && element == element_at(made[1]);
      if (!hit || flow.constant(made[3]) != 1) follow(made[0], element);
      if (hit || !known) std::ranges::for_each(made.operands.begin() + 1, made.operands.end(), follow);
    } else {
      for (const int next : visit(node)) follow(next, element);
    }
  }
}

Provenance::Provenance(std::shared_ptr<const Flow> flow) : flow_(std::move(flow)) {
  std::vector<int> draws;
  for (const Event& event : flow_->events) {
    if (event.draws()) draws.push_back(event.node);
  }
  random_ = spread(*flow_, draws, [&](int node) { return inputs_of(*flow_, node); });
}

bool Provenance::shared(const llvm::Value* value) const {
  const int node = flow_->find(value);
  return node != none ? shared(node) : constant_of(value).has_value();
}

std::vector<int> Provenance::events(const std::vector<int>& nodes) const {
  std::set<int> found;
  trace_back(*flow_, nodes, [&](int node) {
    const Node& made = (*flow_)[node];
    if (made.op == Op::def) return std::vector{made[0], made[1]};
    const Event* draw = flow_->draw_at(node);
    if (draw == nullptr) return inputs_of(*flow_, node);
    found.insert(made.id);
    std::vector<int> next = draw->indices;
    next.push_back(draw->predicate);
    return next;
  });
  return {found.begin(), found.end()};
}

std::vector<int> Provenance::draws(const llvm::Value* value) const {
  std::set<int> sites;
  if (const int node = flow_->find(value); node != none) {
    for (const int event : events({node})) sites.insert(flow_->events[event].id);
  }
  return {sites.begin(), sites.end()};
}

}  // namespace mote::analysis
