// Gives all versions of an array one storage. Handle calls claim to touch no memory, so this comes before any pass
// that moves code.
#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>
#include <mote/error.hpp>
#include <stdexcept>

#include "ir/region.hpp"
#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using ir::Operation;

// The longest array that becomes SSA values, if all its indices are constants.
constexpr std::int64_t register_limit = 64;

// An array or view with every version of its handle.
struct Family {
  std::vector<llvm::CallInst*> origins;
  std::vector<llvm::CallInst*> accesses;
  std::vector<llvm::Instruction*> versions;
};

bool is_origin(const llvm::Value* value) {
  const Operation operation = ir::operation_of(value);
  return operation == Operation::array || operation == Operation::view;
}

Family family_of(llvm::Instruction* origin, llvm::DenseSet<llvm::Value*>& seen) {
  Family family;
  const auto reach = [&](llvm::Value* value) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction == nullptr || !seen.insert(value).second) return;
    const Operation operation = ir::operation_of(value);
    if (operation == Operation::get || operation == Operation::set) {
      family.accesses.push_back(llvm::cast<llvm::CallInst>(value));
    }
    if (operation != Operation::get) family.versions.push_back(instruction);
  };
  reach(origin);
  for (std::size_t i = 0; i < family.versions.size(); ++i) {
    llvm::Instruction* version = family.versions[i];
    for (llvm::User* user : version->users()) reach(user);
    if (is_origin(version)) {
      family.origins.push_back(llvm::cast<llvm::CallInst>(version));
    } else if (llvm::isa<llvm::CallInst>(version)) {
      reach(version->getOperand(0));
    } else {
      for (llvm::Value* operand : version->operands()) {
        if (operand->getType()->isPointerTy()) reach(operand);
      }
    }
  }
  return family;
}

llvm::Type* element_of(const llvm::CallInst* access) {
  return ir::operation_of(access) == Operation::get ? access->getType() : access->getArgOperand(2)->getType();
}

// A negative index counts as a huge one. With no elements it gives 0.
llvm::Value* clamped(llvm::IRBuilderBase& builder, llvm::Value* index, llvm::Value* size) {
  llvm::Value* zero = builder.getInt64(0);
  llvm::Value* last =
      builder.CreateSelect(builder.CreateICmpSGT(size, zero), builder.CreateSub(size, builder.getInt64(1)), zero);
  if (llvm::isa<llvm::Constant>(index) && llvm::isa<llvm::Constant>(last)) {
    return builder.CreateSelect(builder.CreateICmpULT(index, last), index, last);
  }
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, index, last);
}

// Lanes that are off read a view even where the branch that made it was skipped, so its operands must exist there.
void hoist_to_entry(llvm::Value* value) {
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr || instruction->getParent()->isEntryBlock()) return;
  if (llvm::isa<llvm::PHINode>(instruction) || ir::operation_of(value) == Operation::get) {
    throw std::logic_error("the pointer and size of a view must follow from the launch's arguments");
  }
  for (llvm::Value* operand : instruction->operands()) hoist_to_entry(operand);
  instruction->moveBefore(instruction->getFunction()->getEntryBlock().getTerminator());
}

void read_from_view(const Family& family) {
  if (family.origins.size() != 1) throw std::logic_error("a view is joined with another handle");
  llvm::CallInst* view = family.origins.front();
  if (family.versions.size() > 1) {
    for (llvm::Value* operand : view->args()) hoist_to_entry(operand);
  }
  for (llvm::CallInst* access : family.accesses) {
    if (ir::operation_of(access) == Operation::set) throw std::logic_error("a view is written to");
    llvm::IRBuilder<> builder(access);
    llvm::Value* size = view->getArgOperand(1);
    if (size == builder.getInt64(0)) {
      replace(access, llvm::Constant::getNullValue(access->getType()));
      continue;
    }
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(size);
    llvm::Value* index = known != nullptr && known->isNegative()
                             ? builder.CreateAnd(access->getArgOperand(1), ~known->getZExtValue())
                             : clamped(builder, access->getArgOperand(1), size);
    replace(access, emit_load(builder, access->getType(), view->getArgOperand(0), index, true));
  }
}

std::int64_t size_of(const Family& family) {
  std::int64_t size = 1;
  for (const llvm::CallInst* origin : family.origins) {
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(origin->getArgOperand(1));
    if (known == nullptr) throw std::logic_error("an array in a kernel has no constant size");
    size = std::max(size, known->getSExtValue());
  }
  return size;
}

bool is_zeroed(const llvm::CallInst* origin) {
  return origin->getArgOperand(2) != llvm::ConstantInt::getFalse(origin->getContext());
}

llvm::IRBuilder<> at_start(llvm::Function& function) {
  return llvm::IRBuilder<>(&function.getEntryBlock(), function.getEntryBlock().begin());
}

void keep_in_registers(const Family& family, llvm::Type* element, std::int64_t size) {
  llvm::IRBuilder<> builder = at_start(*family.origins.front()->getFunction());
  llvm::Constant* zero = llvm::Constant::getNullValue(element);
  std::vector<llvm::Value*> cells(size);
  for (llvm::Value*& cell : cells) {
    cell = builder.CreateAlloca(element);
    builder.CreateStore(zero, cell);
  }
  // Clearing every new array keeps a loop from carrying the elements of the last one.
  for (llvm::CallInst* origin : family.origins) {
    builder.SetInsertPoint(origin);
    for (llvm::Value* cell : cells) builder.CreateStore(zero, cell);
  }
  for (llvm::CallInst* access : family.accesses) {
    builder.SetInsertPoint(access);
    llvm::Value* cell = cells[llvm::cast<llvm::ConstantInt>(access->getArgOperand(1))->getLimitedValue(size - 1)];
    llvm::Value* old = builder.CreateLoad(element, cell);
    if (ir::operation_of(access) == Operation::get) {
      replace(access, old);
    } else {
      builder.CreateStore(builder.CreateSelect(access->getArgOperand(3), access->getArgOperand(2), old), cell);
    }
  }
}

void keep_in_memory(const Family& family, llvm::Type* element, std::int64_t size) {
  llvm::IRBuilder<> builder = at_start(*family.origins.front()->getFunction());
  llvm::Value* storage = builder.CreateAlloca(llvm::ArrayType::get(stored_type(element), size));
  for (llvm::CallInst* origin : family.origins) {
    if (!is_zeroed(origin)) continue;
    const auto [inside, index] = llvm::SplitBlockAndInsertSimpleForLoop(builder.getInt64(size), origin);
    builder.SetInsertPoint(inside);
    emit_store(builder, storage, index, llvm::Constant::getNullValue(element), builder.getTrue());
  }
  for (llvm::CallInst* access : family.accesses) {
    builder.SetInsertPoint(access);
    llvm::Value* index = clamped(builder, access->getArgOperand(1), builder.getInt64(size));
    if (ir::operation_of(access) == Operation::get) {
      replace(access, emit_load(builder, element, storage, index));
    } else {
      emit_store(builder, storage, index, access->getArgOperand(2), access->getArgOperand(3));
    }
  }
}

// Returns the bytes taken, given those that earlier arrays took.
std::int64_t store_array(const Family& family, std::int64_t taken) {
  llvm::Type* element = element_of(family.accesses.front());
  const std::int64_t size = size_of(family);
  const auto fixed = [](const llvm::CallInst* access) {
    return llvm::isa<llvm::ConstantInt>(access->getArgOperand(1));
  };
  if (size <= register_limit && std::ranges::all_of(family.accesses, fixed)) {
    keep_in_registers(family, element, size);
    return taken;
  }
  const std::int64_t element_bytes = stored_type(element)->getScalarSizeInBits() / 8;
  if (size > (max_array_bytes - taken) / element_bytes) {
    throw Error(fmt::format("the arrays of one particle may take {} MiB in all, and one of {} elements does not fit",
                            max_array_bytes >> 20, size));
  }
  keep_in_memory(family, element, size);
  return taken + size * element_bytes;
}

void restate_device_access(llvm::Function& function) {
  for (llvm::CallInst* load : calls_of(function, Operation::load)) {
    llvm::IRBuilder<> builder(load);
    replace(load, emit_load(builder, load->getType(), load->getArgOperand(0), load->getArgOperand(1)));
  }
  for (llvm::CallInst* store : calls_of(function, Operation::store)) {
    llvm::IRBuilder<> builder(store);
    emit_store(builder, store->getArgOperand(0), store->getArgOperand(1), store->getArgOperand(2),
               store->getArgOperand(3));
    store->eraseFromParent();
  }
}

}  // namespace

std::int64_t assign_storage(llvm::Function& function) {
  restate_device_access(function);
  llvm::DenseSet<llvm::Value*> seen;
  std::vector<Family> families;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is_origin(&instruction) && !seen.contains(&instruction)) families.push_back(family_of(&instruction, seen));
  }
  std::int64_t bytes = 0;
  for (const Family& family : families) {
    const auto reads = [](const llvm::CallInst* access) { return ir::operation_of(access) == Operation::get; };
    if (std::ranges::none_of(family.accesses, reads)) continue;
    if (ir::operation_of(family.origins.front()) == Operation::view) {
      read_from_view(family);
    } else {
      bytes = store_array(family, bytes);
    }
  }
  // Only lanes that are off reach a read of a handle that is null on every path.
  for (llvm::CallInst* get : calls_of(function, Operation::get))
    replace(get, llvm::Constant::getNullValue(get->getType()));
  if (!families.empty()) ir::promote_cells(function);
  remove_dead_code(function);
  return bytes;
}

}  // namespace mote::kernels::codegen
