#include "ir/lowering/constants.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

#include "ir/math.hpp"

namespace mote::ir {
namespace {

Value operand(Value value, unsigned index) {
  return {value.builder(), llvm::cast<llvm::User>(value.ir())->getOperand(index)};
}

}  // namespace

Value Constants::source_of(Value value) {
  while (operation_of(value.ir()) == Operation::def) value = operand(value, 2);
  return value;
}

Value Constants::fold_value(Value value) {
  if (llvm::isa<llvm::Constant>(value.ir())) return value;
  auto found = known_.find(value.ir());
  if (found == known_.end()) found = known_.emplace(value.ir(), evaluate(value)).first;
  return found->second != nullptr ? Value(value.builder(), found->second) : value;
}

llvm::Value* Constants::read(Value handle, Int index, Machine element) {
  const auto at = fold(index).constant();
  if (!at) return nullptr;
  // The walk back through writes is short, so that a long list of them stays linear.
  for (int step = 0; step < 64; ++step) {
    handle = source_of(handle);
    if (operation_of(handle.ir()) == Operation::table) {
      const Table& table = program_.tables[id_of(handle.ir())];
      if (*at < 0 || static_cast<std::size_t>(*at) >= table.size()) return nullptr;
      return table_element(handle.builder(), table, *at, element).ir();
    }
    if (operation_of(handle.ir()) != Operation::set) return nullptr;
    const auto written = fold(Int(operand(handle, 1))).constant();
    if (!written) return nullptr;
    if (written == at) return llvm::dyn_cast<llvm::Constant>(fold(operand(handle, 2)).ir());
    handle = operand(handle, 0);
  }
  return nullptr;
}

llvm::Value* Constants::evaluate(Value value) {
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(value.ir());
  if (instruction == nullptr || llvm::isa<llvm::LoadInst>(instruction)) return nullptr;
  const Operation operation = operation_of(instruction);
  if (operation == Operation::def) return llvm::dyn_cast<llvm::Constant>(fold(operand(value, 2)).ir());
  if (operation == Operation::get) return read(operand(value, 0), Int(operand(value, 1)), value.type());
  if (operation != Operation::none && operation != Operation::math) return nullptr;

  llvm::SmallVector<llvm::Constant*> constants;
  std::vector<Value> arguments;
  for (unsigned i = 0; i < instruction->getNumOperands(); ++i) {
    arguments.push_back(fold(operand(value, i)));
    constants.push_back(llvm::dyn_cast<llvm::Constant>(arguments.back().ir()));
    if (constants.back() == nullptr) return nullptr;
  }
  if (operation == Operation::none) {
    return llvm::ConstantFoldInstOperands(instruction, constants, instruction->getDataLayout());
  }
  arguments.pop_back();
  return llvm::dyn_cast<llvm::Constant>(apply_math(math_name(instruction), arguments).ir());
}

std::pair<llvm::Value*, std::int64_t> Constants::split(Int value) {
  constexpr std::int64_t small = std::int64_t{1} << 40;
  std::int64_t offset = 0;
  for (int step = 0; step < 16; ++step) {
    value = Int(source_of(value));
    const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(value.ir());
    const bool adds = binary != nullptr && binary->getOpcode() == llvm::Instruction::Add;
    if (!adds && (binary == nullptr || binary->getOpcode() != llvm::Instruction::Sub)) break;
    Int base(operand(value, 0));
    Int shift = fold(Int(operand(value, 1)));
    if (adds && !shift.constant()) std::tie(base, shift) = std::pair(shift, fold(base));
    const std::int64_t amount = shift.constant().value_or(small);
    if (amount <= -small || amount >= small) break;
    offset += adds ? amount : -amount;
    value = base;
  }
  return {value.ir(), offset};
}

Int Constants::difference(Int a, Int b) {
  a = fold(a);
  b = fold(b);
  if (a.constant() || b.constant()) return a - b;
  const auto [first, ahead] = split(a);
  const auto [second, behind] = split(b);
  return first == second ? a.builder().integer(ahead - behind) : a - b;
}

bool Constants::equal(Int a, Int b) {
  a = fold(a);
  b = fold(b);
  return a.constant() || b.constant() ? a.constant() == b.constant() : split(a) == split(b);
}

std::optional<IndexRange> Constants::range_of(Int value) {
  if (const auto known = fold(value).constant()) {
    return *known < std::numeric_limits<std::int64_t>::max() ? std::optional(IndexRange{*known, *known + 1})
                                                             : std::nullopt;
  }
  if (const auto found = counters_.find(source_of(value).ir()); found != counters_.end()) return found->second;
  const auto [base, offset] = split(value);
  const auto found = counters_.find(base);
  const auto range = found != counters_.end() ? found->second : range_of_sum(Int(Value(value.builder(), base)));
  if (!range) return std::nullopt;
  return IndexRange{range->first + offset, range->second + offset};
}

std::optional<IndexRange> Constants::range_of_sum(Int value) {
  constexpr int most_terms = 4;
  constexpr std::int64_t far = std::int64_t{1} << 40;
  const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(source_of(value).ir());
  const bool adds = binary != nullptr && binary->getOpcode() == llvm::Instruction::Add;
  if (open_sums_ == most_terms || (!adds && (binary == nullptr || binary->getOpcode() != llvm::Instruction::Sub))) {
    return std::nullopt;
  }
  ++open_sums_;
  const auto a = range_of(Int(operand(source_of(value), 0)));
  const auto b = range_of(Int(operand(source_of(value), 1)));
  --open_sums_;
  if (!a || !b || std::min(a->first, b->first) < -far || std::max(a->second, b->second) > far) return std::nullopt;
  return adds ? IndexRange{a->first + b->first, a->second + b->second - 1}
              : IndexRange{a->first - b->second + 1, a->second - b->first};
}

void Constants::bound(Int counter, Int low, Int high) {
  constexpr std::int64_t far = std::int64_t{1} << 62;
  const auto first = range_of(low);
  const auto last = range_of(high);
  if (first && last && first->first > -far && last->second < far) {
    counters_[counter.ir()] = {first->first, std::max(first->first, last->second - 1)};
  }
}

void Constants::bound_element(Int value) {
  const Value element(value.builder(), split(value).first);
  if (operation_of(source_of(element).ir()) != Operation::get) return;
  const Value handle = source_of(operand(source_of(element), 0));
  if (operation_of(handle.ir()) != Operation::table) return;
  const Table& table = program_.tables[id_of(handle.ir())];
  if (table.size() == 0) return;
  const auto [least, greatest] = std::ranges::minmax(*table.integers);
  bound(Int(element), value.builder().integer(least), value.builder().integer(greatest) + 1);
}

Value table_element(Builder& builder, const Table& table, std::size_t index, Machine element) {
  if (table.reals) return builder.real((*table.reals)[index], element);
  return builder.integer((*table.integers)[index]);
}

}  // namespace mote::ir
