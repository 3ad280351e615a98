#include "ir/math/table.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace mote::ir {
namespace {

constexpr llvm::StringLiteral prefix = "mote.math.";

const MathFunction& find_function(std::string_view name) {
  static const auto table = [] {
    std::map<std::string_view, MathFunction> functions;
    for (const auto group : {arithmetic_functions, exponential_functions, trigonometric_functions, gamma_functions,
                             normal_functions, incomplete_functions, von_mises_functions, rejection_functions}) {
      for (const MathFunction& function : group()) functions.emplace(function.name, function);
    }
    return functions;
  }();
  const auto found = table.find(name);
  if (found == table.end()) throw std::logic_error("there is no math function " + std::string(name));
  return found->second;
}

std::string_view name_in(const llvm::Function& function) {
  return function.getName().drop_front(prefix.size()).split('.').first;
}

Precision precision_of(Machine type) { return type == Machine::f32 ? Precision::f32 : Precision::f64; }

Machine result_of(const MathFunction& function, Machine first) {
  return function.result == Machine::none ? first : function.result;
}

// Runs a body on constants with LLVM's constant folder, so a folded call has the bits that a device would compute.
// The result is null where the folder declines, as it does for the square root of a negative number.
class Folder {
 public:
  using Constants = llvm::SmallVector<llvm::Constant*>;

  static llvm::Constant* fold(const MathFunction& function, const Constants& constants) {
    llvm::Module scratch("fold", constants[0]->getContext());
    const Machine first = machine_of(constants[0]->getType());
    Builder builder(scratch, "fold", Control::branching, precision_of(first), result_of(function, first));
    std::vector<Value> operands;
    for (llvm::Constant* constant : constants) operands.emplace_back(builder, constant);
    return Folder().run(builder.finish(function.body(Operands(operands))));
  }

 private:
  llvm::Constant* known(llvm::Value* value) const {
    auto* constant = llvm::dyn_cast<llvm::Constant>(value);
    return constant != nullptr ? constant : values_.lookup(value);
  }

  llvm::Constant* compute(llvm::Instruction& instruction) const {
    Constants operands;
    for (llvm::Value* operand : instruction.operands()) operands.push_back(known(operand));
    if (llvm::isa<llvm::SelectInst>(instruction) && operands[0] != nullptr) {
      return operands[operands[0]->isOneValue() ? 1 : 2];
    }
    if (llvm::is_contained(operands, nullptr)) return nullptr;
    if (operation_of(&instruction) != Operation::math) {
      return llvm::ConstantFoldInstOperands(&instruction, operands, instruction.getDataLayout());
    }
    operands.pop_back();
    return fold(find_function(math_name(&instruction)), operands);
  }

  // Phis take their values together, because one may read another.
  void enter(llvm::BasicBlock& block, llvm::BasicBlock* from) {
    Constants incoming;
    for (llvm::PHINode& phi : block.phis()) incoming.push_back(known(phi.getIncomingValueForBlock(from)));
    for (const auto& [phi, value] : llvm::zip(block.phis(), incoming)) values_[&phi] = value;
  }

  llvm::Constant* run(llvm::Function& function) {
    for (llvm::BasicBlock* block = &function.getEntryBlock();;) {
      llvm::Instruction* last = block->getTerminator();
      for (llvm::Instruction& instruction : llvm::make_range(block->getFirstNonPHIIt(), last->getIterator())) {
        llvm::Constant* value = compute(instruction);
        values_[&instruction] = value;
      }
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(last);
      if (branch == nullptr) return known(last->getOperand(0));
      llvm::BasicBlock* next = branch->getSuccessor(0);
      if (branch->isConditional()) {
        const llvm::Constant* condition = known(branch->getCondition());
        if (condition == nullptr) return nullptr;
        if (!condition->isOneValue()) next = branch->getSuccessor(1);
      }
      enter(*next, block);
      block = next;
    }
  }

  llvm::DenseMap<llvm::Value*, llvm::Constant*> values_;
};

void define(llvm::Function& declaration) {
  const MathFunction& function = find_function(name_in(declaration));
  Builder builder(*declaration.getParent(), declaration.getName().str(), Control::predicated,
                  precision_of(machine_of(declaration.getArg(0)->getType())));
  std::vector<Value> operands;
  for (llvm::Argument& argument : declaration.args()) operands.emplace_back(builder, &argument);
  builder.finish(function.body(Operands(operands)));
  declaration.setLinkage(llvm::Function::InternalLinkage);
  declaration.addFnAttr(function.placement == Placement::inlined ? llvm::Attribute::AlwaysInline
                                                                 : llvm::Attribute::NoInline);
  if (function.placement == Placement::rare) declaration.addFnAttr(llvm::Attribute::Cold);
}

const Real& widest(const std::vector<Real>& operands) { return *std::ranges::max_element(operands, {}, &Value::type); }

}  // namespace

std::string_view math_name(const llvm::Value* call) {
  return name_in(*llvm::cast<llvm::CallInst>(call)->getCalledFunction());
}

Value apply_math(std::string_view name, const std::vector<Value>& operands) {
  const MathFunction& function = find_function(name);
  Builder& builder = operands[0].builder();
  Folder::Constants constants;
  for (const Value& operand : operands) {
    if (llvm::isa<llvm::ConstantFP, llvm::ConstantInt>(operand.ir())) {
      constants.push_back(llvm::cast<llvm::Constant>(operand.ir()));
    }
  }
  if (constants.size() == operands.size()) {
    if (llvm::Constant* folded = Folder::fold(function, constants)) return {builder, folded};
  }
  return builder.call_math(name, result_of(function, operands[0].type()), operands);
}

Real call_real(std::string_view name, std::vector<Real> operands) {
  const Real model = widest(operands);
  if (!model.emitted()) {
    const Module scratch("literal");
    Builder builder(*scratch.module, "literal", Control::branching, Precision::f64);
    operands[0] = builder.real(operands[0]);
    return call_real(name, operands).constant().value_or(not_a_number);
  }
  for (Real& operand : operands) operand = model.builder().real(operand, model.type());
  return Real(apply_math(name, {operands.begin(), operands.end()}));
}

Real call_wide(std::string_view name, std::vector<Real> operands) {
  const Machine type = widest(operands).type();
  for (Real& operand : operands) operand = to_double(operand);
  return to_real(call_real(name, operands), type);
}

std::optional<Real> exponent_of(Real x) {
  if (!x.emitted() || operation_of(x.ir()) != Operation::math || math_name(x.ir()) != "exp") return std::nullopt;
  return Real({x.builder(), llvm::cast<llvm::CallInst>(x.ir())->getArgOperand(0)});
}

std::vector<Real> math_partials(std::string_view name, const std::vector<Real>& operands, Real result) {
  const MathFunction& function = find_function(name);
  if (!function.partials) throw std::logic_error("the math function " + std::string(name) + " has no derivative");
  const std::vector<Value> values(operands.begin(), operands.end());
  Partials partials = function.partials(Operands(values), result);
  for (Real& partial : partials) partial = result.builder().real(partial, result.type());
  return partials;
}

void define_math(llvm::Module& module) {
  const auto wanted = [](const llvm::Function& function) {
    return function.isDeclaration() && !function.use_empty() && function.getName().starts_with(prefix);
  };
  for (auto next = llvm::find_if(module, wanted); next != module.end(); next = llvm::find_if(module, wanted)) {
    define(*next);
  }
}

}  // namespace mote::ir
