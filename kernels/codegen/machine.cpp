#include "kernels/codegen/machine.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <mote/error.hpp>
#include <mutex>

namespace mote::kernels::codegen {

Machine Machine::cpu(const std::string& processor) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  if (!processor.empty()) return {llvm::sys::getProcessTriple(), processor, ""};
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
  return {llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(), features.getString()};
}

Machine Machine::gpu() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  // The oldest architecture that CUDA 13 knows. The driver compiles the PTX for the GPU at hand.
  return {"nvptx64-nvidia-cuda", "sm_75", "+ptx83"};
}

Machine::Machine(const std::string& triple, const std::string& processor, const std::string& features) {
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw Error("cannot compile for " + triple + ": " + problem);
  llvm::TargetOptions options;
  // On a GPU this gives `mul.rn` and `add.rn`, which ptxas does not fuse either.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine_.reset(
      target->createTargetMachine(triple, processor, features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

Machine::~Machine() = default;

bool Machine::is_gpu() const { return machine_->getTargetTriple().isNVPTX(); }

bool Machine::is_x86() const { return machine_->getTargetTriple().isX86(); }

int Machine::vector_bits() const {
  if (!is_x86()) return 128;
  const llvm::MCSubtargetInfo& processor = *machine_->getMCSubtargetInfo();
  if (processor.checkFeatures("+avx512dq,+avx512vl,+avx512bw")) return 512;
  return processor.checkFeatures("+avx") ? 256 : 128;
}

void Machine::adopt(llvm::Module& module) const {
  module.setTargetTriple(machine_->getTargetTriple().str());
  module.setDataLayout(machine_->createDataLayout());
}

std::string Machine::emit(llvm::Module& module, Format format, Effort effort) const {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    function.setDoesNotThrow();
    if (is_x86()) function.addFnAttr("prefer-vector-width", "512");
  }
  machine_->setOptLevel(effort == Effort::full ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None);
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  const auto type = format == Format::text ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
  if (machine_->addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw Error("cannot write code for " + machine_->getTargetTriple().str());
  }
  passes.run(module);
  return std::string(bytes);
}

}  // namespace mote::kernels::codegen
