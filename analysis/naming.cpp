#include "analysis/naming.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mote::analysis {

Names::Names(const Flow& flow) : flow_(flow) {
  for (int node = 0; node < flow.size(); ++node) {
    if (flow[node].op == Op::def) definitions_.try_emplace(flow.origin(node), flow[node].id);
  }
}

std::string Names::variable(int node) const {
  for (; passes_on(flow_[node].op); node = flow_[node][0]) {
    if (flow_[node].op == Op::def) return flow_.program.definitions[flow_[node].id].variable;
  }
  if (const auto found = definitions_.find(node); found != definitions_.end()) {
    return flow_.program.definitions[found->second].variable;
  }
  // A merged value goes by the variable of the assignments that it merges.
  const Node& made = flow_[node];
  if (made.op == Op::phi && !flow_.is_counter(node)) {
    int next = made[1];
    while (flow_[next].op == Op::select) next = flow_[next][flow_[next][1] == node ? 2 : 1];
    if (flow_[next].op == Op::def) return variable(next);
  }
  return "";
}

std::string Names::index(int node, int depth) const {
  constexpr int deepest = 3;
  if (const auto constant = flow_.constant(node)) return fmt::format("{:.0f}", *constant);
  if (std::string name = variable(node); !name.empty()) return name;
  const Node& made = flow_[flow_.origin(node)];
  const bool sum = made.op == Op::add || made.op == Op::subtract;
  if (depth == deepest || !(sum || made.op == Op::multiply)) return "*";
  const std::string left = index(made[0], depth + 1);
  const std::string right = index(made[1], depth + 1);
  const auto needs_brackets = [](const std::string& text) { return text.find_first_of("+-") != std::string::npos; };
  if (left == "*" || right == "*" || (made.op != Op::add && needs_brackets(right)) || (!sum && needs_brackets(left)))
    return "*";
  return left + (made.op == Op::add ? "+" : sum ? "-" : "*") + right;
}

std::string Names::address(const Event& event) const {
  if (!event.site->address) return "";
  const ir::Address& address = *event.site->address;
  std::vector<std::int64_t> constants;
  std::string text = address.pieces[0];
  for (std::size_t i = 0; i < event.indices.size(); ++i) {
    if (const auto constant = flow_.constant(event.indices[i]))
      constants.push_back(static_cast<std::int64_t>(*constant));
    text += index(event.indices[i], 0) + address.pieces[i + 1];
  }
  return constants.size() == event.indices.size() ? this->address(event, constants) : text;
}

std::string Names::address(const Event& event, std::span<const std::int64_t> indices) const {
  if (!event.site->address) return "";
  const ir::Address& address = *event.site->address;
  return (indices.size() > address.indices.size() ? address.element() : address)
      .text(indices, flow_.program.dataset.get());
}

std::string Names::datum(const Input& input, const Assignment& others) const {
  const ir::Program& program = flow_.program;
  const DataDeclaration& declaration = program.declarations[input.id];
  std::int64_t place = input.indices[0];
  if (declaration.sizes.empty()) return declaration.name;
  if (declaration.ragged) {
    std::int64_t row = 0;
    for (auto start = others.find({Input::Source::row_start, input.id, {0}});
         start != others.end() && start->first.source == Input::Source::row_start && start->first.id == input.id &&
         start->second <= static_cast<double>(input.indices[0]);
         ++start) {
      row = start->first.indices[0];
      place = input.indices[0] - static_cast<std::int64_t>(start->second);
    }
    return fmt::format("{}[{},{}]", declaration.name, row, place);
  }
  std::string inner;
  for (std::size_t d = declaration.sizes.size() - 1; d > 0; --d) {
    const Formula& size = declaration.sizes[d];
    const auto named = std::ranges::find_if(others, [&](const auto& other) {
      const bool scalar =
          other.first.source == Input::Source::datum && program.declarations[other.first.id].sizes.empty();
      return (scalar || other.first.source == Input::Source::size) && this->input(other.first, {}) == size.name;
    });
    const auto length = static_cast<std::int64_t>(named != others.end() ? named->second : size.number);
    if (length <= 0) return fmt::format("{} at place {}", declaration.name, input.indices[0]);
    inner = fmt::format(",{}{}", place % length + declaration.first_index, inner);
    place /= length;
  }
  return fmt::format("{}[{}{}]", declaration.name, place + declaration.first_index, inner);
}

std::string Names::input(const Input& input, const Assignment& others) const {
  switch (input.source) {
    case Input::Source::size: return flow_.program.sizes[input.id];
    case Input::Source::row_start:
      return fmt::format("the values before {}[{}]", flow_.program.declarations[input.id].name, input.indices[0]);
    case Input::Source::datum: return datum(input, others);
    case Input::Source::unnamed: return fmt::format("observed value {}", input.id);
    case Input::Source::draw: break;
  }
  return address(flow_.events[input.id], input.indices);
}

}  // namespace mote::analysis
