#include "kernels/gradient/activity.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "ir/builder.hpp"

namespace mote::kernels {
namespace {

using ir::Operation;
using Edges = std::unordered_multimap<const void*, const void*>;

bool is_real(const llvm::Value* value) { return value->getType()->isFloatingPointTy(); }

bool is_origin(const llvm::Value* value) {
  return ir::operation_of(value) == Operation::array || ir::operation_of(value) == Operation::view;
}

bool is_step(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  const llvm::Intrinsic::ID id = call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
  return id == llvm::Intrinsic::floor || id == llvm::Intrinsic::ceil || id == llvm::Intrinsic::rint;
}

std::unordered_set<const void*> reached(std::vector<const void*> pending, const Edges& edges) {
  std::unordered_set<const void*> found;
  while (!pending.empty()) {
    const void* node = pending.back();
    pending.pop_back();
    if (!found.insert(node).second) continue;
    for (auto [edge, last] = edges.equal_range(node); edge != last; ++edge) pending.push_back(edge->second);
  }
  return found;
}

}  // namespace

Activity::Activity(const ir::Region& region, const llvm::Value* input) {
  number(region);
  for (llvm::Instruction* value : values_) {
    if (is_origin(value) && !handles_.contains(value)) gather_storage(value);
  }
  mark(input);
  work_before_.push_back(0);
  for (const llvm::Instruction* value : values_) {
    const bool works = active(ir::operation_of(value) == Operation::factor ? value->getOperand(2) : value);
    work_before_.push_back(work_before_.back() + static_cast<int>(works));
  }
}

void Activity::add(llvm::Instruction* value) {
  orders_[value] = static_cast<int>(values_.size());
  values_.push_back(value);
}

void Activity::number(const ir::Region& region) {
  const auto now = [&] { return static_cast<int>(values_.size()); };
  const int begin = now();
  for (const ir::Node& node : region) {
    if (const auto* branch = std::get_if<ir::Branch>(&node)) {
      number(branch->then);
      number(branch->otherwise);
      for (const ir::Branch::Merged& merged : branch->merged) add(merged.phi);
    } else if (const auto* loop = std::get_if<ir::Loop>(&node)) {
      const int first = now();
      for (const ir::Loop::Carried& carried : loop->carried) add(carried.phi);
      number(loop->test);
      number(loop->body);
      extents_[loop] = {first, now()};
    } else {
      add(std::get<llvm::Instruction*>(node));
    }
  }
  extents_[&region] = {begin, now()};
}

void Activity::gather_storage(llvm::Instruction* origin) {
  Storage& storage = storages_.emplace_back(Storage{.origin = origin, .used = {order(origin), order(origin)}});
  for (std::vector<const llvm::Value*> pending{origin}; !pending.empty();) {
    const auto* value = llvm::dyn_cast<llvm::Instruction>(pending.back());
    pending.pop_back();
    if (value == nullptr || handles_.contains(value)) continue;
    const Operation operation = ir::operation_of(value);
    storage.used = {std::min(storage.used.begin, order(value)), std::max(storage.used.end, order(value) + 1)};
    if (operation == Operation::get) {
      storage.element = ir::machine_of(value->getType());
      continue;
    }
    handles_[value] = &storage;
    pending.insert(pending.end(), value->user_begin(), value->user_end());
    if (operation == Operation::set || operation == Operation::array) {
      storage.last_write = std::max(storage.last_write, order(value));
    }
    if (operation == Operation::array) {
      storage.size = std::max(storage.size, llvm::cast<llvm::ConstantInt>(value->getOperand(1))->getSExtValue());
    } else if (operation == Operation::set) {
      pending.push_back(value->getOperand(0));
    } else if (operation == Operation::none) {
      std::ranges::copy_if(value->operand_values(), std::back_inserter(pending),
                           [](const llvm::Value* operand) { return operand->getType()->isPointerTy(); });
    }
  }
}

const Storage* Activity::storage(const llvm::Value* handle) const {
  const auto found = handles_.find(handle);
  return found == handles_.end() ? nullptr : found->second;
}

const void* Activity::node_of(const llvm::Value* value) const {
  const Storage* shared = storage(value);
  return shared != nullptr ? static_cast<const void*>(shared) : value;
}

void Activity::mark(const llvm::Value* input) {
  Edges forwards;
  Edges backwards;
  const auto join = [&](const llvm::Value* from, const llvm::Value* to) {
    if (llvm::isa<llvm::Constant>(from)) return;
    forwards.emplace(node_of(from), node_of(to));
    backwards.emplace(node_of(to), node_of(from));
  };
  std::vector<const void*> terms;
  for (const llvm::Instruction* value : values_) {
    const Operation operation = ir::operation_of(value);
    if (operation == Operation::factor) terms.push_back(value->getOperand(2));
    if (operation == Operation::set && is_real(value->getOperand(2))) join(value->getOperand(2), value);
    if (!is_real(value) || is_step(value)) continue;
    if (operation == Operation::get) join(value->getOperand(0), value);
    for (const llvm::Value* operand : value->operand_values()) {
      if (is_real(operand)) join(operand, value);
    }
  }
  const auto useful = reached(std::move(terms), backwards);
  active_ = reached({node_of(input)}, forwards);
  std::erase_if(active_, [&](const void* node) { return !useful.contains(node); });
}

bool Activity::independent(const ir::Loop& loop) const {
  const Extent whole = extent(loop);
  if (has_work({whole.begin, extent(loop.body).begin})) return false;
  return std::all_of(values_.begin() + whole.begin, values_.begin() + whole.end, [&](const llvm::Instruction* value) {
    const llvm::Value* handle = ir::operation_of(value) == Operation::get ? value->getOperand(0) : value;
    const Storage* shared = storage(handle);
    if (shared == nullptr || !active(handle)) return true;
    return shared->last_write < whole.begin || (whole.contains(shared->used.begin) && shared->used.end <= whole.end);
  });
}

}  // namespace mote::kernels
