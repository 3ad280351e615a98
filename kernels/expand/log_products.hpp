// A loop's sum of logarithms as one logarithm of a product, which is taken when the loop ends.
//
// A product's binary exponent moves to a separate total whenever some lane nears the end of the range. That is exact,
// so a particle's result does not depend on the lanes beside it.
#pragma once

#include <unordered_set>

#include "ir/builder.hpp"

namespace llvm {
class BasicBlock;
}

namespace mote::kernels {

class LogProducts {
 public:
  // Adds a term to the log weight in the given lanes.
  using Add = std::function<void(ir::Bool, ir::Real)>;

  // To be made just before the loop.
  LogProducts(ir::Builder& builder, Add add);

  // Tells of a loop's variable that all particles share. The log of a shared value is left for a table.
  void note_shared(ir::Value carried) { shared_.insert(carried.ir()); }
  // Takes the logarithms out of a sum, in the lanes that are `on`, and returns the rest of it. The sum is
  // reached at most `repeats` times.
  ir::Real take(ir::Real sum, ir::Bool on, double repeats);
  // Adds what has been taken to the log weight, and takes nothing afterwards.
  void settle();

 private:
  // Stands for coefficient log(product 2^exponent).
  struct Product {
    ir::Cell product;
    ir::Cell exponent;
    // 0 while it is unused.
    double coefficient = 0;
    // How often it may double without being looked at.
    double doublings = 0;
  };

  // What is left of `term`, which the sum multiplies by `coefficient`; nothing if no logarithm was taken from it.
  std::optional<ir::Real> reduce(llvm::Value* term, double coefficient, ir::Bool on, int depth);
  std::optional<ir::Real> reduce_call(llvm::Value* call, double coefficient, ir::Bool on);
  void multiply(Product& into, ir::Real factor, bool may_shrink, ir::Bool on);
  [[nodiscard]] bool varies_by_particle_and_iteration(const llvm::Value* value) const;

  ir::Builder* builder_;
  Add add_;
  const llvm::BasicBlock* before_loop_;
  std::vector<Product> products_;
  std::unordered_set<const llvm::Value*> shared_;
  double repeats_ = 0;
  bool settled_ = false;
};

}  // namespace mote::kernels
