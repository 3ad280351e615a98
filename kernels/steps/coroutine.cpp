#include "kernels/steps/coroutine.hpp"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>

#include "ir/memory.hpp"
#include "ir/region.hpp"
#include "kernels/codegen/passes.hpp"

namespace mote::kernels {
namespace {

using ir::Int;
using ir::Machine;
using ir::Operation;
using ir::Value;
using Blocks = llvm::DenseSet<const llvm::BasicBlock*>;

// The blocks at whose start the value has yet to be used.
Blocks blocks_awaiting(const llvm::Instruction& value) {
  Blocks blocks;
  std::vector<const llvm::BasicBlock*> pending;
  for (const llvm::Use& use : value.uses()) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    pending.push_back(phi != nullptr ? phi->getIncomingBlock(use) : user->getParent());
  }
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.back();
    pending.pop_back();
    if (block != value.getParent() && blocks.insert(block).second)
      pending.insert(pending.end(), llvm::pred_begin(block), llvm::pred_end(block));
  }
  return blocks;
}

// All the versions of one array, or of one view.
struct Storage {
  llvm::Instruction* view = nullptr;
  Machine element = Machine::none;
  std::int64_t length = 1;
};

class Storages {
 public:
  explicit Storages(llvm::Function& function) {
    for (llvm::Instruction& handle : llvm::instructions(function)) {
      if (!handle.getType()->isPointerTy()) continue;
      versions_.insert(&handle);
      if (llvm::isa<llvm::CallInst>(handle) && ir::operation_of(&handle) != Operation::set) continue;
      for (llvm::Value* operand : handle.operands()) {
        if (llvm::isa<llvm::Instruction>(operand) && operand->getType()->isPointerTy())
          versions_.unionSets(&handle, operand);
      }
    }
    for (llvm::Instruction& call : llvm::instructions(function)) describe(call);
  }

  Storage& of(llvm::Value* handle) { return storages_[versions_.getLeaderValue(handle)]; }

 private:
  void describe(llvm::Instruction& call) {
    const Operation operation = ir::operation_of(&call);
    if (operation == Operation::view) of(&call).view = &call;
    if (operation == Operation::get && llvm::isa<llvm::Instruction>(call.getOperand(0)))
      of(call.getOperand(0)).element = ir::machine_of(call.getType());
    if (operation == Operation::set) of(&call).element = ir::machine_of(call.getOperand(2)->getType());
    if (operation != Operation::array) return;
    const std::int64_t length = Int(Value::as_is(call.getOperand(1))).constant().value_or(1);
    of(&call).length = std::max(of(&call).length, length);
  }

  llvm::EquivalenceClasses<llvm::Value*> versions_;
  std::map<llvm::Value*, Storage> storages_;
};

// One scalar, or the live versions of one array.
struct Survivor {
  Kept::Item item;
  std::vector<llvm::Instruction*> values;
  // Set for a view, which has nothing to keep.
  llvm::Instruction* view = nullptr;
};

struct Cut {
  llvm::CallInst* mark;
  llvm::BasicBlock* resume;
  llvm::MapVector<const void*, Survivor> survivors;
};

class Splitter {
 public:
  Splitter(ir::Builder& builder, llvm::CallInst* start, const std::vector<llvm::CallInst*>& marks,
           const Carrier& carrier)
      : builder_(builder), function_(builder.function()), carrier_(carrier), start_(start), storages_(function_) {
    body_ = start->getParent()->splitBasicBlock(start->getNextNode(), "first");
    for (const llvm::BasicBlock& block : llvm::make_range(function_.begin(), body_->getIterator()))
      prologue_.insert(&block);
    for (llvm::CallInst* mark : marks)
      cuts_.push_back({mark, mark->getParent()->splitBasicBlock(mark->getNextNode(), "resumed"), {}});
  }

  std::vector<Kept> run() {
    hoist_arguments();
    find_survivors();
    for (Cut& cut : cuts_) suspend(cut);
    for (const Cut& cut : cuts_) {
      for (const auto& [key, survivor] : cut.survivors) {
        for (llvm::Instruction* value : survivor.values) {
          if (!cells_.contains(value)) cells_[value] = llvm::DemoteRegToStack(*value);
        }
      }
    }
    auto* idle = llvm::BasicBlock::Create(function_.getContext(), "idle", &function_);
    llvm::IRBuilder<>(idle).CreateRetVoid();
    start_->getParent()->getTerminator()->eraseFromParent();
    llvm::SwitchInst* dispatch = llvm::IRBuilder<>(start_->getParent()).CreateSwitch(start_->getArgOperand(0), idle);
    dispatch->addCase(builder_.llvm().getInt64(0), body_);
    std::vector<Kept> kept;
    for (const Cut& cut : cuts_) {
      dispatch->addCase(builder_.llvm().getInt64(kept.size() + 1), resume(cut));
      kept.emplace_back();
      for (const auto& [key, survivor] : cut.survivors) {
        if (survivor.view == nullptr) kept.back().items.push_back(survivor.item);
      }
    }
    return kept;
  }

 private:
  // The addresses of tables are read anew in each launch.
  void hoist_arguments() {
    for (const Operation operation : {Operation::argument, Operation::view}) {
      for (llvm::CallInst* call : codegen::calls_of(function_, operation)) {
        if (!prologue_.contains(call->getParent())) call->moveBefore(start_);
      }
    }
  }

  void find_survivors() {
    const codegen::Varying varying = codegen::varying_values(function_, codegen::Arrays::placed);
    for (llvm::Instruction& value : llvm::instructions(function_)) {
      if (prologue_.contains(value.getParent())) continue;
      const Blocks awaiting = blocks_awaiting(value);
      for (Cut& cut : cuts_) {
        if (awaiting.contains(cut.resume)) add(cut, value, !varying.contains(&value));
      }
    }
  }

  void add(Cut& cut, llvm::Instruction& value, bool shared) {
    Survivor fresh{{ir::machine_of(value.getType()), 0, true}, {}};
    const void* key = &value;
    if (value.getType()->isPointerTy()) {
      const Storage& storage = storages_.of(&value);
      fresh = {
          {storage.element == Machine::none ? Machine::i1 : storage.element, storage.length, true}, {}, storage.view};
      key = &storage;
    }
    Survivor& survivor = cut.survivors.insert({key, fresh}).first->second;
    survivor.values.push_back(&value);
    survivor.item.shared = survivor.item.shared && shared;
  }

  // Calls `visit` with each survivor of one kind, and the first of its places.
  template <class Visit>
  static void each(const Cut& cut, bool shared, const Visit& visit) {
    std::int64_t first = 0;
    for (const auto& [key, survivor] : cut.survivors) {
      if (survivor.view != nullptr || survivor.item.shared != shared) continue;
      visit(survivor, first);
      first += std::max<std::int64_t>(survivor.item.length, 1);
    }
  }

  void save(const Cut& cut, bool shared, const Carrier::Save& put) {
    each(cut, shared, [&](const Survivor& survivor, std::int64_t first) {
      const Value value(builder_, survivor.values.back());
      if (survivor.item.length == 0) return put(first, value);
      builder_.for_elements(survivor.item.length, [&](Int i) { put(first + i, get(value, survivor.item.type, i)); });
    });
  }

  void suspend(const Cut& cut) {
    cut.mark->getParent()->getTerminator()->eraseFromParent();
    builder_.llvm().SetInsertPoint(cut.mark->getParent());
    save(cut, false, carrier_.save_column);
    builder_.branch(ir::Bool({builder_, cut.mark->getArgOperand(0)}), [&] { save(cut, true, carrier_.save_shared); });
    builder_.llvm().CreateRetVoid();
  }

  void assign(const Survivor& survivor, llvm::Value* value) {
    for (llvm::Instruction* version : survivor.values) builder_.llvm().CreateStore(value, cells_[version]);
  }

  void restore(const Cut& cut, bool shared, const Carrier::Load& take) {
    each(cut, shared, [&](const Survivor& survivor, std::int64_t first) {
      const Kept::Item& item = survivor.item;
      if (item.length == 0) return assign(survivor, take(first, item.type).ir());
      const ir::Buffer array(builder_, item.type, item.length);
      builder_.for_elements(item.length, [&](Int i) { array.set(i, take(first + i, item.type)); });
      assign(survivor, array.handle().ir());
    });
  }

  llvm::BasicBlock* resume(const Cut& cut) {
    auto* entry = llvm::BasicBlock::Create(function_.getContext(), "restore", &function_, cut.resume);
    builder_.llvm().SetInsertPoint(entry);
    for (const auto& [key, survivor] : cut.survivors) {
      if (survivor.view != nullptr) assign(survivor, survivor.view);
    }
    restore(cut, true, carrier_.load_shared);
    carrier_.with_columns([&](const Carrier::Load& take) { restore(cut, false, take); });
    builder_.llvm().CreateBr(cut.resume);
    return entry;
  }

  ir::Builder& builder_;
  llvm::Function& function_;
  const Carrier& carrier_;
  llvm::CallInst* start_;
  Storages storages_;
  llvm::BasicBlock* body_ = nullptr;
  Blocks prologue_;
  std::vector<Cut> cuts_;
  llvm::DenseMap<llvm::Instruction*, llvm::AllocaInst*> cells_;
};

}  // namespace

std::int64_t Kept::places(bool shared) const {
  std::int64_t count = 0;
  for (const Item& item : items) count += item.shared == shared ? std::max<std::int64_t>(item.length, 1) : 0;
  return count;
}

Coroutine::Coroutine(ir::Builder& builder, Int point) : builder_(builder), start_(mark({point})) {}

llvm::CallInst* Coroutine::mark(const std::vector<Value>& values) {
  llvm::SmallVector<llvm::Value*> operands;
  for (const Value& value : values) {
    if (value.emitted()) operands.push_back(value.ir());
  }
  const llvm::FunctionCallee callee = builder_.function().getParent()->getOrInsertFunction(
      "mark", llvm::FunctionType::get(builder_.llvm().getVoidTy(), true));
  return marks_.emplace_back(builder_.llvm().CreateCall(callee, operands));
}

void Coroutine::cut(ir::Bool saves_shared) { cuts_.push_back(mark({builder_.boolean(saves_shared)})); }

void Coroutine::keep(const std::vector<Value>& values) { mark(values); }

std::vector<Kept> Coroutine::finish(const Carrier& carrier) {
  keep(carrier.needs);
  llvm::Function& function = builder_.finish();
  codegen::remove_dead_code(function);
  std::vector<Kept> kept = Splitter(builder_, start_, cuts_, carrier).run();
  for (llvm::CallInst* mark : marks_) mark->eraseFromParent();
  ir::promote_cells(function);
  codegen::remove_dead_code(function);
  return kept;
}

}  // namespace mote::kernels
