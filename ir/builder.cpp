#include "ir/builder.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "ir/diamonds.hpp"
#include "ir/region.hpp"

namespace mote::ir {
namespace {

// The most copies of a body that nested `for_elements` make.
constexpr std::int64_t unroll_limit = 16;

std::string_view suffix_of(Machine type) {
  constexpr auto suffixes = std::to_array<std::string_view>({"", ".i1", ".i32", ".i64", ".f32", ".f64", ".ptr"});
  return suffixes[static_cast<std::size_t>(type)];
}

Value emit_call(Builder& builder, Operation operation, const std::string& name, Machine result,
                const std::vector<Value>& operands) {
  llvm::SmallVector<llvm::Value*> arguments;
  llvm::SmallVector<llvm::Type*> types;
  for (const Value& operand : operands) {
    arguments.push_back(operand.ir());
    types.push_back(operand.ir()->getType());
  }
  llvm::Module& module = *builder.function().getParent();
  llvm::Function* callee = module.getFunction(name);
  if (callee == nullptr) {
    const bool variadic = is_site(operation) || operation == Operation::callback;
    if (variadic) types.truncate(2);
    callee = llvm::Function::Create(llvm::FunctionType::get(builder.llvm_type(result), types, variadic),
                                    llvm::Function::ExternalLinkage, name, module);
    describe_effects(*callee, operation);
  }
  return {builder, builder.llvm().CreateCall(callee, arguments)};
}

void mark(llvm::Instruction* instruction, std::string_view kind) {
  instruction->setMetadata(kind, llvm::MDNode::get(instruction->getContext(), {}));
}

}  // namespace

void describe_effects(llvm::Function& callee, Operation operation) {
  callee.setDoesNotThrow();
  callee.setWillReturn();
  if (operation == Operation::load) {
    callee.setOnlyReadsMemory();
  } else if (is_site(operation)) {
    callee.setOnlyAccessesInaccessibleMemory();
  } else if (operation != Operation::store && operation != Operation::callback) {
    callee.setDoesNotAccessMemory();
    callee.setSpeculatable();
  }
}

Module::Module(const std::string& name)
    : context(std::make_unique<llvm::LLVMContext>()), module(std::make_unique<llvm::Module>(name, *context)) {}
Module::Module(Module&&) noexcept = default;
Module::~Module() = default;

std::string Module::text() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

Machine machine_of(const llvm::Type* type) {
  if (type->isDoubleTy()) return Machine::f64;
  if (type->isFloatTy()) return Machine::f32;
  if (type->isPointerTy()) return Machine::pointer;
  if (type->isIntegerTy(1)) return Machine::i1;
  if (type->isIntegerTy(32)) return Machine::i32;
  return type->isIntegerTy(64) ? Machine::i64 : Machine::none;
}

Cell::Cell(Builder& builder, Machine type) : builder_(&builder), type_(type) {
  llvm::BasicBlock& entry = builder.function().getEntryBlock();
  llvm::IRBuilder<> start(&entry, entry.begin());
  slot_ = start.CreateAlloca(builder.llvm_type(type));
  start.CreateStore(builder.zero(type).ir(), slot_);
}

Value Cell::load() const { return {*builder_, builder_->llvm().CreateLoad(slot_->getAllocatedType(), slot_)}; }

void Cell::store(Value value) const { builder_->llvm().CreateStore(value.ir(), slot_); }

struct Builder::Emitter : llvm::IRBuilder<> {
  using IRBuilder::IRBuilder;

  // Keeps the blocks in the order of the source.
  void enter(llvm::BasicBlock* block) {
    block->moveAfter(GetInsertBlock());
    SetInsertPoint(block);
  }
};

Builder::Builder(llvm::Module& module, const std::string& name, Control control, Precision precision, Machine result,
                 const std::vector<Machine>& parameters)
    : function_(module.getFunction(name)),
      emitter_(std::make_unique<Emitter>(module.getContext())),
      control_(control),
      real_type_(precision == Precision::f32 ? Machine::f32 : Machine::f64) {
  if (function_ == nullptr) {
    llvm::SmallVector<llvm::Type*> types;
    for (const Machine type : parameters) types.push_back(llvm_type(type));
    function_ = llvm::Function::Create(llvm::FunctionType::get(llvm_type(result), types, false),
                                       llvm::Function::ExternalLinkage, name, module);
  }
  emitter_->SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "start", function_));
}

Builder::~Builder() = default;

llvm::Function& Builder::close(Value result) {
  if (result.emitted()) {
    emitter_->CreateRet(result.ir());
  } else {
    emitter_->CreateRetVoid();
  }
  return *function_;
}

llvm::Function& Builder::finish(Value result) {
  promote_cells(close(result));
  return *function_;
}

void promote_cells(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> cells;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* cell = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (cell != nullptr && llvm::isAllocaPromotable(cell)) cells.push_back(cell);
  }
  std::erase_if(cells, promote_diamond);
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(cells, dominators);
}

Value Builder::parameter(int index) { return {*this, function_->getArg(index)}; }

llvm::IRBuilderBase& Builder::llvm() const { return *emitter_; }

llvm::Type* Builder::llvm_type(Machine type) const {
  switch (type) {
    case Machine::i1: return emitter_->getInt1Ty();
    case Machine::i32: return emitter_->getInt32Ty();
    case Machine::i64: return emitter_->getInt64Ty();
    case Machine::f32: return emitter_->getFloatTy();
    case Machine::f64: return emitter_->getDoubleTy();
    case Machine::pointer: return emitter_->getPtrTy();
    case Machine::none: break;
  }
  return emitter_->getVoidTy();
}

Bool Builder::boolean(Bool value) {
  return value.emitted() ? value : Bool({*this, emitter_->getInt1(value.constant() == true)});
}

Int Builder::integer(Int value, Machine type) {
  llvm::Value* ir = value.emitted() ? value.ir() : emitter_->getInt64(value.constant().value_or(0));
  return Int({*this, emitter_->CreateSExtOrTrunc(ir, llvm_type(type))});
}

Real Builder::real(Real value, Machine type) {
  llvm::Type* wanted = llvm_type(type == Machine::none ? real_type_ : type);
  if (!value.emitted()) return Real({*this, llvm::ConstantFP::get(wanted, value.constant().value_or(0))});
  return Real({*this, emitter_->CreateFPCast(value.ir(), wanted)});
}

Value Builder::zero(Machine type) { return {*this, llvm::Constant::getNullValue(llvm_type(type))}; }

Bool Builder::predicate(std::size_t since) {
  if (since == 0 && !conditions_.empty()) return conditions_.back().all;
  Bool on = boolean(true);
  for (std::size_t i = since; i < conditions_.size(); ++i) on = on && conditions_[i].own;
  return on;
}

Bool Builder::any(Bool lanes) {
  if (lanes.constant() || control_ == Control::branching) return boolean(lanes);
  return Bool(call(Operation::any, Machine::i1, {lanes}));
}

Bool Builder::live() { return live_ ? Bool(live_->load()) : boolean(true); }

Bool Builder::wanted(Bool condition) { return any(predicate() && condition && live()); }

void Builder::branch(Bool condition, const Body& then, const Body& otherwise) {
  if (const auto known = condition.constant()) {
    if (const Body& taken = *known ? then : otherwise) taken();
    return;
  }
  llvm::LLVMContext& context = emitter_->getContext();
  auto* first = llvm::BasicBlock::Create(context, "then", function_);
  auto* second = llvm::BasicBlock::Create(context, "else", function_);
  auto* join = llvm::BasicBlock::Create(context, "join", function_);
  emitter_->CreateCondBr(condition.ir(), first, second);
  for (const auto& [block, body] : {std::pair{first, &then}, std::pair{second, &otherwise}}) {
    emitter_->enter(block);
    if (*body) (*body)();
    emitter_->CreateBr(join);
  }
  emitter_->enter(join);
}

void Builder::loop(const Test& test, const Body& body) {
  llvm::LLVMContext& context = emitter_->getContext();
  auto* header = llvm::BasicBlock::Create(context, "loop", function_);
  auto* inside = llvm::BasicBlock::Create(context, "body", function_);
  auto* exit = llvm::BasicBlock::Create(context, "done", function_);
  mark(emitter_->CreateBr(header), marks::enters_loop);
  emitter_->enter(header);
  const Bool again = boolean(test());
  mark(emitter_->CreateCondBr(again.ir(), inside, exit), marks::tests_loop);
  emitter_->enter(inside);
  if (body) body();
  emitter_->CreateBr(header);
  emitter_->enter(exit);
}

Int Builder::advance(Int counter) {
  auto* next = emitter_->Insert(llvm::BinaryOperator::CreateAdd(counter.ir(), emitter_->getInt64(1)));
  mark(next, marks::counts);
  return Int({*this, next});
}

void Builder::masked(Bool condition, const Body& body) {
  if (control_ == Control::branching || condition.constant()) {
    branch(condition, body);
    return;
  }
  conditions_.push_back({condition, predicate() && condition});
  body();
  conditions_.pop_back();
}

void Builder::when(Bool condition, const Body& body) {
  if (control_ == Control::branching || condition.constant()) {
    branch(condition, body);
  } else {
    branch(any(predicate() && condition), [&] { masked(condition, body); });
  }
}

void Builder::when(Bool condition, const Body& then, const Body& otherwise) {
  if (control_ == Control::branching) {
    branch(condition, then, otherwise);
  } else {
    when(condition, then);
    when(!condition, otherwise);
  }
}

void Builder::repeat_while(const Test& test, const Body& body) {
  if (control_ == Control::branching) {
    loop(test, body);
    return;
  }
  const Var<Bool> active(*this, true);
  loop(
      [&] {
        masked(*active, [&] { active.set(test()); });
        return wanted(*active);
      },
      [&] {
        if (body) masked(*active, body);
      });
}

void Builder::repeat_until(const Test& attempt) {
  repeat_while([&] { return !attempt(); }, {});
}

void Builder::for_range(Int low, Int high, const std::function<void(Int)>& body) {
  const auto first = low.constant();
  const auto last = high.constant();
  if (first && last && *first >= *last) return;
  const bool shared = (first && last) || control_ == Control::branching;
  const Cell counter(*this, Machine::i64);
  counter.store(integer(low));
  Int i;
  Bool inside;
  loop(
      [&] {
        i = Int(counter.load());
        inside = i < high;
        return shared ? inside : wanted(inside);
      },
      [&] {
        masked(shared ? Bool(true) : inside, [&] { body(i); });
        counter.store(advance(i));
      });
}

void Builder::for_elements(Int count, const std::function<void(Int)>& body) {
  const std::int64_t known = count.constant().value_or(unroll_limit + 1);
  if (known > unroll_limit / unrolled_) {
    for_range(0, count, body);
    return;
  }
  const std::int64_t outer = std::exchange(unrolled_, unrolled_ * std::max<std::int64_t>(known, 1));
  for (std::int64_t i = 0; i < known; ++i) body(integer(i));
  unrolled_ = outer;
}

Value Builder::call(Operation operation, Machine result, const std::vector<Value>& operands, Machine element) {
  std::string name = "mote.";
  name += name_of(operation);
  if (operation != Operation::any) name += suffix_of(element == Machine::none ? result : element);
  return emit_call(*this, operation, name, result, operands);
}

Value Builder::call_math(std::string_view name, Machine result, const std::vector<Value>& operands) {
  return emit_call(*this, Operation::math,
                   "mote.math." + std::string(name) + std::string(suffix_of(operands[0].type())), result, operands);
}

}  // namespace mote::ir
