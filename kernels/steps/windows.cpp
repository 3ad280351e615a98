#include "kernels/steps/windows.hpp"

#include <llvm/IR/User.h>

#include <algorithm>
#include <bit>

namespace mote::kernels {
namespace {

using analysis::Flow;
using analysis::none;
using analysis::Op;

// A shorter array is cheap enough to carry whole.
constexpr double shortest_array = 16;

// The site that returns the element which `get` reads, under the element's own indices; or none.
int returning_site(const Plan& plan, int get, std::int64_t size) {
  const Flow& flow = plan.flow();
  const auto event = std::ranges::find_if(flow.events, [&](const analysis::Event& one) {
    return one.site->result && flow.origin(one.value) == get && flow.constant(one.predicate) == 1;
  });
  if (event == flow.events.end()) return none;
  const ir::Box& box = plan.families()[plan.family_of(event->id)].box;
  if (box.size() != size || plan.may_repeat(event->id)) return none;
  double stride = 1;
  for (std::size_t d = event->indices.size(); d-- > 0; stride *= static_cast<double>(box.high()[d] + 1)) {
    const int index = flow.origin(event->indices[d]);
    if (box.low()[d] != 0 || (!flow.constant(index) && line_of(plan, flow[get][1], index).slope != stride)) return none;
  }
  return event->id;
}

// Sets the window's loop, if the array is written in one that always runs, between constant bounds.
bool find_loop(const Plan& plan, const Chain& chain, const std::vector<int>& accesses, Window& window) {
  const Flow& flow = plan.flow();
  const auto write = std::ranges::find_if(
      accesses, [&](int access) { return flow[access].op == Op::set && chain.in_series(flow, access); });
  if (write == accesses.end()) return false;
  window.element = ir::machine_of(llvm::cast<llvm::User>(flow[*write].value)->getOperand(2)->getType());
  window.loop = flow.nest(*write).front();
  const analysis::Cycle& loop = flow.loops[window.loop];
  if (loop.limit == none || !loop.entry.empty()) return false;
  const std::optional<double> first = flow.constant(flow[loop.counter][0]);
  const std::optional<double> limit = flow.constant(loop.limit);
  if (!first || !limit || *first >= *limit) return false;
  window.first = static_cast<std::int64_t>(*first);
  window.last = static_cast<std::int64_t>(*limit) - 1;
  window.slope = static_cast<std::int64_t>(line_of(plan, flow[*write][1], loop.counter).slope);
  return true;
}

std::optional<Window> window_on(const Plan& plan, const Chain& chain, int storage, const std::vector<int>& accesses) {
  const Flow& flow = plan.flow();
  const double size = flow.constant(flow[storage][0]).value_or(0);
  Window window{.storage = storage, .size = static_cast<std::int64_t>(size)};
  if (size <= shortest_array || flow[storage].loop != none || !find_loop(plan, chain, accesses, window))
    return std::nullopt;

  // Every element passes through the window, which also takes in what is touched before and after the loop.
  const analysis::Cycle& loop = flow.loops[window.loop];
  const auto slope = static_cast<double>(window.slope);
  double low = -slope * static_cast<double>(window.first);
  double high = size - 1 - slope * static_cast<double>(window.last);
  for (const int access : accesses) {
    const bool after = access >= loop.end;
    if (const int site = after && flow[access].op == Op::get ? returning_site(plan, access, window.size) : none;
        site != none && flow[access].loop != none && (window.site == none || plan.family_of(site) == window.family)) {
      window.site = site;
      window.family = plan.family_of(site);
      continue;
    }
    const Line line = line_of(plan, flow[access][1], loop.counter);
    if (line.slope != (loop.contains(access) ? slope : 0)) return std::nullopt;
    const double shift = loop.contains(access) ? 0 : slope * static_cast<double>(after ? window.last : window.first);
    low = std::min(low, line.rest.low - shift);
    high = std::max(high, line.rest.high - shift);
  }
  const double width = std::max(high - low + 1, slope);
  if (slope <= 0 || 4 * width > size) return std::nullopt;
  window.offset = static_cast<std::int64_t>(low);
  window.width = static_cast<std::int64_t>(width);
  window.ring = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(window.width));
  return window;
}

}  // namespace

std::vector<Window> find_windows(const Plan& plan, const Chain& chain) {
  const Flow& flow = plan.flow();
  std::map<int, std::vector<int>> accesses;
  for (int node = flow.model.begin; node < flow.model.end; ++node) {
    const int storage = flow[node].op == Op::get || flow[node].op == Op::set ? flow[flow[node][0]].storage : none;
    if (storage != none && flow[storage].op == Op::array) accesses[storage].push_back(node);
  }
  // A law reads a vector in code of its own.
  for (const analysis::Event& event : flow.events) {
    for (const auto& operands : {event.arguments, event.proposal_arguments, {event.outcome}}) {
      for (const int operand : operands) {
        if (operand != none) accesses.erase(flow[operand].storage);
      }
    }
  }
  std::vector<Window> windows;
  for (const auto& [storage, nodes] : accesses) {
    if (const std::optional<Window> window = window_on(plan, chain, storage, nodes)) windows.push_back(*window);
  }
  return windows;
}

}  // namespace mote::kernels
