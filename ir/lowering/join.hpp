// Two-way branches in the lowering, and the merging of what their arms computed.
#pragma once

#include <unordered_set>

#include "ir/lowering/context.hpp"

namespace llvm {
class BasicBlock;
}

namespace mote::ir {

class Join {
 public:
  // Emits both arms under a condition that is not a constant.
  Join(Context& context, Bool condition, const Builder::Body& then, const Builder::Body& otherwise);

  // The term that is `a` after the first arm and `b` after the second. A missing side reads as zero.
  // `what` names the term in the error for sides that cannot be merged.
  Term merge(const Term& a, const Term& b, const Span& span, const std::string& what);
  Value merge(Value a, Value b);

 private:
  Term merge_arrays(const Term& a, const Term& b, const Span& span, const std::string& what);
  bool made_inside(Value value);
  // Makes a term of one arm usable after the join, on that arm's side of the condition.
  Term carry_out(const Term& term, int arm);

  Context& context_;
  Bool condition_;
  std::array<llvm::BasicBlock*, 2> first_{};
  std::array<llvm::BasicBlock*, 2> last_{};
  std::unordered_set<const llvm::BasicBlock*> inside_;
};

using TermFunction = std::function<Term()>;

// `if condition then ... else ...`, of which only one arm is lowered if the condition is known.
// With a `construct`, it is one that the source spells out.
Term choose(Context& context, Bool condition, const TermFunction& then, const TermFunction& otherwise, const Span& span,
            std::optional<Construct::Kind> construct = std::nullopt, const Span& condition_span = {});
// Applies `use` to whichever alternative of a choice holds; any other term is its own alternative.
Term dispatch(Context& context, const Term& term, const std::function<Term(const Term&)>& use, const Span& span);

}  // namespace mote::ir
