#include "kernels/codegen/counters.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

class Ranges {
 public:
  explicit Ranges(llvm::Function& function) : dominators_(function) {
    const llvm::LoopInfo loops(dominators_);
    for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
      if (const auto counter = counter_of(*loop)) counters_[counter->value] = *counter;
    }
  }

  // The values that a 64-bit integer can have in `block`.
  [[nodiscard]] llvm::ConstantRange of(const llvm::Value* value, const llvm::BasicBlock* block, int depth = 0) const {
    constexpr int deepest = 6;
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) return {constant->getValue()};
    if (const auto found = counters_.find(value);
        found != counters_.end() && dominators_.dominates(found->second.body, block)) {
      const Counter& counter = found->second;
      return {llvm::APInt(64, counter.first, true), llvm::APInt(64, counter.first + counter.count, true)};
    }
    const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(value);
    if (binary == nullptr || depth == deepest) return llvm::ConstantRange::getFull(64);
    return of(binary->getOperand(0), block, depth + 1)
        .binaryOp(binary->getOpcode(), of(binary->getOperand(1), block, depth + 1));
  }

 private:
  llvm::DominatorTree dominators_;
  llvm::DenseMap<const llvm::Value*, Counter> counters_;
};

bool reads_constants(const llvm::User* user) {
  return ir::operation_of(user) == ir::Operation::load && !llvm::cast<llvm::Instruction>(user)->mayReadFromMemory();
}

// An index that is in range keeps its value, and no live particle uses another.
void clamp_row(llvm::CallInst& clamp, std::uint64_t size, const Ranges& ranges) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  llvm::IRBuilder<> builder(&clamp);
  llvm::Value* row = nullptr;
  llvm::Value* column = builder.getInt64(0);
  std::uint64_t length = 0;
  const auto start = m_c_Mul(m_Value(row), m_ConstantInt(length));
  llvm::Value* index = clamp.getArgOperand(0);
  if (!match(index, start) && !match(index, m_c_Add(start, m_Value(column)))) return;
  if (length == 0 || size % length != 0 || size / length > short_table ||
      ranges.of(column, clamp.getParent()).getUnsignedMax().uge(length))
    return;
  row = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, row, builder.getInt64(size / length - 1));
  replace(&clamp, builder.CreateAdd(builder.CreateMul(row, builder.getInt64(length)), column));
}

}  // namespace

std::optional<Counter> counter_of(llvm::Loop& loop) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  llvm::BasicBlock* exiting = loop.getExitingBlock();
  llvm::Value* tested = nullptr;
  llvm::ConstantInt* end = nullptr;
  llvm::BasicBlock* body = nullptr;
  llvm::BasicBlock* exit = nullptr;
  llvm::ICmpInst::Predicate relation{};
  if (exiting == nullptr || loop.getLoopPredecessor() == nullptr || loop.getLoopLatch() == nullptr ||
      !match(exiting->getTerminator(), m_Br(m_ICmp(relation, m_Value(tested), m_ConstantInt(end)), body, exit)) ||
      relation != llvm::ICmpInst::ICMP_SLT || !loop.contains(body) || body->getSinglePredecessor() == nullptr) {
    return std::nullopt;
  }
  auto* phi = llvm::dyn_cast<llvm::PHINode>(tested);
  llvm::ConstantInt* first = nullptr;
  std::int64_t count = 0;
  if (phi == nullptr || phi->getParent() != loop.getHeader() || !phi->getType()->isIntegerTy(64) ||
      !match(phi->getIncomingValueForBlock(loop.getLoopPredecessor()), m_ConstantInt(first)) ||
      !match(phi->getIncomingValueForBlock(loop.getLoopLatch()), m_Add(m_Specific(phi), m_One())) ||
      llvm::SubOverflow(end->getSExtValue(), first->getSExtValue(), count) != 0 || count <= 0) {
    return std::nullopt;
  }
  return Counter{phi, first->getSExtValue(), count, body};
}

void drop_idle_clamps(llvm::Function& function) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const Ranges ranges(function);
  for (llvm::Instruction& clamp : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Value* index = nullptr;
    const llvm::APInt* last = nullptr;
    if (!clamp.getType()->isIntegerTy(64) ||
        !match(&clamp, m_Intrinsic<llvm::Intrinsic::umin>(m_Value(index), m_APInt(last))))
      continue;
    if (ranges.of(index, clamp.getParent()).getUnsignedMax().ule(*last)) {
      replace(llvm::cast<llvm::CallInst>(&clamp), index);
    } else if (llvm::all_of(clamp.users(), reads_constants)) {
      clamp_row(llvm::cast<llvm::CallInst>(clamp), last->getZExtValue() + 1, ranges);
    }
  }
}

}  // namespace mote::kernels::codegen
