#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/interpreter.hpp"
#include "ir/lowering/join.hpp"
#include "ir/lowering/operators.hpp"

namespace mote::ir {
namespace {

// One variable on its way round a loop.
struct Carried {
  std::string name;
  Layout* layout;
  Binding before;
  std::optional<Slot> slot;
  // Absent if the variable is assigned before the loop on every path.
  std::optional<Cell> assigned;
  Binding at_header;
  bool always_assigned = false;
};

}  // namespace

Interpreter::Bindings Interpreter::bindings_of(const std::vector<std::string>& names) {
  Bindings bindings;
  for (const std::string& name : names) {
    const Binding* binding = frame_->find(name);
    bindings.push_back(binding != nullptr ? std::optional(*binding) : std::nullopt);
  }
  return bindings;
}

void Interpreter::restore(const std::vector<std::string>& names, const Bindings& bindings) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i < bindings.size() && bindings[i]) {
      frame_->bindings[names[i]] = *bindings[i];
    } else {
      frame_->bindings.erase(names[i]);
    }
  }
}

void Interpreter::nested(int construct, bool otherwise, const Builder::Body& body) {
  const auto declared = frame_->declared;
  ++frame_->depth;
  context_.within(construct, otherwise, body);
  --frame_->depth;
  frame_->declared = declared;
}

void Interpreter::execute(const ast::If& branch, const ast::Statement& whole) {
  const Bool condition = truth(evaluate(branch.condition), branch.condition->span);
  const bool outer = std::exchange(chosen_by_data_, from_data_);
  if (const auto known = context_.constants.fold(condition).constant()) {
    execute(*known ? branch.then : branch.otherwise);
  } else {
    branch_on(condition, branch, whole);
  }
  chosen_by_data_ = outer;
}

void Interpreter::branch_on(Bool condition, const ast::If& branch, const ast::Statement& whole) {
  const frontend::Merge& merge = frame_->scope->merges.at(&whole);
  for (const std::string& name : merge.modified) {
    const Binding* binding = frame_->find(name);
    if (binding != nullptr && binding->term.is_array()) frame_->own(context_, name, binding->term.type(), whole.span);
  }
  const int construct = context_.add_construct(Construct::Kind::if_statement, whole.span, branch.condition->span);
  const Bindings before = bindings_of(merge.assigned);
  std::array<Bindings, 2> after;
  const auto arm = [&](int side, const ast::Block& block) {
    return [&, side] {
      nested(construct, side == 1, [&] { execute(block); });
      after[side] = bindings_of(merge.live);
      restore(merge.assigned, side == 0 ? before : Bindings());
    };
  };
  Join join(context_, context_.test(construct, condition), arm(0, branch.then), arm(1, branch.otherwise));

  context_.statement = whole.span;
  for (std::size_t i = 0; i < merge.live.size(); ++i) {
    const Binding a = after[0][i].value_or(Binding{.assigned = false});
    const Binding b = after[1][i].value_or(Binding{.assigned = false});
    const int first_buffer = context_.buffer_count();
    const std::string& name = merge.live[i];
    const Term term =
        join.merge(a.term, b.term, whole.span, name == result_variable ? "the result" : fmt::format("`{}`", name));
    const bool fills = term.is_array() && term.array().fills_buffer;
    frame_->bindings[name] = {.term = term,
                              .assigned = Bool(join.merge(builder_.boolean(a.assigned), builder_.boolean(b.assigned))),
                              .owns = fills && ((a.owns && b.owns) || term.array().buffer >= first_buffer),
                              .depth = frame_->depth,
                              .from_data = a.from_data || b.from_data,
                              .read = a.read ? a.read : b.read};
  }
}

void Interpreter::repeat(const ast::Statement& whole, int construct, Int first, bool runs,
                         const std::function<Bool(Int)>& test, const std::function<void(Int)>& body) {
  const Span& span = whole.span;
  const frontend::Merge& merge = frame_->scope->merges.at(&whole);
  std::vector<const void*> key = calls_;
  key.insert(key.end(), {&whole, context_.in_guide() ? &whole : nullptr});
  auto& layouts = layouts_.known[key];

  std::vector<Carried> carried;
  for (const std::string& name : merge.live) {
    Layout& layout = layouts[name];
    const Binding* binding = frame_->find(name);
    if (binding != nullptr) absorb(context_, layout, binding->term, binding->term, span, name);
    // An array of one shape stays in its buffer, so that loops within loops update it in place.
    const bool adopt = binding != nullptr && binding->term.is_array() &&
                       std::ranges::none_of(layout.dimensions, &Layout::Dimension::varies);
    if (adopt) frame_->own(context_, name, layout.type, span);
    Carried& variable =
        carried.emplace_back(Carried{name, &layout, binding != nullptr ? *binding : Binding{.assigned = false}});
    variable.slot.emplace(context_, layout, variable.before.term, adopt, span);
    variable.slot->store(variable.before.term);
    if (variable.before.assigned.constant() != true) {
      variable.assigned.emplace(builder_, Machine::i1).store(builder_.boolean(variable.before.assigned));
    }
  }
  const auto rebind = [&] {
    restore(merge.assigned, {});
    for (const Carried& variable : carried) frame_->bindings[variable.name] = variable.at_header;
  };
  const auto load = [&](Carried& variable) {
    Binding& binding = variable.at_header = variable.before;
    binding.term = variable.slot->load();
    binding.owns = binding.term.is_array();
    binding.depth = frame_->depth;
    if (variable.assigned) binding.assigned = Bool(variable.assigned->load());
  };

  const Cell counter(builder_, Machine::i64);
  counter.store(builder_.integer(first));
  Int count;
  const auto header = [&] {
    count = Int(counter.load());
    std::ranges::for_each(carried, load);
    rebind();
    return test(count);
  };
  const auto latch = [&] {
    context_.statement = span;
    Bindings after = bindings_of(merge.live);
    std::set<int> overwritten;
    for (std::size_t i = 0; i < carried.size(); ++i) {
      if (!after[i]) continue;
      if (absorb(context_, *carried[i].layout, after[i]->term, carried[i].before.term, span, carried[i].name)) {
        layouts_.grown = {span, carried[i].name};
        carried[i].slot.reset();
        continue;
      }
      carried[i].slot->overwritten(after[i]->term, overwritten);
    }
    for (auto& binding : after) {
      if (binding)
        binding->term = detach(context_, binding->term, [&](int buffer) { return overwritten.contains(buffer); }, span);
    }
    for (std::size_t i = 0; i < carried.size(); ++i) {
      if (!after[i]) continue;
      Carried& variable = carried[i];
      if (variable.slot) variable.slot->store(after[i]->term);
      if (variable.assigned) variable.assigned->store(builder_.boolean(after[i]->assigned));
      variable.always_assigned = runs && after[i]->assigned.constant() == true;
      variable.before.from_data = after[i]->from_data;
      variable.before.read = after[i]->read;
    }
  };
  builder_.loop(header, [&] {
    nested(construct, false, [&] {
      body(count);
      latch();
    });
    counter.store(builder_.advance(count));
  });

  for (Carried& variable : carried) {
    if (!variable.slot) {
      // This pass will be thrown away, but goes on with the wider layout, to learn about later loops too.
      variable.slot.emplace(context_, *variable.layout, variable.before.term, false, span);
      load(variable);
    }
    if (variable.always_assigned) variable.at_header.assigned = true;
    variable.at_header.from_data = variable.before.from_data;
    variable.at_header.read = variable.before.read;
  }
  rebind();
}

void Interpreter::execute(const ast::For& loop, const ast::Statement& whole) {
  const Int low =
      loop.low ? require_integer(evaluate(loop.low), loop.low->span, "the start of a range") : builder_.integer(0);
  const Int high = require_integer(evaluate(loop.high), loop.high->span, "the end of a range");
  const auto first = context_.constants.fold(low).constant();
  const auto last = context_.constants.fold(high).constant();
  const int construct = context_.add_construct(Construct::Kind::for_loop, whole.span, loop.high->span);
  if (!first || !last) {
    const std::int64_t limit = context_.options.max_iterations;
    context_.within(construct, false, [&] {
      context_.check(
          high <= low || !unsigned_less(limit, high - low), Hazard::iteration_limit, whole.span,
          fmt::format("this loop would run from {{}} to {{}}, past the {} iterations of --max-iterations", limit),
          {low, high});
    });
  }
  const std::string labels =
      !loop.low && std::holds_alternative<ast::Name>(loop.high->node) ? std::string(loop.high->span.text()) : "";
  repeat(
      whole, construct, low, first && last && *first < *last, [&](Int i) { return context_.test(construct, i < high); },
      [&](Int i) {
        context_.constants.bound(i, low, high);
        counters_.push_back({i, loop.variable.text, frame_, labels});
        bind(loop.variable.text, i, false);
        execute(loop.body);
        counters_.pop_back();
      });
}

void Interpreter::execute(const ast::While& loop, const ast::Statement& whole) {
  const int construct = context_.add_construct(Construct::Kind::while_loop, whole.span, loop.condition->span);
  const std::int64_t limit = context_.options.max_iterations;
  const auto test = [&](Int count) {
    counters_.push_back({count, "", frame_, ""});
    Bool again;
    context_.within(construct, false, [&] { again = truth(evaluate(loop.condition), loop.condition->span); });
    return context_.test(construct, again);
  };
  repeat(whole, construct, 0, false, test, [&](Int count) {
    context_.check(count < limit, Hazard::iteration_limit, whole.span,
                   fmt::format("this loop is still running after the {} iterations of --max-iterations", limit));
    execute(loop.body);
    counters_.pop_back();
  });
}

}  // namespace mote::ir
