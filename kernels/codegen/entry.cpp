// Wraps the code of one particle in the loop, and gives it the parameters, that pipeline.hpp describes.
#include <fmt/format.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <mote/error.hpp>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using ir::Operation;

// A CUDA kernel's parameters may take 32764 bytes.
constexpr int max_gpu_words = 4000;

llvm::Value* special_register(llvm::IRBuilderBase& builder, llvm::Intrinsic::ID id) {
  return builder.CreateZExt(builder.CreateIntrinsic(id, {}, {}), builder.getInt64Ty());
}

llvm::Function& declare_entry(llvm::Function& particle, const Shape& shape, int words) {
  llvm::IRBuilder<> types(particle.getContext());
  std::vector<llvm::Type*> parameters{types.getInt64Ty(), types.getInt64Ty(), types.getPtrTy(), types.getPtrTy()};
  if (shape.gpu) {
    if (words > max_gpu_words) {
      throw Error(fmt::format("a model on a GPU may read {} data arrays and values, but this one reads {}",
                              max_gpu_words, words));
    }
    parameters.insert(parameters.end(), words, types.getInt64Ty());
  } else {
    parameters.push_back(types.getPtrTy());
  }
  auto* entry = llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), parameters, false),
                                       llvm::Function::ExternalLinkage, "", particle.getParent());
  entry->takeName(&particle);
  if (shape.gpu) entry->setCallingConv(llvm::CallingConv::PTX_Kernel);
  return *entry;
}

llvm::Value* read_word(llvm::IRBuilderBase& builder, llvm::Function& entry, const Shape& shape, int position,
                       llvm::Type* type) {
  if (position == tables_word) return entry.getArg(tables_parameter);
  if (shape.gpu) return builder.CreateBitOrPointerCast(entry.getArg(words_parameter + position), type);
  return emit_load(builder, type, entry.getArg(words_parameter), builder.getInt64(position), true);
}

}  // namespace

int count_words(llvm::Module& module) {
  int words = 0;
  for (llvm::Function& function : module) {
    for (const llvm::CallInst* call : calls_of(function, Operation::argument))
      words = std::max(words, ir::id_of(call) + 1);
  }
  return words;
}

llvm::Value* emit_thread_number(llvm::IRBuilderBase& builder) {
  llvm::Value* block = special_register(builder, llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x);
  llvm::Value* first = builder.CreateMul(block, special_register(builder, llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x));
  return builder.CreateAdd(first, special_register(builder, llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x));
}

llvm::Value* emit_thread_count(llvm::IRBuilderBase& builder) {
  llvm::Value* blocks = special_register(builder, llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_x);
  return builder.CreateMul(blocks, special_register(builder, llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x));
}

llvm::Function& loop_over_particles(llvm::Function& particle, const Shape& shape, int words) {
  llvm::Function& entry = declare_entry(particle, shape, words);
  auto* start = llvm::BasicBlock::Create(entry.getContext(), "launch", &entry);
  auto* header = llvm::BasicBlock::Create(entry.getContext(), "particles", &entry);
  llvm::BasicBlock* body = &particle.getEntryBlock();
  entry.splice(entry.end(), &particle);
  particle.eraseFromParent();

  llvm::IRBuilder<> builder(start);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(*body)) {
    if (!llvm::isa<llvm::AllocaInst>(instruction)) continue;
    instruction.moveBefore(*start, start->begin());
    if (instruction.hasMetadata(cleared_at_launch))
      emit_store(builder, &instruction, builder.getInt64(0), builder.getFalse(), builder.getTrue());
  }
  for (llvm::CallInst* call : calls_of(entry, Operation::argument)) {
    replace(call, read_word(builder, entry, shape, ir::id_of(call), call->getType()));
  }
  llvm::Value* begin = entry.getArg(begin_parameter);
  if (shape.gpu) begin = builder.CreateAdd(begin, emit_thread_number(builder));
  llvm::Value* step = shape.gpu ? emit_thread_count(builder) : builder.getInt64(shape.width());
  builder.CreateBr(header);

  builder.SetInsertPoint(header);
  llvm::PHINode* first = builder.CreatePHI(builder.getInt64Ty(), 2);
  first->addIncoming(begin, start);
  const std::vector<llvm::CallInst*> places = calls_of(entry, Operation::particle);
  llvm::Value* place = shape.width() == 1 ? first : emit_lanes_from(builder, first);
  for (llvm::CallInst* call : places) replace(call, place);

  for (llvm::BasicBlock& block : entry) {
    auto* done = llvm::dyn_cast_or_null<llvm::ReturnInst>(block.getTerminator());
    if (done == nullptr) continue;
    done->eraseFromParent();
    llvm::IRBuilder<> latch(&block);
    first->addIncoming(latch.CreateAdd(first, step), &block);
    latch.CreateBr(header);
  }
  auto* exit = llvm::BasicBlock::Create(entry.getContext(), "finished", &entry);
  builder.CreateCondBr(builder.CreateICmpSLT(first, entry.getArg(end_parameter)), body, exit);
  llvm::IRBuilder<>(exit).CreateRetVoid();
  return entry;
}

}  // namespace mote::kernels::codegen
