#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>

#include <stdexcept>

#include "ir/flatten.hpp"
#include "ir/region.hpp"

namespace mote::ir {
namespace {

void require(bool holds, const llvm::Value& value, std::string_view rule) {
  if (holds) return;
  std::string text;
  llvm::raw_string_ostream(text) << "malformed IR: " << rule << ": " << value;
  throw std::logic_error(text);
}

void verify(const llvm::Instruction& instruction) {
  require(!llvm::isa<llvm::AllocaInst, llvm::LoadInst, llvm::StoreInst>(instruction), instruction,
          "a variable is still in memory");
  require(!instruction.hasPoisonGeneratingFlags(), instruction, "a lane that is off could yield poison");
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const Operation operation = operation_of(call);
    require(operation != Operation::none || call->getIntrinsicID() != llvm::Intrinsic::not_intrinsic, instruction,
            "a call was not inlined");
    require(!is_site(operation) || call->getArgOperand(1)->getType()->isIntegerTy(1), instruction,
            "a site lacks its predicate");
  }
}

void verify(const Region& region);

void verify(const Loop& loop) {
  if (operation_of(loop.condition) == Operation::any) {
    for (const Loop::Carried& carried : loop.carried) {
      const auto* select = llvm::dyn_cast<llvm::SelectInst>(carried.next);
      const bool keeps = select != nullptr && select->getFalseValue() == carried.phi;
      require(carried.counter || keeps || carried.phi->getType()->isIntegerTy(1), *carried.phi,
              "a finished lane's value would change");
    }
  } else {
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(loop.condition);
    const auto tested = [&](const Loop::Carried& carried) {
      return carried.counter && carried.phi == compare->getOperand(0) && llvm::isa<llvm::Constant>(carried.initial);
    };
    require(llvm::isa<llvm::Constant>(loop.condition) ||
                (compare != nullptr && llvm::isa<llvm::Constant>(compare->getOperand(1)) &&
                 std::ranges::any_of(loop.carried, tested)),
            *loop.condition, "lanes could leave a loop apart");
  }
  verify(loop.test);
  verify(loop.body);
}

void verify(const Region& region) {
  for (const Node& node : region) {
    if (const auto* guard = std::get_if<Branch>(&node)) {
      require(operation_of(guard->condition) == Operation::any && guard->otherwise.empty(), *guard->condition,
              "lanes could branch apart");
      verify(guard->then);
    } else if (const auto* loop = std::get_if<Loop>(&node)) {
      verify(*loop);
    } else {
      verify(*std::get<llvm::Instruction*>(node));
    }
  }
}

}  // namespace

void verify_flattened(llvm::Function& function) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyFunction(function, &stream)) throw std::logic_error("malformed IR: " + faults);
  verify(region_of(function));
}

}  // namespace mote::ir
