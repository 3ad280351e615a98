// A loop that gives the same results whenever it runs, such as mean(x) or the Cholesky factor of data, runs only the
// first time that a thread reaches it in a launch. It stays where it is, so no loop runs that would not have.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <optional>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using ir::Operation;

struct Memo {
  llvm::BasicBlock* entering;
  llvm::BasicBlock* header;
  llvm::BasicBlock* exit;
  std::vector<llvm::BasicBlock*> blocks;
  // The new arrays that it fills. They keep their elements, since nothing else writes to them.
  std::vector<llvm::Instruction*> arrays;
  std::vector<llvm::Instruction*> results;
};

bool is_pure(const llvm::Instruction& instruction) {
  switch (ir::operation_of(&instruction)) {
    case Operation::math:
    case Operation::argument:
    case Operation::any:
    case Operation::view:
    case Operation::array:
    case Operation::get:
    case Operation::set: return true;
    case Operation::none: return !instruction.mayReadOrWriteMemory() && !llvm::isa<llvm::AllocaInst>(instruction);
    default: return false;
  }
}

// Whether the loop alone makes the array that `phi` carries, and at computed indices, which keeps it in memory.
bool owns_array(const llvm::Loop& loop, llvm::PHINode& phi, const llvm::Value* origin) {
  llvm::SetVector<llvm::Value*> versions;
  versions.insert(&phi);
  bool in_memory = false;
  for (std::size_t i = 0; i < versions.size(); ++i) {
    if (versions[i] == origin) continue;
    auto* version = llvm::cast<llvm::Instruction>(versions[i]);
    if (ir::operation_of(version) == Operation::set && loop.contains(version)) {
      in_memory = in_memory || !llvm::isa<llvm::Constant>(version->getOperand(1));
    } else if (llvm::isa<llvm::CallInst>(version)) {
      return false;
    }
    for (llvm::Value* operand : version->operands()) {
      if (llvm::isa<llvm::Instruction>(operand) && operand->getType()->isPointerTy()) versions.insert(operand);
    }
    for (llvm::User* user : version->users()) {
      if (ir::operation_of(user) != Operation::get) versions.insert(user);
    }
  }
  return in_memory;
}

class Finder {
 public:
  std::vector<Memo> run(llvm::Function& kernel) {
    const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
    std::vector<Memo> memos;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
      if (fixed_.contains(block)) continue;
      if (const auto memo = loops.isLoopHeader(block) ? examine(*loops.getLoopFor(block)) : std::nullopt) {
        fixed_.insert(memo->blocks.begin(), memo->blocks.end());
        fixed_.insert(memo->results.begin(), memo->results.end());
        memos.push_back(*memo);
        continue;
      }
      for (llvm::Instruction& instruction : *block) {
        // Other arrays share their storage with versions that some lanes may have overwritten.
        const bool writable = ir::operation_of(&instruction) == Operation::array;
        if (!llvm::isa<llvm::PHINode>(instruction) && !writable && follows_from_fixed(instruction))
          fixed_.insert(&instruction);
      }
    }
    return memos;
  }

 private:
  [[nodiscard]] bool follows_from_fixed(const llvm::Instruction& instruction, const llvm::Loop* loop = nullptr) const {
    return is_pure(instruction) && llvm::all_of(instruction.operands(), [&](const llvm::Value* operand) {
             const auto* made = llvm::dyn_cast<llvm::Instruction>(operand);
             return made == nullptr || fixed_.contains(made) || (loop != nullptr && loop->contains(made));
           });
  }

  [[nodiscard]] std::optional<Memo> examine(const llvm::Loop& loop) const {
    Memo memo{loop.getLoopPreheader(), loop.getHeader(), loop.getExitBlock(), loop.getBlocks(), {}, {}};
    if (memo.entering == nullptr || memo.exit == nullptr || memo.exit->getSinglePredecessor() == nullptr ||
        !memo.exit->phis().empty())
      return std::nullopt;
    for (llvm::BasicBlock* block : memo.blocks) {
      for (llvm::Instruction& instruction : *block) {
        const bool carried = block == memo.header && llvm::isa<llvm::PHINode>(instruction);
        const bool handle = instruction.getType()->isPointerTy();
        if (!(carried && handle) && !follows_from_fixed(instruction, &loop)) return std::nullopt;
        const auto outside = [&](llvm::User* user) { return !loop.contains(llvm::cast<llvm::Instruction>(user)); };
        if (llvm::none_of(instruction.users(), outside)) continue;
        if (instruction.getType()->isStructTy() || (handle && !carried)) return std::nullopt;
        memo.results.push_back(&instruction);
      }
    }
    for (llvm::PHINode& phi : memo.header->phis()) {
      if (!phi.getType()->isPointerTy()) continue;
      llvm::Value* origin = phi.getIncomingValueForBlock(memo.entering);
      if (ir::operation_of(origin) != Operation::array || !origin->hasOneUse() || !owns_array(loop, phi, origin))
        return std::nullopt;
      memo.arrays.push_back(llvm::cast<llvm::Instruction>(origin));
    }
    return memo;
  }

  // Values that are the same throughout a launch, and the blocks of the loops that were found.
  llvm::DenseSet<const llvm::Value*> fixed_;
};

// A lone cell stays in memory, since only `mote.load` and `mote.store` touch it.
llvm::AllocaInst* new_cell(llvm::Function& kernel, llvm::Type* type) {
  return llvm::IRBuilder<>(&kernel.getEntryBlock().front()).CreateAlloca(llvm::ArrayType::get(stored_type(type), 1));
}

void skip_after_first_time(llvm::Function& kernel, const Memo& memo) {
  llvm::BasicBlock* deciding = memo.entering;
  llvm::BasicBlock* first_time = deciding->splitBasicBlock(deciding->getTerminator(), "first_time");
  llvm::BasicBlock* known = memo.exit->splitBasicBlock(memo.exit->getFirstNonPHI(), "known");
  for (llvm::Instruction* array : memo.arrays) array->moveBefore(first_time->getTerminator());

  llvm::IRBuilder<> builder(deciding->getTerminator());
  llvm::Value* zero = builder.getInt64(0);
  llvm::AllocaInst* done = new_cell(kernel, builder.getInt1Ty());
  done->setMetadata(cleared_at_launch, llvm::MDNode::get(kernel.getContext(), {}));
  llvm::ReplaceInstWithInst(
      deciding->getTerminator(),
      llvm::BranchInst::Create(known, first_time, emit_load(builder, builder.getInt1Ty(), done, zero)));
  llvm::IRBuilder<> saving(memo.exit->getTerminator());
  emit_store(saving, done, zero, builder.getTrue(), builder.getTrue());

  for (llvm::Instruction* result : memo.results) {
    llvm::SmallVector<llvm::Use*> later;
    for (llvm::Use& use : result->uses()) {
      if (!llvm::is_contained(memo.blocks, llvm::cast<llvm::Instruction>(use.getUser())->getParent()))
        later.push_back(&use);
    }
    llvm::Value* kept = nullptr;
    if (result->getType()->isPointerTy()) {
      // All versions of a handle share one storage, so joining with null reads what the first time left there.
      builder.SetInsertPoint(known, known->begin());
      llvm::PHINode* handle = builder.CreatePHI(result->getType(), 2);
      handle->addIncoming(result, memo.exit);
      handle->addIncoming(llvm::Constant::getNullValue(result->getType()), deciding);
      kept = handle;
    } else {
      llvm::AllocaInst* cell = new_cell(kernel, result->getType());
      emit_store(saving, cell, zero, result, builder.getTrue());
      builder.SetInsertPoint(known->getFirstNonPHI());
      kept = emit_load(builder, result->getType(), cell, zero);
    }
    for (llvm::Use* use : later) use->set(kept);
  }
}

}  // namespace

void memoise_fixed_loops(llvm::Function& kernel) {
  const std::vector<Memo> memos = Finder().run(kernel);
  // From the end, so that no block is split before the loop that it leads to has been changed.
  for (const Memo& memo : llvm::reverse(memos)) skip_after_first_time(kernel, memo);
}

}  // namespace mote::kernels::codegen
