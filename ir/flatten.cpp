#include "ir/flatten.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include "ir/rewriter.hpp"

namespace mote::ir {
namespace {

// An arm that takes about this many instructions is skipped when no lane wants it.
constexpr int guarded_cost = 40;

int cost_of(const Region& region) {
  int cost = 0;
  for (const Node& node : region) {
    if (const auto* branch = std::get_if<Branch>(&node)) {
      cost += cost_of(branch->then) + cost_of(branch->otherwise);
    } else if (std::holds_alternative<Loop>(node)) {
      cost += guarded_cost;
    } else {
      const Operation operation = operation_of(std::get<llvm::Instruction*>(node));
      if (operation == Operation::draw || operation == Operation::observe) cost += guarded_cost;
      if (operation == Operation::math) cost += std::get<llvm::Instruction*>(node)->getType()->isIntegerTy(1) ? 0 : 15;
      if (operation == Operation::none || operation == Operation::get || operation == Operation::set) ++cost;
    }
    if (cost >= guarded_cost) break;
  }
  return cost;
}

// `select`, as `and` or `or` where a side is a constant.
Value merge(Bool condition, Value then, Value otherwise) {
  if (then.type() == Machine::i1) {
    if (const auto known = Bool(otherwise).constant())
      return *known ? !condition || Bool(then) : condition && Bool(then);
    if (const auto known = Bool(then).constant())
      return *known ? condition || Bool(otherwise) : !condition && Bool(otherwise);
  }
  return select(condition, then, otherwise);
}

class Flattener : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  using Rewriter::rewrite;

  // Queries ask about assignments and conditions that nothing reads.
  [[nodiscard]] bool is_root(const llvm::Instruction& instruction) const override {
    const Operation operation = operation_of(&instruction);
    return is_site(operation) || operation == Operation::def || operation == Operation::test;
  }

  void rewrite(llvm::Instruction& instruction) override {
    std::vector<Value> operands = translated_operands(instruction);
    const Operation operation = operation_of(&instruction);
    if (is_site(operation) || operation == Operation::def) operands[1] = builder.predicate();
    if (operation == Operation::set) operands[3] = builder.predicate();
    bind(&instruction, copy(instruction, operands));
  }

  // Emits one arm, and returns what it gives each of the branch's phis.
  std::vector<Value> arm(const Branch& branch, Bool condition, const Region& region,
                         llvm::Value* Branch::Merged::* side) {
    std::vector<Value> results;
    const auto body = [&] {
      rewrite(region);
      for (const Branch::Merged& merged : branch.merged)
        results.push_back(needed(merged.phi) ? translate(merged.*side) : Value());
    };
    if (cost_of(region) < guarded_cost) {
      region.empty() ? body() : builder.masked(condition, body);
      return results;
    }
    std::vector<std::optional<Cell>> cells;
    for (const Branch::Merged& merged : branch.merged) {
      // A value from before the branch is there whether or not the arm ran.
      const bool inside = needed(merged.phi) && !translate(merged.*side).emitted();
      cells.push_back(inside ? std::optional(Cell(builder, machine_of(merged.phi->getType()))) : std::nullopt);
      if (cells.back()) cells.back()->store(builder.zero(cells.back()->type()));
    }
    builder.when(condition, [&] {
      body();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i]) cells[i]->store(results[i]);
      }
    });
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i]) results[i] = cells[i]->load();
    }
    return results;
  }

  void rewrite(const Branch& branch) override {
    const Bool condition(translate(branch.condition));
    if (condition.constant()) return copy_branch(branch, condition);
    const std::vector<Value> then = arm(branch, condition, branch.then, &Branch::Merged::then);
    const Bool opposite = branch.otherwise.empty() ? condition : !condition;
    const std::vector<Value> otherwise = arm(branch, opposite, branch.otherwise, &Branch::Merged::otherwise);
    for (std::size_t i = 0; i < then.size(); ++i) {
      if (then[i].emitted()) bind(branch.merged[i].phi, merge(condition, then[i], otherwise[i]));
    }
  }

  // The comparison `counter < limit`, if that is all that the loop tests and the limit comes from before it.
  [[nodiscard]] const llvm::ICmpInst* counted_test(const Loop& loop) const {
    const llvm::Value* condition = loop.condition;
    if (operation_of(condition) == Operation::test) condition = llvm::cast<llvm::User>(condition)->getOperand(1);
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(condition);
    if (compare == nullptr || compare->getPredicate() != llvm::CmpInst::ICMP_SLT ||
        !translate(compare->getOperand(1)).emitted())
      return nullptr;
    const auto counts = [&](const Loop::Carried& carried) {
      return carried.counter && carried.phi == compare->getOperand(0);
    };
    return std::ranges::any_of(loop.carried, counts) ? compare : nullptr;
  }

  void rewrite(const Loop& loop) override {
    const llvm::ICmpInst* counted = counted_test(loop);
    const auto starts_fixed = [](const Loop::Carried& carried) {
      return !carried.counter || llvm::isa<llvm::Constant>(carried.initial);
    };
    if (counted != nullptr && counted == loop.condition && llvm::isa<llvm::Constant>(counted->getOperand(1)) &&
        std::ranges::all_of(loop.carried, starts_fixed)) {
      return Rewriter::rewrite(loop);
    }
    // A lane whose test has failed stays off, although a later test might hold. A counter's cannot.
    std::optional<Cell> active;
    if (counted == nullptr) active.emplace(builder, Machine::i1).store(builder.boolean(true));
    Bool own;
    const auto test = [&] {
      own = active ? Bool(active->load()) : Bool(true);
      builder.masked(own, [&] { rewrite(loop.test); });
      own = own && Bool(translate(loop.condition));
      return builder.any(builder.predicate() && own);
    };
    const auto body = [&] {
      builder.masked(own, [&] { rewrite(loop.body); });
      if (active) active->store(own);
    };
    copy_loop(loop, test, body, [&](const Loop::Carried& carried) {
      return carried.counter ? translate(carried.next) : select(own, translate(carried.next), translate(carried.phi));
    });
  }
};

}  // namespace

llvm::Function& flatten(llvm::Function& function, Precision precision) {
  const std::string name = function.getName().str();
  function.setName(name + ".cfg");
  Builder builder(*function.getParent(), name, Control::predicated, precision);
  Flattener(builder, function).run();
  function.eraseFromParent();
  return builder.finish();
}

}  // namespace mote::ir
