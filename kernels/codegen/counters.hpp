// The counters of loops with constant bounds.
#pragma once

#include <cstdint>
#include <optional>

namespace llvm {
class BasicBlock;
class Instruction;
class Loop;
}  // namespace llvm

namespace mote::kernels::codegen {

struct Counter {
  llvm::Instruction* value;
  std::int64_t first;
  std::int64_t count;
  // The blocks that this one dominates see the counter within its bounds.
  llvm::BasicBlock* body;
};

std::optional<Counter> counter_of(llvm::Loop& loop);

}  // namespace mote::kernels::codegen
