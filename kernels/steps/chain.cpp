#include "kernels/steps/chain.hpp"

#include <algorithm>

namespace mote::kernels {
namespace {

using analysis::Event;
using analysis::Flow;
using analysis::none;
using analysis::Op;

// Deeper expressions are taken to differ, or to be anything that their intervals allow.
constexpr int deepest_index = 12;

bool draws_state(const Event& event) { return event.draws() && event.site->data < 0 && !event.deterministic(); }

std::vector<int> inputs_of(const Event& event) {
  std::vector<int> inputs = event.arguments;
  inputs.insert(inputs.end(), {event.predicate, event.value, event.draws() ? none : event.outcome});
  std::erase(inputs, none);
  return inputs;
}

// What a node depends on, through the laws of draws. Reading an element just written passes over the rest of the array.
std::vector<int> causes_of(const Flow& flow, int node) {
  if (flow[node].op == Op::site) return inputs_of(flow.events[flow[node].id]);
  if (flow[node].op == Op::get) {
    const analysis::Node& version = flow[flow.origin(flow[node][0])];
    if (version.op == Op::set && same_value(flow, version[1], flow[node][1])) return {version[2]};
  }
  return analysis::inputs_of(flow, node);
}

std::vector<bool> effects_of(const Flow& flow, const std::vector<int>& sources) {
  return spread(flow, sources, [&](int node) { return causes_of(flow, node); });
}

std::vector<bool> cut_loops(const Plan& plan) {
  const Flow& flow = plan.flow();
  struct Content {
    bool draws = false;
    bool weighs = false;
    bool records = false;
  };
  std::vector<Content> contents(flow.loops.size());
  for (const Event& event : flow.events) {
    for (const int loop : flow.nest(event.node)) {
      contents[loop].draws |= draws_state(event);
      contents[loop].weighs |= weighs(event);
      contents[loop].records |= event.is(ir::Operation::record) && !event.site->result;
    }
  }
  std::vector<bool> cut(flow.loops.size());
  for (std::size_t i = 0; i < cut.size(); ++i) {
    const analysis::Cycle& loop = flow.loops[i];
    if (loop.construct == none || loop.counter == none || flow.in_guide(loop.begin) ||
        !plan.provenance().shared(loop.condition)) {
      continue;
    }
    // An inner loop is cut only where resampling can help.
    const Content& content = contents[i];
    cut[i] =
        loop.parent == none ? content.weighs || content.records : cut[loop.parent] && content.draws && content.weighs;
  }
  return cut;
}

bool carries_state(const Flow& flow, int loop) {
  const analysis::Cycle& cycle = flow.loops[loop];
  std::vector<int> draws;
  for (const Event& event : flow.events) {
    if (cycle.contains(event.node) && draws_state(event)) draws.push_back(event.node);
  }
  const std::vector<bool> drawn = effects_of(flow, draws);
  std::vector<int> states;
  for (int phi = cycle.begin; phi < cycle.test; ++phi) {
    if (drawn[phi]) states.push_back(phi);
  }
  const std::vector<bool> moved = effects_of(flow, states);
  return std::ranges::any_of(flow.events, [&](const Event& event) {
    return cycle.contains(event.node) && weighs(event) && moved[event.node];
  });
}

// The draws outside the series that some nodes read, other than as the first value of a state, and their own causes.
std::vector<int> lasting_draws(const Flow& flow, const Chain& chain, std::vector<int> pending) {
  std::vector<bool> seen(flow.size());
  std::vector<int> found;
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (seen[node]) continue;
    seen[node] = true;
    const bool inside = chain.in_series(flow, node);
    if (const Event* draw = flow.draw_at(node); draw != nullptr && !inside && draws_state(*draw)) found.push_back(node);
    const bool renewed = flow[node].op == Op::phi && chain.cut[flow[node].loop];
    std::ranges::copy(renewed ? std::vector{flow[node][1]} : causes_of(flow, node), std::back_inserter(pending));
  }
  return found;
}

// A parameter is drawn by every particle before the first series, from a law that only other parameters decide.
void choose_parameters(const Plan& plan, const std::vector<int>& driving, Chain& chain) {
  const Flow& flow = plan.flow();
  const auto slots = [&](const Event& event) { return plan.families()[plan.family_of(event.id)].box.size(); };
  const auto first_cut = std::ranges::find(chain.cut, true) - chain.cut.begin();
  const int start = first_cut < std::ssize(chain.cut) ? flow.loops[first_cut].begin : 0;
  std::vector<int> latent;
  for (const Event& event : flow.events) {
    if (!event.draws() || event.deterministic() || flow.in_guide(event.node)) continue;
    if (std::ranges::find(driving, event.node) == driving.end() || !plan.provenance().shared(event.predicate) ||
        slots(event) > max_family_parameters || event.node > start) {
      latent.push_back(event.node);
    }
  }
  const std::vector<bool> unfit = effects_of(flow, latent);
  for (const int node : driving) {
    if (unfit[node]) continue;
    chain.parameters.insert(flow.draw_at(node)->id);
    chain.last_parameter = std::max(chain.last_parameter, node);
    chain.parameter_count += slots(*flow.draw_at(node));
  }
}

bool same_value(const Flow& flow, int a, int b, int depth) {
  if (a == none || b == none) return a == b;
  a = flow.origin(a);
  b = flow.origin(b);
  if (a == b || (flow.constant(a) && flow.constant(a) == flow.constant(b))) return true;
  if (depth == 0 || flow[a].op != flow[b].op || !is_pure(flow[a].op)) return false;
  return std::ranges::equal(flow[a].operands, flow[b].operands,
                            [&](int x, int y) { return same_value(flow, x, y, depth - 1); });
}

Line line_of(const Plan& plan, int node, int counter, int depth) {
  const Flow& flow = plan.flow();
  if (flow.origin(node) == counter) return {1, analysis::Interval::point(0)};
  const analysis::Node& made = flow[flow.origin(node)];
  if (depth > 0 && (made.op == Op::add || made.op == Op::subtract || made.op == Op::multiply)) {
    const Line a = line_of(plan, made[0], counter, depth - 1);
    const Line b = line_of(plan, made[1], counter, depth - 1);
    const analysis::Interval rest = image(made.op, a.rest, b.rest);
    if (made.op != Op::multiply) return {made.op == Op::add ? a.slope + b.slope : a.slope - b.slope, rest};
    if (b.slope == 0 && b.rest.is_point()) return {a.slope * b.rest.low, rest};
    if (a.slope == 0 && a.rest.is_point()) return {b.slope * a.rest.low, rest};
  }
  // A counter's own interval includes the value that ends its loop.
  const int source = flow.origin(node);
  if (flow.is_counter(source)) return {0, plan.intervals().at(source, flow.loops[made.loop].condition)};
  return {0, plan.intervals().of(node)};
}

}  // namespace

bool weighs(const Event& event) {
  return event.is(ir::Operation::observe) || event.is(ir::Operation::factor) || event.is(ir::Operation::condition);
}

bool same_value(const Flow& flow, int a, int b) { return same_value(flow, a, b, deepest_index); }

Line line_of(const Plan& plan, int node, int counter) { return line_of(plan, node, counter, deepest_index); }

bool Chain::in_series(const Flow& flow, int node) const {
  const std::vector<int> nest = flow.nest(node);
  return !nest.empty() && cut[nest.front()];
}

Chain::Chain(const Plan& plan) : cut(cut_loops(plan)) {
  const Flow& flow = plan.flow();
  std::set<int> drawing;
  std::set<int> weighing;
  std::vector<int> sites;
  std::vector<int> results;
  for (const Event& event : flow.events) {
    if (flow.in_guide(event.node)) continue;
    const int series = in_series(flow, event.node) ? flow.nest(event.node).front() : none;
    if (draws_state(event)) last_draw = std::max(last_draw, series == none ? event.node : flow.loops[series].end - 1);
    if (series != none && draws_state(event)) drawing.insert(series);
    if (series != none && weighs(event)) weighing.insert(series);
    if (series != none && (event.draws() || weighs(event))) sites.push_back(event.node);
    if (event.site->result) results.push_back(event.node);
  }
  for (int loop = 0; loop < std::ssize(cut); ++loop) {
    const int outermost = cut[loop] ? flow.nest(flow.loops[loop].begin).front() : none;
    if (!drawing.contains(outermost) || !weighing.contains(outermost)) continue;
    latent = true;
    carried = carried || carries_state(flow, loop);
  }
  const std::vector<int> driving = lasting_draws(flow, *this, sites);
  driven = !driving.empty();
  remembers = !sites.empty() &&
              std::ranges::any_of(lasting_draws(flow, *this, results), [&](int draw) { return draw < sites.back(); });
  choose_parameters(plan, driving, *this);
}

}  // namespace mote::kernels
