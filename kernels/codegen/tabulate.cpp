// Work that is the same for every particle, such as log(sigma[j]), is done once for each launch.
//
// A value is shared if it follows from constants, arguments, views and the counters of loops with constant bounds.
// Where such a value is costly and meets other code, it is read from a table with a row for each value of its counters.
// An index into a short array also serves as a counter, so log(sd[z]) is looked up even if z is random.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>
#include <optional>

#include "kernels/codegen/counters.hpp"
#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using ir::Operation;

constexpr std::int64_t max_table_bytes = std::int64_t{32} << 20;

// Costs are in rough instructions. Index arithmetic is free, for it runs on units that vector code leaves idle.
constexpr int math_cost = 32;
constexpr int division_cost = 4;
// In a loop, a table pays once it saves more than its own load. Outside, only math is worth a second function,
// since the rest is hoisted out of the loop over particles.
constexpr int worth_in_loops = 3;
constexpr int worth_a_lookup = 5;

// Places in the list of counters, in rising order, but those of loops before indices.
using Counters = llvm::SmallVector<int, 2>;

struct Shared {
  Counters counters;
  int cost = 0;
  bool has_math = false;
  // Whether a counter is an index that may differ between lanes, which makes reading the table dearer.
  bool looked_up = false;
};

// What the instruction itself costs, or nothing if it may not be computed elsewhere.
std::optional<int> own_cost(const llvm::Instruction& instruction) {
  switch (ir::operation_of(&instruction)) {
    case Operation::math: return math_cost;
    case Operation::argument:
    case Operation::any: return 0;
    case Operation::load: return instruction.mayReadFromMemory() ? std::nullopt : std::optional(1);
    case Operation::none: break;
    default: return std::nullopt;
  }
  if (instruction.isIntDivRem() || instruction.getOpcode() == llvm::Instruction::FDiv) return division_cost;
  if (!llvm::isSafeToSpeculativelyExecute(&instruction) || instruction.mayReadFromMemory()) return std::nullopt;
  const auto is_real = [](const llvm::Value* value) { return value->getType()->isFloatingPointTy(); };
  return is_real(&instruction) || instruction.getType()->isIntegerTy(1) ||
         llvm::any_of(instruction.operands(), is_real);
}

class Tabulator {
 public:
  explicit Tabulator(llvm::Function& kernel) : kernel_(&kernel), dominators_(kernel), builder_(kernel.getContext()) {
    const llvm::LoopInfo loops(dominators_);
    for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
      if (const auto counter = counter_of(*loop)) {
        shared_[counter->value] = {.counters = {static_cast<int>(counters_.size())}};
        counters_.push_back(*counter);
      }
    }
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
      for (llvm::Instruction& instruction : *block) classify(instruction);
    }
  }

  void run(Needs& needs) {
    std::map<Counters, std::vector<Table>> groups;
    for (llvm::Instruction* value : order_) {
      const Counters& counters = shared_[value].counters;
      const std::int64_t bytes = static_cast<std::int64_t>(
          llvm::alignTo(rows_of(counters) * stored_type(value->getType())->getScalarSizeInBits() / 8, sizeof(double)));
      if (!is_worth_a_table(value) || bytes > max_table_bytes - needs.table_bytes) continue;
      groups[counters].push_back({value, needs.table_bytes});
      needs.table_bytes += bytes;
      needs.table_rows = std::max(needs.table_rows, rows_of(counters));
    }
    if (groups.empty()) return;

    auto* filler = llvm::Function::Create(kernel_->getFunctionType(), llvm::Function::ExternalLinkage, tabulate_name,
                                          kernel_->getParent());
    builder_.SetInsertPoint(llvm::BasicBlock::Create(builder_.getContext(), "start", filler));
    llvm::Value* row = emit_lanes_from(builder_, builder_.getInt64(0));
    for (const auto& [counters, tables] : groups) fill(*filler, row, counters, tables);
    builder_.CreateRetVoid();
    for (const auto& [counters, tables] : groups) {
      for (const Table& table : tables) read(counters, table);
    }
    remove_dead_code(*kernel_);
  }

 private:
  struct Table {
    llvm::Instruction* value;
    std::int64_t offset;
  };

  void classify(llvm::Instruction& instruction) {
    const std::optional<int> cost = own_cost(instruction);
    if (!cost) return;
    Shared result{.cost = *cost, .has_math = ir::operation_of(&instruction) == Operation::math};
    for (llvm::Value* operand : instruction.operands()) {
      if (llvm::isa<llvm::Constant>(operand)) continue;
      const auto found = shared_.find(operand);
      if (found == shared_.end()) return count_if_short(instruction);
      const Shared& part = found->second;
      result.counters.append(part.counters);
      result.has_math |= part.has_math;
      result.looked_up |= part.looked_up;
      if (!part.counters.empty()) result.cost = std::min(result.cost + part.cost, math_cost);
    }
    llvm::sort(result.counters, [&](int a, int b) { return std::pair(is_index(a), a) < std::pair(is_index(b), b); });
    result.counters.erase(llvm::unique(result.counters), result.counters.end());
    const auto in_bounds = [&](int i) { return dominators_.dominates(counters_[i].body, instruction.getParent()); };
    if (rows_of(result.counters) > max_table_bytes / 8 || !llvm::all_of(result.counters, in_bounds)) return;
    if (result.looked_up) {
      const bool loads = ir::operation_of(&instruction) == Operation::load;
      const bool walks = indices_among(result.counters) == 1 && !result.has_math;
      if (rows_of(result.counters) > (walks ? short_table * short_table : short_table)) return;
      if (instruction.getType()->isIntegerTy(1)) return;
      // A copy of a matrix's column saves a gather.
      if (loads && short_range(instruction.getOperand(1)) == 0) result.cost = std::max(result.cost, worth_a_lookup);
    }
    shared_[&instruction] = result;
    order_.push_back(&instruction);
  }

  void count_if_short(llvm::Instruction& index) {
    if (short_range(&index) == 0 || !index.getType()->isIntegerTy(64)) return;
    shared_[&index] = {.counters = {static_cast<int>(counters_.size())}, .looked_up = true};
    counters_.push_back({&index, 0, short_range(&index), index.getParent()});
  }

  [[nodiscard]] bool is_index(int counter) const { return short_range(counters_[counter].value) > 0; }
  [[nodiscard]] std::int64_t indices_among(const Counters& counters) const {
    return llvm::count_if(counters, [&](int i) { return is_index(i); });
  }

  [[nodiscard]] std::int64_t rows_of(const Counters& counters) const {
    std::int64_t rows = 1;
    for (const int i : counters) rows = std::min(rows * std::min(counters_[i].count, max_table_bytes), max_table_bytes);
    return rows;
  }

  bool is_worth_a_table(llvm::Instruction* value) {
    const Shared& shared = shared_[value];
    if (!value->getType()->isIntegerTy() && !value->getType()->isFloatingPointTy()) return false;
    const int worth = shared.looked_up ? worth_a_lookup : worth_in_loops;
    if (!shared.has_math && (shared.counters.empty() || shared.cost < worth)) return false;
    return llvm::any_of(value->users(), [&](const llvm::User* user) { return !shared_.contains(user); });
  }

  llvm::Value* start_of(const Table& table) {
    return builder_.CreatePtrAdd(emit_argument(builder_, tables_word, builder_.getPtrTy()),
                                 builder_.getInt64(table.offset));
  }

  void fill(llvm::Function& filler, llvm::Value* row, const Counters& counters, const std::vector<Table>& tables) {
    auto* inside = llvm::BasicBlock::Create(builder_.getContext(), "row", &filler);
    auto* after = llvm::BasicBlock::Create(builder_.getContext(), "filled", &filler);
    builder_.CreateCondBr(builder_.CreateICmpSLT(row, builder_.getInt64(rows_of(counters))), inside, after);
    builder_.SetInsertPoint(inside);

    llvm::DenseMap<llvm::Value*, llvm::Value*> copies;
    llvm::Value* rest = row;
    for (const int i : llvm::reverse(counters)) {
      const Counter& counter = counters_[i];
      llvm::Value* count = builder_.getInt64(counter.count);
      llvm::Value* step = i == counters.front() ? rest : builder_.CreateURem(rest, count);
      copies[counter.value] = builder_.CreateAdd(step, builder_.getInt64(counter.first));
      if (i != counters.front()) rest = builder_.CreateUDiv(rest, count);
    }
    for (const Table& table : tables) {
      llvm::Value* value = copy(table.value, copies);
      emit_store(builder_, start_of(table), row, value, builder_.getTrue());
    }
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  // A chain of shared values can be as long as the model, so this keeps its own stack.
  llvm::Value* copy(llvm::Instruction* root, llvm::DenseMap<llvm::Value*, llvm::Value*>& copies) {
    const auto missing = [&](llvm::Value* value) {
      return !llvm::isa<llvm::Constant>(value) && !copies.contains(value);
    };
    std::vector<llvm::Instruction*> pending;
    if (missing(root)) pending.push_back(root);
    while (!pending.empty()) {
      llvm::Instruction* value = pending.back();
      if (const auto* operand = llvm::find_if(value->operands(), missing); operand != value->op_end()) {
        pending.push_back(llvm::cast<llvm::Instruction>(operand->get()));
        continue;
      }
      llvm::Instruction* made = builder_.Insert(value->clone());
      for (llvm::Use& operand : made->operands()) {
        if (!llvm::isa<llvm::Constant>(operand)) operand.set(copies[operand]);
      }
      copies[value] = made;
      pending.pop_back();
    }
    return copies[root];
  }

  void read(const Counters& counters, const Table& table) {
    builder_.SetInsertPoint(table.value);
    llvm::Type* type = table.value->getType();
    llvm::Value* start = start_of(table);
    llvm::Value* row = builder_.getInt64(0);
    for (const int i : counters) {
      const Counter& counter = counters_[i];
      row = builder_.CreateMul(row, builder_.getInt64(counter.count));
      // What all lanes share goes into the address, so that the index stays a short one.
      if (is_index(i) && indices_among(counters) == 1) {
        start = builder_.CreateGEP(stored_type(type), start, row);
        row = counter.value;
      } else {
        row = builder_.CreateAdd(row, builder_.CreateSub(counter.value, builder_.getInt64(counter.first)));
      }
    }
    table.value->replaceAllUsesWith(emit_load(builder_, type, start, row, true));
  }

  llvm::Function* kernel_;
  llvm::DominatorTree dominators_;
  llvm::IRBuilder<> builder_;
  std::vector<Counter> counters_;
  llvm::DenseMap<const llvm::Value*, Shared> shared_;
  std::vector<llvm::Instruction*> order_;
};

}  // namespace

void tabulate_shared_work(llvm::Function& kernel, Needs& needs) { Tabulator(kernel).run(needs); }

}  // namespace mote::kernels::codegen
