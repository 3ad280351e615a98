#include "ir/lowering/frame.hpp"

#include "ir/lowering/arrays.hpp"

namespace mote::ir {
namespace {

constexpr double unbounded = 1e18;

// The elements in those of the term's arrays that read the buffer.
double elements_reading(const Term& term, const std::function<bool(int)>& buffer) {
  if (!reads_buffer(term, buffer)) return 0;
  if (term.is_array()) return static_cast<double>(capacity_of(term.shape()).value_or(unbounded));
  double total = 0;
  for (const Term& part : term.parts()) total += elements_reading(part, buffer);
  return total;
}

}  // namespace

Binding* Frame::find(std::string_view name) {
  const auto found = bindings.find(name);
  return found == bindings.end() || found->second.term.unset() ? nullptr : &found->second;
}

void Frame::own(Context& context, const std::string& name, Type type, const Span& span) {
  Binding& owner = bindings.at(name);
  if (owner.owns && owner.term.type() == type) {
    const auto buffer = [id = owner.term.array().buffer](int other) { return other == id; };
    // The readers take copies instead where those are smaller, as for a row of a large matrix. Only a
    // variable that the innermost construct assigned may be given another term inside it.
    std::vector<Binding*> readers;
    double elements = 0;
    for (auto& [other, binding] : bindings) {
      if (&binding == &owner || !reads_buffer(binding.term, buffer)) continue;
      readers.push_back(&binding);
      elements += binding.depth < depth ? 2 * unbounded : elements_reading(binding.term, buffer);
    }
    if (elements <= elements_reading(owner.term, buffer)) {
      for (Binding* reader : readers) reader->term = detach(context, reader->term, buffer, span);
      return;
    }
  }
  owner.term = materialise(context, owner.term, type, span);
  owner.owns = true;
}

}  // namespace mote::ir
