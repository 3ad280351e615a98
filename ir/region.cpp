#include "ir/region.hpp"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

namespace mote::ir {
namespace {

bool marked(const llvm::Value* value, std::string_view kind) {
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  return instruction != nullptr && instruction->hasMetadata(kind);
}

// Appends the nodes from `block` to the end of its region, and returns the region's last block.
llvm::BasicBlock* gather(llvm::BasicBlock* block, Region& region) {
  for (;;) {
    for (llvm::Instruction& instruction : *block) {
      if (!llvm::isa<llvm::PHINode>(instruction) && !instruction.isTerminator()) region.emplace_back(&instruction);
    }
    auto* jump = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (jump != nullptr && marked(jump, marks::enters_loop)) {
      Loop loop;
      llvm::BasicBlock* header = jump->getSuccessor(0);
      auto* test = llvm::cast<llvm::BranchInst>(gather(header, loop.test)->getTerminator());
      loop.condition = test->getCondition();
      const llvm::BasicBlock* latch = gather(test->getSuccessor(0), loop.body);
      for (llvm::PHINode& phi : header->phis()) {
        llvm::Value* next = phi.getIncomingValueForBlock(latch);
        const bool counter = marked(next, marks::counts) && llvm::cast<llvm::User>(next)->getOperand(0) == &phi;
        loop.carried.push_back({&phi, phi.getIncomingValueForBlock(block), next, counter});
      }
      region.emplace_back(std::move(loop));
      block = test->getSuccessor(1);
    } else if (jump != nullptr && jump->isConditional() && !marked(jump, marks::tests_loop)) {
      Branch branch{.condition = jump->getCondition()};
      llvm::BasicBlock* then = gather(jump->getSuccessor(0), branch.then);
      const llvm::BasicBlock* otherwise = gather(jump->getSuccessor(1), branch.otherwise);
      block = then->getSingleSuccessor();
      for (llvm::PHINode& phi : block->phis()) {
        branch.merged.push_back({&phi, phi.getIncomingValueForBlock(then), phi.getIncomingValueForBlock(otherwise)});
      }
      region.emplace_back(std::move(branch));
    } else {
      return block;
    }
  }
}

}  // namespace

Region region_of(llvm::Function& function) {
  Region region;
  gather(&function.getEntryBlock(), region);
  return region;
}

}  // namespace mote::ir
