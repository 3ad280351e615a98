#include "kernels/codegen/pipeline.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "ir/math.hpp"
#include "kernels/codegen/machine.hpp"
#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

// The scalar instructions up to which a kernel, and a function that it calls, take in the math that they use.
constexpr std::int64_t kernel_budget = 3000;
constexpr std::int64_t function_budget = 600;
// Interleaved vectors hide latency, up to as many as the registers hold, and multiply the code up to this size.
constexpr std::int64_t interleaving_budget = 2800;
// Longer code gets the quick code generator, which takes half the time and gives kernels at a third of the speed.
constexpr std::int64_t optimising_budget = 200'000;
// A CPU thread runs fewer particles in step if their arrays would take more.
constexpr std::int64_t workspace_budget = 2 * max_array_bytes;

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) throw std::logic_error("a kernel's IR is broken: " + problems);
}

bool is_mostly_single(const llvm::Function& function) {
  int balance = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    balance +=
        static_cast<int>(instruction.getType()->isFloatTy()) - static_cast<int>(instruction.getType()->isDoubleTy());
  }
  return balance > 0;
}

Shape choose_shape(const Machine& machine, const llvm::Function& kernel, int width, std::int64_t array_bytes) {
  if (machine.is_gpu()) return {.gpu = true};
  const int lanes = machine.vector_bits() / (is_mostly_single(kernel) ? 32 : 64);
  if (width == 0) {
    const std::int64_t most = machine.vector_bits() == 512 ? 32 / lanes : 4;
    const auto vectors = std::bit_floor<std::uint64_t>(
        std::clamp(interleaving_budget / kernel.getInstructionCount(), std::int64_t{1}, most));
    const auto room = std::bit_floor<std::uint64_t>(workspace_budget / std::max<std::int64_t>(array_bytes, 1));
    width = static_cast<int>(std::min<std::uint64_t>(vectors * lanes, room));
  }
  return {.lanes = std::min(lanes, width),
          .vectors = std::max(1, width / lanes),
          .before_avx512 = machine.is_x86() && machine.vector_bits() < 512,
          .register_bits = machine.vector_bits()};
}

template <class Pass>
void each_function(llvm::Module& module, Pass pass) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) pass(function);
  }
}

void define_functions(llvm::Module& module, Effort effort, bool avx512) {
  remove_unused_functions(module);
  ir::define_math(module);
  if (avx512) keep_avx512_math(module);
  each_function(module, [](llvm::Function& function) {
    if (is_entry(function)) return;
    function.setLinkage(llvm::Function::InternalLinkage);
    // Or a costly call would be hoisted out of the branch that skips it.
    function.removeFnAttr(llvm::Attribute::Speculatable);
    assign_storage(function);
  });
  if (effort == Effort::quick) return;
  inline_math(*module.getFunction(kernel_name), kernel_budget);
  remove_unused_functions(module);
  each_function(module, [](llvm::Function& function) {
    if (!is_entry(function)) inline_math(function, function_budget);
  });
}

Code generate(llvm::Module& module, const Machine& machine, int width, Format format) {
  llvm::Function* kernel = module.getFunction(kernel_name);
  if (kernel == nullptr || kernel->isDeclaration()) throw std::logic_error("a module has no function `kernel`");
  const bool calls_back = !calls_of(*kernel, ir::Operation::callback).empty();
  if (calls_back && machine.is_gpu()) throw std::logic_error("a kernel on a GPU cannot call back");
  const Effort effort = calls_back ? Effort::quick : Effort::full;
  Needs needs{.words = count_words(module)};

  machine.adopt(module);
  if (effort == Effort::full) memoise_fixed_loops(*kernel);
  const std::int64_t array_bytes = assign_storage(*kernel);
  if (effort == Effort::full) drop_idle_clamps(*kernel);
  if (effort == Effort::full) merge_repeats(*kernel);
  if (effort == Effort::full) tabulate_shared_work(*kernel, needs);
  const bool avx512 = effort == Effort::full && machine.vector_bits() == 512;
  define_functions(module, effort, avx512);
  const bool one_lane = width == 1 || calls_back || machine.is_gpu();
  each_function(module, [&](llvm::Function& function) { fold_shared_any(function, one_lane); });
  remove_unused_functions(module);
  if (effort == Effort::full) clean_up(module);
  const Shape shape = choose_shape(machine, *kernel, one_lane ? 1 : width, array_bytes);
  kernel = &loop_over_particles(*kernel, shape, needs.words);
  if (needs.table_rows > 0) loop_over_particles(*module.getFunction(tabulate_name), {.gpu = shape.gpu}, needs.words);
  if (effort == Effort::full) hoist_invariants(*kernel);
  needs.workspace_bytes = place_arrays(*kernel, shape);
  widen(*kernel, shape);
  if (avx512) use_avx512_math(module);
  remove_unused_functions(module);
  each_function(module, [&](llvm::Function& function) { choose_vector_idioms(function, shape); });
  each_function(module, [&](llvm::Function& function) { lower_scalar_calls(function, shape); });
  if (shape.gpu) each_function(module, choose_gpu_idioms);
  if (shape.gpu) each_function(module, unroll_loops);
  each_function(module, remove_dead_code);
  if (shape.gpu) pool_constants(module);
  if (!shape.gpu) each_function(module, split_long_blocks);
  verify(module);
  needs.width = shape.width();
  return {machine.emit(module, format, module.getInstructionCount() > optimising_budget ? Effort::quick : effort),
          needs};
}

}  // namespace

Code cpu_code(llvm::Module& module, const CpuTarget& target, Format format) {
  if (target.width < 0 || (target.width > 0 && (Device::padding() % target.width) != 0)) {
    throw std::invalid_argument("a kernel's width must divide the padding");
  }
  return generate(module, Machine::cpu(target.processor), target.width, format);
}

Code gpu_code(llvm::Module& module) { return generate(module, Machine::gpu(), 1, Format::text); }

}  // namespace mote::kernels::codegen
