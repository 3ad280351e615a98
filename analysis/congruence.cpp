#include "analysis/congruence.hpp"

#include <algorithm>
#include <bit>

#include "analysis/affine.hpp"

namespace mote::analysis {
namespace {

// Keys that stand for no operator.
enum Mark : std::int16_t { counter = -2, ended = -3, exit_value = -4 };

bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::both || op == Op::either || op == Op::equal ||
         op == Op::min || op == Op::max;
}

}  // namespace

std::size_t Congruence::Hash::operator()(const Key& key) const {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(key.data()), key.size() * sizeof(key[0])});
}

Congruence::Congruence(const Flow& flow)
    : flow_(flow), classes_(flow.nodes.size()), depths_(flow.nodes.size()), assumed_(flow.nodes.size()) {
  for (int node = 0; node < flow.size(); ++node) {
    if (flow[node].loop != none) depths_[node] = depths_[flow.loops[flow[node].loop].begin - 1] + 1;
  }
  for (std::size_t classes = 0;; classes = table_.size()) {
    table_.clear();
    numbered_ = 0;
    std::vector<int> next(flow.nodes.size());
    for (int node = 0; node < flow.size(); ++node) classes_[numbered_++] = number(node);
    for (int node = 0; node < flow.size(); ++node) {
      if (flow[node].op == Op::phi) next[node] = seen(advanced(flow, node), node);
    }
    if (flow.loops.empty() || table_.size() == classes) break;
    assumed_ = std::move(next);
  }
}

int Congruence::intern(Key key) { return table_.try_emplace(std::move(key), table_.size()).first->second; }

int Congruence::class_of(int node) {
  for (; numbered_ <= node; ++numbered_) classes_[numbered_] = number(numbered_);
  return classes_[node];
}

int Congruence::ending(int loop) {
  const Cycle& cycle = flow_.loops[loop];
  if (cycle.counter == none) return intern({ended, loop});
  return intern({ended, depths_[cycle.counter], seen(flow_[cycle.counter][0], cycle.begin - 1),
                 seen(cycle.condition, cycle.counter)});
}

int Congruence::seen(int node, int place) {
  int result = class_of(node);
  for (int loop = flow_[flow_.origin(node)].loop; loop != none && !flow_.loops[loop].contains(place);
       loop = flow_.loops[loop].parent) {
    result = intern({exit_value, result, ending(loop)});
  }
  return result;
}

int Congruence::number_phi(int node) {
  const Cycle& loop = flow_.loops[flow_[node].loop];
  if (node == loop.counter) return intern({counter, depths_[node]});
  const int start = loop.counter != none ? seen(flow_[loop.counter][0], loop.begin - 1) : -node;
  return intern({static_cast<int>(Op::phi), static_cast<int>(flow_[node].kind), depths_[node], start,
                 seen(flow_[node][0], loop.begin - 1), assumed_[node]});
}

int Congruence::number(int node) {
  const Node& made = flow_[node];
  if (passes_on(made.op)) return seen(made[0], node);
  if (made.op == Op::phi) return number_phi(node);
  Key key{static_cast<int>(made.op), made.op == Op::constant ? 0 : static_cast<int>(made.kind),
          made.op == Op::table ? 0 : depths_[node]};
  const std::size_t first = key.size();
  if (const Event* draw = flow_.draw_at(node)) {
    key.push_back(draw->family);
    for (const int index : draw->indices) key.push_back(seen(index, node));
  } else if (made.op == Op::constant) {
    key.push_back(std::bit_cast<std::int64_t>(made.constant));
  } else if (made.op == Op::size || made.op == Op::table) {
    key.push_back(made.id);
  } else if (made.op < Op::size) {
    key.push_back(node);
  } else {
    if (made.op == Op::promise) key.push_back(flow_.promises[made.id].low_open ? 1 : 0);
    for (const int operand : made.operands) {
      if (operand != none) key.push_back(seen(operand, node));
    }
    if (commutes(made.op) && key[first] > key[first + 1]) std::swap(key[first], key[first + 1]);
  }
  return intern(std::move(key));
}

bool Congruence::coincide(const Event& a, const Event& b) {
  const auto same_index = [&](int first, int second) { return same_at(first, a.node, second, b.node); };
  const auto same_loop = [&](int first, int second) { return ending(first) == ending(second); };
  const bool same_length = a.length == none || b.length == none ? a.length == b.length : same_index(a.length, b.length);
  return same_length && same_index(a.predicate, b.predicate) && std::ranges::equal(a.indices, b.indices, same_index) &&
         std::ranges::equal(flow_.nest(a.node), flow_.nest(b.node), same_loop);
}

void Congruence::merge(int guide_node, int model_node) {
  if (same(guide_node, model_node)) return;
  classes_[guide_node] = classes_[model_node];
  numbered_ = guide_node + 1;
}

}  // namespace mote::analysis
