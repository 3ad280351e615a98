#include "kernels/steps/rows.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mote::kernels {
namespace {

// The values that differ between particles, or between the iterations of a loop that is not cut.
std::vector<bool> changing_values(const Plan& plan, const Chain& chain) {
  const analysis::Flow& flow = plan.flow();
  std::vector<int> sources;
  for (int node = 0; node < flow.size(); ++node) {
    if (!plan.provenance().shared(node) || (flow[node].op == analysis::Op::phi && !chain.cut[flow[node].loop]))
      sources.push_back(node);
  }
  return spread(flow, sources, [&](int node) { return inputs_of(flow, node); });
}

Rows::Block block_for(const Plan& plan, const analysis::Event& event, const std::vector<bool>& changing, bool whole) {
  Rows::Block block{.site = event.id, .family = plan.family_of(event.id), .result = event.site->result};
  const Family& family = plan.families()[block.family];
  if (family.columns() == 0) return block;
  std::vector<std::int64_t> low;
  std::vector<std::int64_t> high;
  for (std::size_t d = 0; d < event.indices.size(); ++d) {
    block.changes.push_back(whole || changing[event.indices[d]]);
    if (!block.changes.back()) continue;
    low.push_back(family.box.low()[d]);
    high.push_back(family.box.high()[d]);
  }
  block.box.include(low);
  block.box.include(high);
  block.listed = family.column_table >= 0 && low.size() == event.indices.size();
  block.count = block.listed ? family.columns() : block.box.size();
  return block;
}

}  // namespace

Rows::Rows(const Plan& plan, const Chain& chain) : windows_(find_windows(plan, chain)) {
  const analysis::Flow& flow = plan.flow();
  const std::vector<bool> changing = changing_values(plan, chain);
  for (const analysis::Event& event : flow.events) {
    if (!event.is(ir::Operation::record)) continue;
    Block block = block_for(plan, event, changing, event.site->result);
    const auto twin = std::ranges::find_if(blocks_, [&](const Block& other) {
      if (other.family != block.family || other.result != block.result || other.changes != block.changes) return false;
      for (std::size_t d = 0; d < block.changes.size(); ++d) {
        if (!block.changes[d] && !same_value(flow, event.indices[d], plan.event_of(other.site)->indices[d]))
          return false;
      }
      return true;
    });
    block_of_[event.id] = twin - blocks_.begin();
    if (twin != blocks_.end()) continue;
    const auto window = std::ranges::find(windows_, block.family, &Window::family);
    if (block.result && window != windows_.end()) {
      block.skipped = window->kept_from();
      block.count -= block.skipped;
    }
    add(plan, std::move(block));
  }
  for (const Window& window : windows_) {
    if (window.site != analysis::none)
      add(plan, {.site = window.site, .family = window.family, .leaves = true, .count = window.slope});
  }
}

void Rows::add(const Plan& plan, Block block) {
  std::int64_t& total = block.result ? results_ : records_;
  if (block.count > max_columns - total) {
    throw Error(plan.program().sites[block.site].position.span,
                fmt::format("the model reports more than {} values", max_columns));
  }
  block.first = std::exchange(total, total + block.count);
  blocks_.push_back(std::move(block));
}

const Rows::Block& Rows::leaving(const Window& window) const {
  return *std::ranges::find_if(blocks_, [&](const Block& block) { return block.leaves && block.site == window.site; });
}

}  // namespace mote::kernels
