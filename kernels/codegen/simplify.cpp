// Inlining and the scalar optimisations.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>
#include <queue>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

// A call costs more code than a function this short, for it saves and restores every vector register.
constexpr std::int64_t always_inlined = 12;

struct CallSite {
  unsigned depth;
  std::int64_t order;
  llvm::CallBase* call;

  bool operator<(const CallSite& other) const { return std::tie(depth, other.order) < std::tie(other.depth, order); }
};

void run_pass(llvm::Function& function, llvm::Pass* pass) {
  llvm::legacy::FunctionPassManager passes(function.getParent());
  passes.add(pass);
  passes.run(function);
}

}  // namespace

void inline_math(llvm::Function& function, std::int64_t budget) {
  std::priority_queue<CallSite> sites;
  std::int64_t order = 0;
  const auto consider = [&](llvm::CallBase* call, unsigned depth) {
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && !callee->isDeclaration() && !callee->hasFnAttribute(llvm::Attribute::NoInline)) {
      sites.push({depth, order++, call});
    }
  };
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    consider(llvm::dyn_cast<llvm::CallBase>(&instruction), loops.getLoopDepth(instruction.getParent()));
  }
  std::int64_t size = function.getInstructionCount();
  while (!sites.empty()) {
    const CallSite site = sites.top();
    sites.pop();
    const std::int64_t added = site.call->getCalledFunction()->getInstructionCount();
    if (added > always_inlined && size + added > budget) continue;
    llvm::InlineFunctionInfo inlined;
    if (!llvm::InlineFunction(*site.call, inlined, false, nullptr, false).isSuccess()) continue;
    size += added;
    for (llvm::CallBase* call : inlined.InlinedCallSites) consider(call, site.depth);
  }
}

// Marks and sweeps, so that dead cycles of phis go too.
void remove_dead_code(llvm::Function& function) {
  llvm::DenseSet<const llvm::Value*> live;
  std::vector<const llvm::Instruction*> pending;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (instruction.isTerminator() || instruction.mayHaveSideEffects()) {
      live.insert(&instruction);
      pending.push_back(&instruction);
    }
  }
  while (!pending.empty()) {
    const llvm::Instruction* user = pending.back();
    pending.pop_back();
    for (const llvm::Value* operand : user->operands()) {
      const auto* instruction = llvm::dyn_cast<llvm::Instruction>(operand);
      if (instruction != nullptr && live.insert(instruction).second) pending.push_back(instruction);
    }
  }
  std::vector<llvm::Instruction*> dead;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (live.contains(&instruction)) continue;
    instruction.dropAllReferences();
    dead.push_back(&instruction);
  }
  for (llvm::Instruction* instruction : dead) instruction->eraseFromParent();
}

void remove_unused_functions(llvm::Module& module) {
  for (bool removed = true; removed;) {
    removed = false;
    for (llvm::Function& function : llvm::make_early_inc_range(module)) {
      if (function.use_empty() && !is_entry(function)) {
        function.eraseFromParent();
        removed = true;
      }
    }
  }
}

void split_long_blocks(llvm::Function& function) {
  constexpr int longest = 160;
  std::vector<llvm::Instruction*> starts;
  for (llvm::BasicBlock& block : function) {
    int length = 0;
    for (llvm::Instruction& instruction : block) {
      if (!llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) && ++length % longest == 0)
        starts.push_back(&instruction);
    }
  }
  for (llvm::Instruction* start : llvm::reverse(starts)) start->getParent()->splitBasicBlock(start);
}

void merge_repeats(llvm::Function& function) { run_pass(function, llvm::createEarlyCSEPass()); }

void clean_up(llvm::Module& module) {
  llvm::legacy::PassManager passes;
  passes.add(llvm::createEarlyCSEPass());
  // A branch here skips work that no lane wants, so it must not become a select.
  passes.add(llvm::createCFGSimplificationPass(llvm::SimplifyCFGOptions().speculateBlocks(false)));
  passes.add(llvm::createInstructionCombiningPass());
  passes.run(module);
}

void unroll_loops(llvm::Function& function) {
  constexpr int unrolled_size = 2500;
  constexpr unsigned longest_function = 4000;
  if (function.getInstructionCount() > longest_function) return;
  llvm::legacy::FunctionPassManager passes(function.getParent());
  passes.add(llvm::createLoopUnrollPass(2, false, false, unrolled_size, -1, 0, 0, 0, 0));
  passes.add(llvm::createSROAPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createInstructionCombiningPass());
  passes.add(llvm::createCFGSimplificationPass(llvm::SimplifyCFGOptions().speculateBlocks(false)));
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createInstructionCombiningPass());
  passes.doInitialization();
  passes.run(function);
  passes.doFinalization();
}

void hoist_invariants(llvm::Function& function) { run_pass(function, llvm::createLICMPass()); }

}  // namespace mote::kernels::codegen
