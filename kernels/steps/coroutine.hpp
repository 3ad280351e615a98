// Splits a kernel at its cuts, as a coroutine is split: a launch resumes at one cut and returns at the next.
// Only what outlives a cut is kept, in a column if it differs between particles and else in a shared slot.
#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace llvm {
class CallInst;
}

namespace mote::kernels {

// What one cut keeps, in order.
struct Kept {
  struct Item {
    ir::Machine type;
    // 0 for a scalar.
    std::int64_t length;
    bool shared;
    bool operator==(const Item&) const = default;
  };
  std::vector<Item> items;

  [[nodiscard]] std::int64_t places(bool shared) const;
  bool operator==(const Kept&) const = default;
};

// How kept values reach memory, and come back.
struct Carrier {
  using Load = std::function<ir::Value(ir::Int place, ir::Machine type)>;
  using Save = std::function<void(ir::Int place, ir::Value value)>;

  // Emits `restore` with a way to read the columns, perhaps once for each of several ways.
  std::function<void(const std::function<void(const Load&)>& restore)> with_columns;
  Save save_column;
  Load load_shared;
  Save save_shared;
  // The values that these four use, which must last until the function is split.
  std::vector<ir::Value> needs;
};

class Coroutine {
 public:
  // The code emitted so far runs in every launch. The launch then goes on from the start if `point` is 0,
  // and from the k-th cut if it is k. With any other value it returns.
  Coroutine(ir::Builder& builder, ir::Int point);

  [[nodiscard]] int next_point() const { return static_cast<int>(cuts_.size()) + 1; }
  // The shared slots are saved if `saves_shared`, which all lanes share. No condition may be in force.
  void cut(ir::Bool saves_shared);
  // Counts as a use of the values, so that kernels which differ only in what they do with them keep the same things.
  void keep(const std::vector<ir::Value>& values);

  // Ends the function in place of Builder::finish.
  std::vector<Kept> finish(const Carrier& carrier);

 private:
  llvm::CallInst* mark(const std::vector<ir::Value>& values);

  ir::Builder& builder_;
  std::vector<llvm::CallInst*> marks_;
  llvm::CallInst* start_;
  std::vector<llvm::CallInst*> cuts_;
};

}  // namespace mote::kernels
