#include "ir/diamonds.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace mote::ir {

bool promote_diamond(llvm::AllocaInst* cell) {
  llvm::SmallVector<llvm::Instruction*> loads;
  llvm::SmallDenseMap<const llvm::BasicBlock*, llvm::StoreInst*> last_stores;
  for (llvm::User* user : cell->users()) {
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) {
      llvm::StoreInst*& last = last_stores[store->getParent()];
      if (last == nullptr || last->comesBefore(store)) last = store;
    } else {
      loads.push_back(llvm::cast<llvm::Instruction>(user));
    }
  }
  if (loads.empty()) return false;
  llvm::BasicBlock* join = loads.front()->getParent();
  const auto in_join = [&](const llvm::Instruction* load) { return load->getParent() == join; };
  if (!join->hasNPredecessors(2) || last_stores.contains(join) || !llvm::all_of(loads, in_join)) return false;

  llvm::SmallVector<std::pair<llvm::Value*, llvm::BasicBlock*>, 2> incoming;
  for (llvm::BasicBlock* arm : llvm::predecessors(join)) {
    // An arm that stores nothing leaves what the block before it stored.
    const llvm::StoreInst* store = last_stores.lookup(last_stores.contains(arm) ? arm : arm->getSinglePredecessor());
    if (store == nullptr || llvm::is_contained(loads, store->getValueOperand())) return false;
    incoming.emplace_back(store->getOperand(0), arm);
  }
  llvm::Value* merged = incoming[0].first;
  if (merged != incoming[1].first) {
    llvm::PHINode* phi = llvm::PHINode::Create(merged->getType(), 2, "", join->begin());
    for (const auto& [value, arm] : incoming) phi->addIncoming(value, arm);
    merged = phi;
  }
  for (llvm::Instruction* load : loads) load->replaceAllUsesWith(merged);
  while (!cell->use_empty()) llvm::cast<llvm::Instruction>(cell->user_back())->eraseFromParent();
  cell->eraseFromParent();
  return true;
}

}  // namespace mote::ir
