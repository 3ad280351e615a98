#include "ir/rewriter.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "ir/math.hpp"

namespace mote::ir {
namespace {

llvm::Type* type_in(const Builder& builder, const llvm::Type* type) { return builder.llvm_type(machine_of(type)); }

Value copy_call(Builder& builder, const llvm::CallInst& call, std::vector<Value> operands) {
  const Operation operation = operation_of(&call);
  if (operation == Operation::math) return apply_math(math_name(&call), operands);
  if (operation == Operation::any) return builder.any(Bool(operands[0]));
  // An array is made anew each time that its call is copied.
  if (operation == Operation::array) operands[0] = builder.unique_id();

  const llvm::Function& callee = *call.getCalledFunction();
  llvm::SmallVector<llvm::Type*> parameters;
  for (const llvm::Type* type : callee.getFunctionType()->params()) parameters.push_back(type_in(builder, type));
  auto* signature = llvm::FunctionType::get(type_in(builder, call.getType()), parameters, callee.isVarArg());
  auto* own = llvm::cast<llvm::Function>(
      builder.function().getParent()->getOrInsertFunction(callee.getName(), signature).getCallee());
  if (operation != Operation::none && !own->doesNotThrow()) describe_effects(*own, operation);
  llvm::SmallVector<llvm::Value*> arguments;
  for (const Value& operand : operands) arguments.push_back(operand.ir());
  llvm::CallInst* made = builder.llvm().CreateCall(own, arguments);
  llvm::Constant* folded =
      operation == Operation::none ? llvm::ConstantFoldInstruction(made, made->getDataLayout()) : nullptr;
  if (folded == nullptr) return {builder, made};
  made->eraseFromParent();
  return {builder, folded};
}

Value copy_operator(Builder& builder, const llvm::Instruction& instruction, const std::vector<Value>& x) {
  llvm::IRBuilderBase& emit = builder.llvm();
  const unsigned opcode = instruction.getOpcode();
  if (opcode == llvm::Instruction::Select) return select(Bool(x[0]), x[1], x[2]);
  if (opcode == llvm::Instruction::FNeg) return -Real(x[0]);
  if (opcode == llvm::Instruction::And && x[0].type() == Machine::i1) return Bool(x[0]) && Bool(x[1]);
  if (opcode == llvm::Instruction::Or && x[0].type() == Machine::i1) return Bool(x[0]) || Bool(x[1]);
  if (opcode == llvm::Instruction::Add && instruction.hasMetadata(marks::counts)) return builder.advance(Int(x[0]));
  if (const auto* compare = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    return {builder, emit.CreateCmp(compare->getPredicate(), x[0].ir(), x[1].ir())};
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) {
    return {builder, emit.CreateCast(cast->getOpcode(), x[0].ir(), type_in(builder, cast->getType()))};
  }
  return {builder, emit.CreateBinOp(llvm::cast<llvm::BinaryOperator>(instruction).getOpcode(), x[0].ir(), x[1].ir())};
}

}  // namespace

Rewriter::Rewriter(Builder& builder, llvm::Function& source) : builder(builder), region_(region_of(source)) {}

void Rewriter::run() {
  std::vector<const llvm::Value*> roots;
  survey(region_, nullptr, roots);
  mark(std::move(roots));
  rewrite(region_);
}

bool Rewriter::is_root(const llvm::Instruction& instruction) const { return instruction.mayHaveSideEffects(); }

Rewriter::Operands Rewriter::operands_used(const llvm::Instruction& instruction) const {
  return {instruction.op_begin(), instruction.op_end()};
}

void Rewriter::survey(const Region& region, const Enclosure* enclosure, std::vector<const llvm::Value*>& roots) {
  const auto enclose = [&](const auto& node) {
    return enclosures_.emplace_back(std::make_unique<Enclosure>(Enclosure{&node, node.condition, enclosure})).get();
  };
  for (const Node& node : region) {
    if (const auto* branch = std::get_if<Branch>(&node)) {
      const Enclosure* inner = enclose(*branch);
      for (const Branch::Merged& merged : branch->merged) enclosed_[merged.phi] = inner;
      survey(branch->then, inner, roots);
      survey(branch->otherwise, inner, roots);
    } else if (const auto* loop = std::get_if<Loop>(&node)) {
      const Enclosure* inner = enclose(*loop);
      for (const Loop::Carried& carried : loop->carried) enclosed_[carried.phi] = inner;
      survey(loop->test, inner, roots);
      survey(loop->body, inner, roots);
    } else {
      const llvm::Instruction* instruction = std::get<llvm::Instruction*>(node);
      enclosed_[instruction] = enclosure;
      if (is_root(*instruction)) roots.push_back(instruction);
    }
  }
}

void Rewriter::mark(std::vector<const llvm::Value*> pending) {
  while (!pending.empty()) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(pending.back());
    pending.pop_back();
    if (instruction == nullptr || !needed_.insert(static_cast<const llvm::Value*>(instruction)).second) continue;
    for (const llvm::Value* operand : operands_used(*instruction)) pending.push_back(operand);
    for (const Enclosure* around = enclosed_.at(instruction); around != nullptr && needed_.insert(around->node).second;
         around = around->outer) {
      pending.push_back(around->condition);
    }
  }
}

Value Rewriter::translate(llvm::Value* value) const {
  const Machine type = machine_of(value->getType());
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value))
    return builder.integer(integer->getSExtValue(), type);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value))
    return builder.real(real->getValueAPF().convertToDouble(), type);
  if (llvm::isa<llvm::Constant>(value)) return type == Machine::none ? Value() : builder.zero(type);
  const auto found = values_.find(value);
  return found == values_.end() ? Value() : found->second;
}

void Rewriter::rewrite(const Region& region) {
  for (const Node& node : region) {
    if (const auto* branch = std::get_if<Branch>(&node)) {
      if (needed_.contains(branch)) rewrite(*branch);
    } else if (const auto* loop = std::get_if<Loop>(&node)) {
      if (needed_.contains(loop)) rewrite(*loop);
    } else if (llvm::Instruction* instruction = std::get<llvm::Instruction*>(node); needed(instruction)) {
      rewrite(*instruction);
    }
  }
}

std::vector<Value> Rewriter::translated_operands(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  std::vector<Value> operands;
  for (llvm::Value* operand : call != nullptr ? call->args() : instruction.operands())
    operands.push_back(translate(operand));
  return operands;
}

Value Rewriter::copy(llvm::Instruction& instruction, const std::vector<Value>& operands) {
  const Value copied = llvm::isa<llvm::CallInst>(instruction)
                           ? copy_call(builder, llvm::cast<llvm::CallInst>(instruction), operands)
                           : copy_operator(builder, instruction, operands);
  auto* made = llvm::dyn_cast<llvm::Instruction>(copied.ir());
  if (made != nullptr && &made->getContext() == &instruction.getContext() && instruction.hasMetadata())
    made->copyMetadata(instruction);
  return copied;
}

void Rewriter::rewrite(llvm::Instruction& instruction) {
  bind(&instruction, copy(instruction, translated_operands(instruction)));
}

void Rewriter::copy_branch(const Branch& branch, Bool condition, std::function<void(const Region&)> arm) {
  if (!arm) arm = [this](const Region& region) { rewrite(region); };
  if (const auto known = condition.constant()) {
    if (const Region& taken = *known ? branch.then : branch.otherwise; !taken.empty()) arm(taken);
    for (const Branch::Merged& merged : branch.merged)
      bind(merged.phi, translate(*known ? merged.then : merged.otherwise));
    return;
  }
  std::vector<std::pair<const Branch::Merged*, Cell>> cells;
  for (const Branch::Merged& merged : branch.merged) {
    if (needed(merged.phi)) cells.emplace_back(&merged, Cell(builder, machine_of(merged.phi->getType())));
  }
  const auto side_of = [&](const Region& region, llvm::Value* Branch::Merged::* side) {
    return [&, side] {
      if (!region.empty()) arm(region);
      for (const auto& [merged, cell] : cells) cell.store(translate(merged->*side));
    };
  };
  builder.branch(condition, side_of(branch.then, &Branch::Merged::then),
                 side_of(branch.otherwise, &Branch::Merged::otherwise));
  for (const auto& [merged, cell] : cells) bind(merged->phi, cell.load());
}

void Rewriter::rewrite(const Branch& branch) { copy_branch(branch, Bool(translate(branch.condition))); }

void Rewriter::copy_loop(const Loop& loop, const Builder::Test& test, const Builder::Body& body, const Update& update) {
  std::vector<std::pair<const Loop::Carried*, Cell>> cells;
  for (const Loop::Carried& carried : loop.carried) {
    if (!needed(carried.phi)) continue;
    cells.emplace_back(&carried, Cell(builder, machine_of(carried.phi->getType())))
        .second.store(translate(carried.initial));
  }
  builder.loop(
      [&] {
        for (const auto& [carried, cell] : cells) bind(carried->phi, cell.load());
        return test();
      },
      [&] {
        body();
        for (const auto& [carried, cell] : cells) cell.store(update ? update(*carried) : translate(carried->next));
      });
}

void Rewriter::rewrite(const Loop& loop) {
  const auto test = [&] {
    rewrite(loop.test);
    return Bool(translate(loop.condition));
  };
  copy_loop(loop, test, [&] { rewrite(loop.body); });
}

}  // namespace mote::ir
