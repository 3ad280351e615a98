// Which parts of a flattened function a derivative flows through: those that follow from its input and lead to
// one of its terms (Hascoët and Pascual, 2013).
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "ir/region.hpp"
#include "ir/value.hpp"

namespace mote::kernels {

// A run of values in program order.
struct Extent {
  int begin = 0;
  int end = 0;

  [[nodiscard]] bool contains(int order) const { return begin <= order && order < end; }
};

// What all the versions of one array, or one view, share.
struct Storage {
  llvm::Instruction* origin = nullptr;
  ir::Machine element = ir::Machine::none;
  std::int64_t size = 1;
  // From its first mention to its last.
  Extent used;
  int last_write = -1;
};

class Activity {
 public:
  // `input` is the handle of an array.
  Activity(const ir::Region& region, const llvm::Value* input);

  [[nodiscard]] int order(const llvm::Value* value) const { return orders_.at(value); }
  [[nodiscard]] Extent extent(const ir::Loop& loop) const { return extents_.at(&loop); }
  [[nodiscard]] Extent extent(const ir::Region& region) const { return extents_.at(&region); }
  // Null for a handle that is null on every path.
  [[nodiscard]] const Storage* storage(const llvm::Value* handle) const;

  // Of a real, or of a handle for its whole storage.
  [[nodiscard]] bool active(const llvm::Value* value) const { return active_.contains(node_of(value)); }
  // Whether the reverse sweep has anything to do there.
  [[nodiscard]] bool has_work(Extent extent) const { return work_before_[extent.end] > work_before_[extent.begin]; }
  // Whether each iteration can be reversed as soon as it has run: none hands an active value on, and nothing
  // overwrites the active arrays that they read.
  [[nodiscard]] bool independent(const ir::Loop& loop) const;

 private:
  void number(const ir::Region& region);
  void add(llvm::Instruction* value);
  void gather_storage(llvm::Instruction* origin);
  void mark(const llvm::Value* input);
  [[nodiscard]] const void* node_of(const llvm::Value* value) const;

  std::vector<llvm::Instruction*> values_;
  std::unordered_map<const llvm::Value*, int> orders_;
  std::unordered_map<const void*, Extent> extents_;
  std::deque<Storage> storages_;
  std::unordered_map<const llvm::Value*, const Storage*> handles_;
  // Values and storages.
  std::unordered_set<const void*> active_;
  std::vector<int> work_before_;
};

}  // namespace mote::kernels
