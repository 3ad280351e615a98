// Maps each value that varies to one or more vectors. Control flow stays as it is, because all lanes share it.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <stdexcept>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using ir::Operation;
using Vectors = llvm::SmallVector<llvm::Value*, 4>;

llvm::Type* wide_type(llvm::Type* type, int lanes) {
  if (type->isVoidTy()) return type;
  if (!type->isStructTy()) return llvm::FixedVectorType::get(type, lanes);
  llvm::SmallVector<llvm::Type*> fields;
  for (llvm::Type* field : type->subtypes()) fields.push_back(wide_type(field, lanes));
  return llvm::StructType::get(type->getContext(), fields);
}

llvm::Function* wide_copy(llvm::Function& scalar, const Shape& shape);

class Widener {
 public:
  Widener(llvm::Function& function, const Shape& shape)
      : function_(&function),
        shape_(shape),
        varying_(varying_values(function, Arrays::placed)),
        builder_(function.getContext()) {}

  void bind(llvm::Value* scalar, llvm::Value* vector) { wide_[scalar] = {vector}; }

  void run() {
    std::vector<llvm::Instruction*> scalars;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(function_)) {
      for (llvm::Instruction& instruction : *block) {
        if (varying_.contains(&instruction) || llvm::isa<llvm::ReturnInst>(instruction) ||
            ir::operation_of(&instruction) == Operation::any) {
          scalars.push_back(&instruction);
        }
      }
    }
    for (llvm::Instruction* scalar : scalars) visit(*scalar);
    for (llvm::Instruction* scalar : scalars) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(scalar)) connect(*phi);
    }
    llvm::erase_if(scalars, [](const llvm::Instruction* scalar) { return llvm::isa<llvm::ReturnInst>(scalar); });
    for (llvm::Instruction* scalar : scalars) scalar->dropAllReferences();
    for (llvm::Instruction* scalar : scalars) scalar->eraseFromParent();
  }

 private:
  // A shared value is spread where it is made, so the spreading leaves every loop that the value left.
  llvm::Value* vector(llvm::Value* value, int part) {
    if (varying_.contains(value)) return wide_[value][part];
    llvm::Value*& splat = splats_[value];
    if (splat == nullptr) {
      const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
      if (auto* made = llvm::dyn_cast<llvm::Instruction>(value)) {
        builder_.SetInsertPoint(llvm::isa<llvm::PHINode>(made) ? made->getParent()->getFirstInsertionPt()
                                                               : std::next(made->getIterator()));
      } else {
        builder_.SetInsertPointPastAllocas(function_);
      }
      splat = builder_.CreateVectorSplat(shape_.lanes, value);
    }
    return splat;
  }

  void visit(llvm::Instruction& scalar) {
    builder_.SetInsertPoint(&scalar);
    if (auto* done = llvm::dyn_cast<llvm::ReturnInst>(&scalar)) {
      if (done->getReturnValue() != nullptr) done->setOperand(0, vector(done->getReturnValue(), 0));
    } else if (scalar.isTerminator()) {
      throw std::logic_error("a kernel branches on a value that differs between lanes");
    } else if (ir::operation_of(&scalar) == Operation::any) {
      scalar.replaceAllUsesWith(any(scalar.getOperand(0)));
    } else {
      note_lowest_lane(scalar);
      Vectors vectors;
      for (int part = 0; part < shape_.vectors; ++part) vectors.push_back(widened(scalar, part));
      wide_[&scalar] = vectors;
    }
  }

  llvm::Value* any(llvm::Value* lanes) {
    llvm::Value* joined = vector(lanes, 0);
    for (int part = 1; part < shape_.vectors; ++part) joined = builder_.CreateOr(joined, vector(lanes, part));
    return builder_.CreateIsNotNull(builder_.CreateBitCast(joined, builder_.getIntNTy(shape_.lanes)));
  }

  // Finds the integers that rise by one from each lane to the next.
  void note_lowest_lane(llvm::Instruction& scalar) {
    if (ir::operation_of(&scalar) == Operation::particle) {
      lowest_[&scalar] = scalar.getOperand(0);
      return;
    }
    const auto* disjoint = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&scalar);
    const bool adds = scalar.getOpcode() == llvm::Instruction::Add || (disjoint != nullptr && disjoint->isDisjoint());
    if (!adds && scalar.getOpcode() != llvm::Instruction::Sub) return;
    llvm::Value* rising = scalar.getOperand(0);
    llvm::Value* shared = scalar.getOperand(1);
    if (adds && varying_.contains(shared)) std::swap(rising, shared);
    llvm::Value* lowest = lowest_.lookup(rising);
    if (lowest == nullptr || varying_.contains(shared)) return;
    lowest_[&scalar] = adds ? builder_.CreateAdd(lowest, shared) : builder_.CreateSub(lowest, shared);
  }

  llvm::Value* widened(llvm::Instruction& scalar, int part) {
    llvm::Type* type = wide_type(scalar.getType(), shape_.lanes);
    if (llvm::isa<llvm::PHINode>(scalar)) return builder_.CreatePHI(type, scalar.getNumOperands());
    auto* call = llvm::dyn_cast<llvm::CallInst>(&scalar);
    if (call == nullptr) {
      llvm::Instruction* copy = scalar.clone();
      copy->mutateType(type);
      for (llvm::Use& operand : copy->operands()) operand.set(vector(operand, part));
      return builder_.Insert(copy);
    }
    switch (ir::operation_of(call)) {
      case Operation::particle: return lane_numbers(call->getArgOperand(0), part);
      case Operation::load: return load(*call, part);
      case Operation::store: return store(*call, part);
      default: return called(*call, part);
    }
  }

  llvm::Value* lane_numbers(llvm::Value* first, int part) {
    llvm::SmallVector<llvm::Constant*> steps;
    for (int lane = 0; lane < shape_.lanes; ++lane) steps.push_back(builder_.getInt64(part * shape_.lanes + lane));
    return builder_.CreateAdd(vector(first, part), llvm::ConstantVector::get(steps));
  }

  // One pointer if the lanes' elements are contiguous, and else a vector of them.
  llvm::Value* address(llvm::CallInst& access, llvm::Type* element, int part) {
    llvm::Value* pointer = access.getArgOperand(0);
    llvm::Value* index = access.getArgOperand(1);
    if (varying_.contains(pointer)) return builder_.CreateGEP(element, vector(pointer, part), vector(index, part));
    llvm::Value* lowest = lowest_.lookup(index);
    if (lowest == nullptr) return builder_.CreateGEP(element, pointer, vector(index, part));
    return builder_.CreateConstGEP1_32(element, builder_.CreateGEP(element, pointer, lowest), part * shape_.lanes);
  }

  // Later particles use what follows in a column, but processors track few columns, and stop at masked loads.
  void fetch_ahead(llvm::CallInst& access, llvm::Value* place, llvm::Type* element) {
    constexpr int particles_ahead = 96;
    constexpr unsigned cache_line_bits = 512;
    const llvm::Value* array = llvm::getUnderlyingObject(access.getArgOperand(0));
    if (element->isPointerTy() || !is_entry(*function_) || llvm::isa<llvm::AllocaInst>(array) ||
        array == function_->getArg(workspace_parameter))
      return;
    if (place->getType()->isVectorTy()) place = builder_.CreateExtractElement(place, std::uint64_t{0});
    const auto per_line = static_cast<int>(cache_line_bits / element->getScalarSizeInBits());
    for (int lane = 0; lane < shape_.lanes; lane += per_line) {
      builder_.CreateIntrinsic(llvm::Intrinsic::prefetch, {place->getType()},
                               {builder_.CreateConstGEP1_32(element, place, particles_ahead + lane),
                                builder_.getInt32(0), builder_.getInt32(3), builder_.getInt32(1)});
    }
  }

  // AVX-512 picks from two registers in one instruction, and AVX2 the halves of words from one.
  llvm::Value* permuted(llvm::ArrayRef<llvm::Value*> registers, llvm::Value* index) {
    const bool wide = index->getType()->isIntOrIntVectorTy(64);
    if (!shape_.before_avx512) {
      return builder_.CreateIntrinsic(
          wide ? llvm::Intrinsic::x86_avx512_vpermi2var_q_512 : llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {},
          {registers[0], index, registers[1]});
    }
    llvm::Value* places = index;
    if (wide) {
      places = builder_.CreateOr(builder_.CreateOr(builder_.CreateShl(index, 1), builder_.CreateShl(index, 33)),
                                 std::uint64_t{1} << 32);
    }
    llvm::Type* halves = wide_type(builder_.getInt32Ty(), 8);
    return builder_.CreateBitCast(builder_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {},
                                                           {builder_.CreateBitCast(registers[0], halves),
                                                            builder_.CreateBitCast(places, halves)}),
                                  index->getType());
  }

  // A table that fits in a few registers is permuted, where a gather takes a cycle or more for each lane.
  llvm::Value* look_up(llvm::CallInst& call, int part) {
    constexpr std::int64_t most_registers = 4;
    const std::int64_t size = short_range(call.getArgOperand(1));
    const int bits = static_cast<int>(call.getType()->getScalarSizeInBits());
    const int lanes = shape_.lanes;
    if (size == 0 || size > most_registers * lanes || bits < 32 || bits * lanes != shape_.register_bits ||
        shape_.register_bits < 256 || !call.doesNotAccessMemory() || varying_.contains(call.getArgOperand(0))) {
      return nullptr;
    }
    llvm::Type* words = wide_type(builder_.getIntNTy(bits), lanes);
    const int at_once = shape_.before_avx512 ? 1 : 2;
    Vectors& registers = tables_[&call];
    for (int first = 0; part == 0 && (first < size || std::ssize(registers) % at_once != 0); first += lanes) {
      llvm::SmallVector<llvm::Constant*> present;
      for (int lane = 0; lane < lanes; ++lane) present.push_back(builder_.getInt1(first + lane < size));
      llvm::Value* zeros = llvm::Constant::getNullValue(words);
      llvm::Value* start = builder_.CreateConstGEP1_32(call.getType(), call.getArgOperand(0), first);
      registers.push_back(first >= size ? zeros
                                        : builder_.CreateMaskedLoad(words, start, llvm::Align(bits / 8),
                                                                    llvm::ConstantVector::get(present), zeros));
    }
    llvm::Value* index = builder_.CreateTrunc(vector(call.getArgOperand(1), part), words);
    llvm::Value* found = permuted(registers, index);
    for (int next = at_once; next < std::ssize(registers); next += at_once) {
      llvm::Value* reaches = builder_.CreateICmpSGT(index, llvm::ConstantInt::get(words, next * lanes - 1));
      found = builder_.CreateSelect(reaches, permuted(llvm::ArrayRef(registers).drop_front(next), index), found);
    }
    return builder_.CreateBitCast(found, wide_type(call.getType(), lanes));
  }

  llvm::Value* load(llvm::CallInst& call, int part) {
    llvm::Type* type = wide_type(call.getType(), shape_.lanes);
    const llvm::Align alignment = call.getDataLayout().getABITypeAlign(call.getType());
    if (llvm::Value* found = look_up(call, part)) return found;
    llvm::Value* from = address(call, call.getType(), part);
    if (!call.doesNotAccessMemory()) fetch_ahead(call, from, call.getType());
    if (from->getType()->isVectorTy()) return builder_.CreateMaskedGather(type, from, alignment);
    return builder_.CreateAlignedLoad(type, from, alignment);
  }

  llvm::Value* store(llvm::CallInst& call, int part) {
    llvm::Type* element = call.getArgOperand(2)->getType();
    const llvm::Align alignment = call.getDataLayout().getABITypeAlign(element);
    llvm::Value* into = address(call, element, part);
    if (call.getArgOperand(3) == builder_.getTrue()) fetch_ahead(call, into, element);
    llvm::Value* value = vector(call.getArgOperand(2), part);
    llvm::Value* mask = vector(call.getArgOperand(3), part);
    if (into->getType()->isVectorTy()) return builder_.CreateMaskedScatter(value, into, alignment, mask);
    if (call.getArgOperand(3) == builder_.getTrue()) return builder_.CreateAlignedStore(value, into, alignment);
    return builder_.CreateMaskedStore(value, into, alignment, mask);
  }

  llvm::Value* called(llvm::CallInst& call, int part) {
    const llvm::Intrinsic::ID id = call.getIntrinsicID();
    llvm::SmallVector<llvm::Value*> operands;
    for (const llvm::Use& operand : call.args()) {
      const bool stays = llvm::isVectorIntrinsicWithScalarOpAtArg(id, operand.getOperandNo());
      operands.push_back(stays ? operand.get() : vector(operand, part));
    }
    if (id != llvm::Intrinsic::not_intrinsic) {
      return builder_.CreateIntrinsic(wide_type(call.getType(), shape_.lanes), id, operands);
    }
    llvm::Function& callee = *call.getCalledFunction();
    if (callee.isDeclaration()) throw std::logic_error("a kernel calls " + callee.getName().str());
    return builder_.CreateCall(wide_copy(callee, shape_), operands);
  }

  void connect(llvm::PHINode& phi) {
    for (int part = 0; part < shape_.vectors; ++part) {
      auto* wide = llvm::cast<llvm::PHINode>(vector(&phi, part));
      for (const llvm::Use& incoming : phi.incoming_values()) {
        wide->addIncoming(vector(incoming, part), phi.getIncomingBlock(incoming));
      }
    }
  }

  llvm::Function* function_;
  Shape shape_;
  Varying varying_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Value*, Vectors> wide_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> splats_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> lowest_;
  llvm::DenseMap<llvm::Value*, Vectors> tables_;
};

// The function on one vector of each parameter.
llvm::Function* wide_copy(llvm::Function& scalar, const Shape& shape) {
  const std::string name = "wide." + scalar.getName().str();
  if (llvm::Function* known = scalar.getParent()->getFunction(name)) return known;
  Shape single = shape;
  single.vectors = 1;

  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Argument& parameter : scalar.args()) types.push_back(wide_type(parameter.getType(), shape.lanes));
  auto* wide =
      llvm::Function::Create(llvm::FunctionType::get(wide_type(scalar.getReturnType(), shape.lanes), types, false),
                             llvm::Function::InternalLinkage, name, scalar.getParent());
  wide->addFnAttrs(llvm::AttrBuilder(scalar.getContext(), scalar.getAttributes().getFnAttrs()));

  llvm::ValueToValueMapTy copied;
  llvm::Function* body = llvm::CloneFunction(&scalar, copied);
  place_arrays(*body, single);
  Widener widener(*body, single);
  for (llvm::Argument& parameter : body->args()) widener.bind(&parameter, wide->getArg(parameter.getArgNo()));
  widener.run();
  wide->splice(wide->end(), body);
  body->eraseFromParent();
  return wide;
}

}  // namespace

void widen(llvm::Function& entry, const Shape& shape) {
  if (shape.width() > 1) Widener(entry, shape).run();
}

}  // namespace mote::kernels::codegen
