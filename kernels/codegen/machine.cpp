#include "kernels/codegen/machine.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <array>
#include <mote/error.hpp>
#include <mutex>

namespace mote::kernels::codegen {
namespace {

// Optional passes that cost a quarter of the compile time and make kernels no faster. The vectors of a kernel are
// already interleaved, its repeats merged and its invariants hoisted.
constexpr auto idle_passes = std::to_array<llvm::StringLiteral>(
    {"codegenprepare", "loop-reduce", "consthoist", "early-machinelicm", "machinelicm", "machine-cse", "machine-sink",
     "machine-combiner", "machine-scheduler", "post-RA-sched", "early-tailduplication", "tailduplication",
     "partially-inline-libcalls", "x86-domain-reassignment", "x86-execution-domain-fix"});

// LLVM's own switches for these are global, and would reach any other user of LLVM in the process.
class LeanPasses : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr || !llvm::is_contained(idle_passes, info->getPassArgument())) PassManager::add(owned.release());
  }
};

bool avoids_avx512() {
  const std::string bits = llvm::sys::Process::GetEnv("MOTE_VECTOR_BITS").value_or("512");
  if (bits != "256" && bits != "512") throw Error("MOTE_VECTOR_BITS must be 256 or 512, but is `" + bits + "`");
  return bits == "256";
}

}  // namespace

Machine Machine::cpu(const std::string& processor) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  if (!processor.empty()) return {llvm::sys::getProcessTriple(), processor, ""};
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
  // Turning a feature off also turns off those that build on it.
  if (avoids_avx512() && llvm::Triple(llvm::sys::getProcessTriple()).isX86()) features.AddFeature("avx512f", false);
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
  return processor.checkFeatures("+avx2") ? 256 : 128;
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
  const auto passes = is_gpu() ? std::make_unique<llvm::legacy::PassManager>() : std::make_unique<LeanPasses>();
  const auto type = format == Format::text ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
  if (machine_->addPassesToEmitFile(*passes, stream, nullptr, type)) {
    throw Error("cannot write code for " + machine_->getTargetTriple().str());
  }
  passes->run(module);
  return std::string(bytes);
}

}  // namespace mote::kernels::codegen
