#include "ir/lowering/join.hpp"

#include <fmt/format.h>
#include <llvm/IR/IRBuilder.h>

#include "ir/lowering/arrays.hpp"

namespace mote::ir {
namespace {

const Term& first_alternative(const Term& term) {
  return term.as<ChoiceForm>() != nullptr ? first_alternative(term[1]) : term;
}

}  // namespace

Join::Join(Context& context, Bool condition, const Builder::Body& then, const Builder::Body& otherwise)
    : context_(context), condition_(condition) {
  const auto arm = [&](int side, const Builder::Body& body) {
    return [&, side] {
      first_[side] = context.builder.llvm().GetInsertBlock();
      body();
      last_[side] = context.builder.llvm().GetInsertBlock();
    };
  };
  context.builder.branch(condition, arm(0, then), arm(1, otherwise));
}

Value Join::merge(Value a, Value b) {
  if (a.ir() == b.ir()) return a;
  Builder& builder = context_.builder;
  const bool handles = a.type() == Machine::pointer;
  const Type type = std::max(type_of(a), type_of(b));
  const Cell cell(builder, handles ? Machine::pointer : machine_of(type, builder));
  for (const auto& [block, value] : {std::pair{last_[0], a}, std::pair{last_[1], b}}) {
    const llvm::IRBuilderBase::InsertPointGuard guard(builder.llvm());
    builder.llvm().SetInsertPoint(block->getTerminator());
    cell.store(handles ? value : widen(value, type));
  }
  return cell.load();
}

bool Join::made_inside(Value value) {
  if (inside_.empty()) {
    for (const llvm::BasicBlock* block = first_[0]; block != last_[1]; block = block->getNextNode())
      inside_.insert(block);
    inside_.insert(last_[1]);
  }
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value.ir());
  return instruction != nullptr && inside_.contains(instruction->getParent());
}

Term Join::carry_out(const Term& term, int arm) {
  const auto carry = [&](Value leaf) {
    if (!made_inside(leaf)) return leaf;
    const Value zero = context_.builder.zero(leaf.type());
    return arm == 0 ? merge(leaf, zero) : merge(zero, leaf);
  };
  return map_leaves(term, carry, true);
}

Term Join::merge_arrays(const Term& a, const Term& b, const Span& span, const std::string& what) {
  const ArrayForm& first = a.array();
  const ArrayForm& second = b.array();
  require_numeric(a, span);
  require_numeric(b, span);
  Shape shape;
  for (std::size_t d = 0; d < std::max(a.rank(), b.rank()); ++d) {
    if (a.rank() != b.rank() || (first.shape[d].size.constant() && second.shape[d].size.constant() &&
                                 first.shape[d].size.constant() != second.shape[d].size.constant())) {
      throw Error(span, fmt::format("{} is {} on one path and {} on another", what, describe(a), describe(b)));
    }
    const Extent& x = first.shape[d];
    const Extent& y = second.shape[d];
    const bool known = x.capacity.constant() && y.capacity.constant();
    shape.push_back({Int(merge(x.size, y.size)),
                     known ? max(x.capacity, y.capacity) : Int(merge(x.capacity, y.capacity)), x.labels});
  }
  if (first.fills_buffer && second.fills_buffer && first.buffer == second.buffer) {
    return stored_array(first.type, shape, merge(a[0].scalar(), b[0].scalar()), first.buffer);
  }
  const Type type = std::max(first.type, second.type);
  const auto pick = [&context = context_, span](const Terms& parts, const Indices& at) {
    const auto side = [&](int i) { return [&, i] { return Term(element(context, parts[i], at, span)); }; };
    return choose(context, Bool(parts[0].scalar()), side(1), side(2), span).scalar();
  };
  const auto widened = [pick, type](const Terms& parts, const Indices& at) { return widen(pick(parts, at), type); };
  return settle(context_, computed_array(type, shape, {condition_, carry_out(a, 0), carry_out(b, 1)}, 2, widened),
                span);
}

Term Join::merge(const Term& a, const Term& b, const Span& span, const std::string& what) {
  if (a.unset() != b.unset()) {
    const Term& known = a.unset() ? b : a;
    Term zero;
    if (known.is_scalar()) zero = context_.builder.zero(known.scalar().type());
    if (known.as<TupleForm>() != nullptr) zero = {TupleForm(), Terms(known.parts().size())};
    if (known.is_array() && !known.array().ragged) {
      // A size that only one arm computed makes the other arm's array empty.
      Shape shape = known.shape();
      for (Extent& extent : shape) {
        for (Int* size : {&extent.size, &extent.capacity}) {
          if (made_inside(*size)) *size = context_.builder.integer(0);
        }
      }
      zero = zeros(context_, known.type(), shape);
    }
    if (zero.unset()) return carry_out(known, a.unset() ? 1 : 0);
    return a.unset() ? merge(zero, b, span, what) : merge(a, zero, span, what);
  }
  if (a.unset()) return a;
  if (a.is_scalar() && b.is_scalar()) return merge(a.scalar(), b.scalar());
  if (a.is_array() && b.is_array()) return merge_arrays(a, b, span, what);
  if (a.as<TupleForm>() != nullptr && same_form(a, b)) {
    Terms parts;
    for (std::size_t i = 0; i < a.parts().size(); ++i) parts.push_back(merge(a[i], b[i], span, "a part of " + what));
    return {TupleForm(), std::move(parts)};
  }
  if (a.as<TupleForm>() != nullptr || first_alternative(a).form().index() != first_alternative(b).form().index()) {
    throw Error(span, fmt::format("{} is {} on one path and {} on another", what, describe(a), describe(b)));
  }
  return {ChoiceForm(), {condition_, carry_out(a, 0), carry_out(b, 1)}};
}

Term choose(Context& context, Bool condition, const TermFunction& then, const TermFunction& otherwise, const Span& span,
            std::optional<Construct::Kind> construct, const Span& condition_span) {
  if (const auto known = context.constants.fold(condition).constant()) return *known ? then() : otherwise();
  const int id = construct ? context.add_construct(*construct, span, condition_span) : -1;
  std::array<Term, 2> results;
  const auto arm = [&](int side, const TermFunction& function) {
    return [&, side] {
      const auto run = [&] { results[side] = function(); };
      construct ? context.within(id, side == 1, run) : run();
    };
  };
  Join join(context, construct ? context.test(id, condition) : condition, arm(0, then), arm(1, otherwise));
  return join.merge(results[0], results[1], span, "the value");
}

Term dispatch(Context& context, const Term& term, const std::function<Term(const Term&)>& use, const Span& span) {
  if (term.as<ChoiceForm>() == nullptr) return use(term);
  const Context::Step step(context, span);
  const auto side = [&](int i) { return [&, i] { return dispatch(context, term[i], use, span); }; };
  return choose(context, Bool(term[0].scalar()), side(1), side(2), span, Construct::Kind::if_expression, span);
}

}  // namespace mote::ir
