#include "analysis/agenda.hpp"

#include <algorithm>

#include "analysis/addresses.hpp"
#include "analysis/findings.hpp"

namespace mote::analysis {
namespace {

using ir::Operation;

std::vector<Claim> claims_of(const Flow& flow, const Event& event) {
  const auto is_real = [&](int node) { return flow[node].kind == Kind::real; };
  switch (event.site->operation) {
    case Operation::check:
      if (event.site->hazard == ir::Hazard::inexplicable_data) return {Claim::possible};
      if (event.site->hazard == ir::Hazard::overflow && is_real(event.details[0])) return {Claim::defined};
      return code_of(event.site->hazard) ? std::vector{Claim::holds} : std::vector<Claim>{};
    case Operation::observe:
      return is_real(event.outcome) ? std::vector{Claim::defined, Claim::possible} : std::vector{Claim::possible};
    case Operation::record:
      // Stan reports NaN as it does any other value.
      if (flow.program.language == ast::Language::stan) return {};
      [[fallthrough]];
    case Operation::factor: return is_real(event.value) ? std::vector{Claim::defined} : std::vector<Claim>{};
    case Operation::draw: break;
    default: return {};
  }
  std::vector<Claim> claims;
  if (event.in_proposal != none) claims.push_back(Claim::proposed);
  if (flow.in_guide(event.node)) {
    claims.insert(claims.end(), {Claim::matched, Claim::covered});
  } else if (flow.program.guide != nullptr && event.site->data < 0 && !event.deterministic()) {
    // A guide has nothing to propose for a certain value, and cannot know which data will be missing.
    claims.push_back(Claim::matched);
  }
  return claims;
}

void add_collisions(const Intervals& intervals, Range function, Agenda& agenda) {
  const Flow& flow = intervals.flow();
  for (const auto& [name, family] : families_in(flow, function)) {
    std::map<int, std::vector<const Event*>> rivals;
    for_each_overlap(intervals, family, SIZE_MAX, [&](const Event& first, const Event& second) {
      rivals[flow.number(second)].push_back(&first);
      // In a loop, the one that stands later may run first.
      const std::vector<int> nest = flow.nest(first.node);
      if (&first != &second && !nest.empty() && flow.loops[nest[0]].contains(second.node))
        rivals[flow.number(first)].push_back(&second);
      return true;
    });
    agenda.settled += std::ssize(family) - std::ssize(rivals);
    for (auto& [event, earlier] : rivals) agenda.open.push_back({{Claim::distinct, event}, std::move(earlier)});
  }
}

}  // namespace

bool is_settled(const Intervals& intervals, const Obligation& obligation, bool reverse) {
  const Event& event = intervals.flow().events[obligation.event];
  const Visits& visits = intervals.visits(event);
  if (!visits.reached) return true;
  switch (obligation.claim) {
    case Claim::holds:
    case Claim::possible: return !visits.value.can_be_false();
    case Claim::defined:
      if (defined_value(event) != event.value) return !intervals.at(defined_value(event), event.predicate).maybe_nan;
      return !visits.value.maybe_nan && !(event.is(Operation::factor) && visits.value.contains(ir::infinity));
    case Claim::proposed: return !reverse && proposal_can_cover(event, false) && !visits.in_proposal.can_be_false();
    default: return false;
  }
}

Agenda agenda_of(const Intervals& intervals, bool reverse) {
  const Flow& flow = intervals.flow();
  Agenda agenda;
  for (const Event& event : flow.events) {
    for (const Claim claim : claims_of(flow, event)) {
      const Obligation obligation{claim, flow.number(event)};
      if (is_settled(intervals, obligation, reverse)) {
        ++agenda.settled;
      } else {
        agenda.open.push_back({obligation});
      }
    }
  }
  add_collisions(intervals, flow.model, agenda);
  add_collisions(intervals, flow.guide, agenda);
  std::ranges::stable_sort(agenda.open, {}, [&](const Task& task) {
    const bool paired = task.obligation.claim == Claim::matched || task.obligation.claim == Claim::covered;
    return paired ? flow.events[task.obligation.event].family : task.obligation.event;
  });
  return agenda;
}

bool supports_all(const Intervals& intervals, const Event& draw, const Interval& values) {
  const Flow& flow = intervals.flow();
  if (draw.length != none || (flow[draw.node].kind == Kind::integer && values != whole(values))) return false;
  std::vector<Interval> computed{values};
  const auto value_of = [&](int node) {
    return node == none ? Interval{} : node >= draw.node ? computed[node - draw.node] : intervals.of(node);
  };
  for (int node = draw.node + 1; node < draw.support; ++node) {
    const Node& made = flow[node];
    if (!is_pure(made.op)) return false;
    computed.push_back(
        transfer(flow, node, {value_of(made[0]), value_of(made[1]), value_of(made[2])}, Arithmetic::exact));
  }
  return !value_of(draw.in_support).can_be_false();
}

}  // namespace mote::analysis
