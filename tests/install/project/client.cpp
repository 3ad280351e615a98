// Runs and checks two models at once, on two threads, while a third compiles code with the program's own LLVM.
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/Target.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mote/mote.hpp>

namespace {

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "it is false that %s\n", claim);
  std::_Exit(1);
}

int answer_from_own_llvm() {
  LLVMLinkInMCJIT();
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMModuleRef module = LLVMModuleCreateWithName("own");
  LLVMValueRef function = LLVMAddFunction(module, "answer", LLVMFunctionType(LLVMInt32Type(), nullptr, 0, 0));
  LLVMBuilderRef builder = LLVMCreateBuilder();
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, "entry"));
  LLVMBuildRet(builder, LLVMConstInt(LLVMInt32Type(), 42, 0));
  LLVMDisposeBuilder(builder);
  LLVMExecutionEngineRef engine = nullptr;
  char* message = nullptr;
  require(LLVMCreateExecutionEngineForModule(&engine, module, &message) == 0, "the program's own JIT starts");
  const int answer = reinterpret_cast<int (*)()>(LLVMGetFunctionAddress(engine, "answer"))();
  LLVMDisposeExecutionEngine(engine);
  return answer;
}

mote::Summary posterior(const char* text) {
  const auto model = mote::Model::from_string(text);
  const mote::Data data{{"y", 3}};
  require(mote::check(model, data).findings.empty(), "the model is sound");
  return mote::run(model, data, {.particles = 50'000, .seed = 1}).summary("x");
}

bool throws_its_own_error() {
  try {
    mote::Model::from_string("x ~");
  } catch (const mote::Error& error) {
    return error.diagnostic().span.line() == 1;
  }
  return false;
}

}  // namespace

int main() {
  const char* const normal = "data y: real\nx ~ Normal(0, 1)\ny ~ Normal(x, 1)\n";
  const char* const binomial = "data y: int in [0, 8]\nx ~ Beta(1, 1)\ny ~ Binomial(8, x)\n";
  auto first = std::async(std::launch::async, posterior, normal);
  auto second = std::async(std::launch::async, posterior, binomial);
  require(answer_from_own_llvm() == 42, "the program's own LLVM works");
  const mote::Summary location = first.get();
  const mote::Summary rate = second.get();

  require(std::abs(location.mean - 1.5) < 5 * location.mcse, "the normal mean is 3 / 2");
  require(std::abs(rate.mean - 0.4) < 5 * rate.mcse, "the binomial rate is 4 / 10");
  require(location.draws == posterior(normal).draws && rate.draws == posterior(binomial).draws,
          "a model gives the same draws alone as beside another");
  require(throws_its_own_error(), "a mote::Error crosses into the program");
}
