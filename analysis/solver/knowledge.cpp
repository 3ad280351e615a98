#include "analysis/solver/knowledge.hpp"

#include <algorithm>

namespace mote::analysis {

Knowledge::Knowledge(const Intervals& intervals, const Provenance& provenance)
    : flow(intervals.flow()),
      intervals(intervals),
      provenance(provenance),
      congruence(flow),
      named_(flow.nodes.size()),
      mentions_(flow.nodes.size()) {
  for (int node = 0; node < flow.size(); ++node) {
    const Node& made = flow[node];
    if (made.op == Op::def) named_[flow.origin(node)] = true;
    if (made.op == Op::select && made.kind != Kind::boolean && flow[made[0]].op == Op::test) named_[node] = true;
    if (made.op == Op::set) writes_[made.storage].push_back(node);
    if (made.op == Op::size) names_.try_emplace({flow.program.sizes[made.id], flow.in_guide(node)}, node);
    if (made.op != Op::table) continue;
    const ir::Table& table = flow.program.tables[made.id];
    if (table.data < 0 || table.kind != ir::Table::Kind::values) continue;
    names_.try_emplace({flow.program.declarations[table.data].name, flow.in_guide(node)}, node);
    if (intervals.of(made[0]).low < 0) doubtful_tables_.push_back(node);
  }
  for (const Event& event : flow.events) {
    if (event.draws()) draws_[slot_of(event)].push_back(&event);
    index_mentions(event);
  }
}

void Knowledge::index_mentions(const Event& event) {
  constexpr std::size_t most_visits = 64;
  const Visits& visits = intervals.visits(event);
  const bool kills = event.is(ir::Operation::factor) && visits.value.contains(-ir::infinity);
  // Over exact numbers there is no overflow, and no limit on iterations.
  const bool limits = event.is(ir::Operation::check) &&
                      (event.site->hazard == ir::Hazard::overflow || event.site->hazard == ir::Hazard::iteration_limit);
  const bool constrains = !limits && event.guarantee() != none && !event.draws() && visits.value.can_be_false();
  if (!kills && !constrains) return;
  const auto scalars = [&](int node) {
    std::vector<int> inputs = inputs_of(flow, node);
    std::erase_if(inputs, [&](int input) { return flow[input].kind == Kind::array || flow[input].op == Op::constant; });
    return inputs;
  };
  for (const int node :
       neighbourhood({kills ? event.value : event.guarantee(), event.predicate}, most_visits, scalars)) {
    const Node& made = flow[node];
    const bool reads = made.op == Op::get && flow[made[0]].storage != none;
    if (made.op != Op::constant)
      mentions_[reads ? flow[made[0]].storage : node].push_back({flow.number(event), reads ? node : none});
  }
}

std::vector<int> Knowledge::writes(int storage, const Cycle& loop) const {
  const auto found = writes_.find(storage);
  if (found == writes_.end()) return {};
  return {std::ranges::lower_bound(found->second, loop.begin), std::ranges::lower_bound(found->second, loop.end)};
}

Knowledge::Slot Knowledge::slot_of(const Event& draw) const {
  if (draw.length != none) return {draw.family, flow.in_guide(draw.node), std::nullopt};
  std::optional<std::vector<double>> indices(std::in_place);
  for (const int index : draw.indices) {
    if (!intervals.of(index).is_point()) return {draw.family, flow.in_guide(draw.node), std::nullopt};
    indices->push_back(intervals.of(index).low);
  }
  return {draw.family, flow.in_guide(draw.node), indices};
}

std::vector<const Event*> Knowledge::counterparts(const Event& draw) const {
  const auto [family, in_guide, indices] = slot_of(draw);
  const auto overlap = [&](int a, int b) { return !meet(intervals.of(a), intervals.of(b)).empty(); };
  std::vector<const Event*> found;
  const auto add = [&](const std::vector<const Event*>& draws) {
    std::ranges::copy_if(draws, std::back_inserter(found), [&](const Event* other) {
      const auto [mine, theirs] = std::ranges::mismatch(draw.indices, other->indices, overlap);
      return intervals.visits(*other).reached && (mine == draw.indices.end() || theirs == other->indices.end());
    });
  };
  for (auto slot = draws_.lower_bound({family, !in_guide, std::nullopt});
       slot != draws_.end() && std::get<0>(slot->first) == family && std::get<1>(slot->first) != in_guide; ++slot) {
    if (indices && std::get<2>(slot->first)) break;
    add(slot->second);
  }
  if (const auto same = draws_.find({family, !in_guide, indices}); indices && same != draws_.end()) add(same->second);
  return found;
}

int Knowledge::twin_table(int storage) const {
  if (flow[storage].op != Op::table) return none;
  const ir::Table& table = flow.program.tables[flow[storage].id];
  if (table.data < 0 || table.kind != ir::Table::Kind::values) return none;
  return named_node(flow.program.declarations[table.data].name,
                    flow.in_guide(storage) ? flow.model.begin : flow.guide.begin);
}

int Knowledge::named_node(const std::string& name, int place) const {
  const auto found = names_.find({name, flow.in_guide(place)});
  return found != names_.end() ? found->second : none;
}

}  // namespace mote::analysis
