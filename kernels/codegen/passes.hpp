// The steps of pipeline.cpp, and the few calls that they add to those of ir/operation.hpp.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

#include "ir/operation.hpp"
#include "kernels/codegen/pipeline.hpp"

namespace llvm {
class CallInst;
class Function;
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

namespace mote::kernels::codegen {

// How particles are laid over the hardware: in `vectors` vectors of `lanes` each, whose instructions interleave.
struct Shape {
  int lanes = 1;
  int vectors = 1;
  bool gpu = false;
  // x86 before AVX-512 has no mask registers, and no conversions between doubles and vectors of 64-bit integers.
  bool before_avx512 = false;
  // More than 128 means AVX2 or AVX-512.
  int register_bits = 0;

  [[nodiscard]] int width() const { return lanes * vectors; }
};

// The parameters of an entry point.
enum Parameter : std::uint8_t {
  begin_parameter,
  end_parameter,
  workspace_parameter,
  tables_parameter,
  words_parameter
};
// `mote.argument` reads the address of the tables at this position.
inline constexpr int tables_word = -1;

// calls.cpp

std::vector<llvm::CallInst*> calls_of(llvm::Function& function, ir::Operation operation);
llvm::Value* emit_argument(llvm::IRBuilderBase& builder, int position, llvm::Type* type);
// A `mote.particle` with an operand: `first` in the lowest lane, and one more in each lane after it.
llvm::Value* emit_lanes_from(llvm::IRBuilderBase& builder, llvm::Value* first);
// These take an i1 to and from its byte. A constant load may move anywhere, so its index is valid everywhere.
llvm::Value* emit_load(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* pointer, llvm::Value* index,
                       bool constant = false);
void emit_store(llvm::IRBuilderBase& builder, llvm::Value* pointer, llvm::Value* index, llvm::Value* value,
                llvm::Value* predicate);
// The type that holds `type` in memory.
llvm::Type* stored_type(llvm::Type* type);
// The n for which `index` is clamped to [0, n), if that is at most `short_table`; and else 0.
std::int64_t short_range(const llvm::Value* index);
inline constexpr std::int64_t short_table = 32;
void replace(llvm::CallInst* call, llvm::Value* value);

// memoise.cpp

// Makes each loop whose inputs are the same throughout a launch run once. It needs handles, so it precedes storage.
void memoise_fixed_loops(llvm::Function& kernel);
// The metadata of a one-byte alloca that a launch starts by clearing.
inline constexpr const char* cleared_at_launch = "mote.cleared";

// storage.cpp

// Turns handles into registers, or loads and stores on one alloca for each array. Returns the bytes of the allocas.
std::int64_t assign_storage(llvm::Function& function);

// counters.cpp

// Removes the clamp from each index that the bounds of its loops keep in range. In a matrix of few rows it
// clamps the row instead, which makes that a short index.
void drop_idle_clamps(llvm::Function& function);

// tabulate.cpp

// Moves shared work out of `kernel`, into a new function that fills tables. Notes their size in `needs`.
void tabulate_shared_work(llvm::Function& kernel, Needs& needs);

// simplify.cpp

// Inlines calls, those in the deepest loops first, until the function has `budget` instructions.
void inline_math(llvm::Function& function, std::int64_t budget);
void remove_dead_code(llvm::Function& function);
void remove_unused_functions(llvm::Module& module);
void merge_repeats(llvm::Function& function);
void clean_up(llvm::Module& module);
void hoist_invariants(llvm::Function& function);
// Unrolls short counted loops, which frees their small arrays from memory. For a GPU, where code is cheap to make.
void unroll_loops(llvm::Function& function);
// Instruction selection and register allocation take quadratic time in the length of a block.
void split_long_blocks(llvm::Function& function);

// entry.cpp

// The words that the module reads.
int count_words(llvm::Module& module);
// Replaces the code of one particle with the entry point of the same name.
llvm::Function& loop_over_particles(llvm::Function& particle, const Shape& shape, int words);
// The number of this CUDA thread, and of those in its grid.
llvm::Value* emit_thread_number(llvm::IRBuilderBase& builder);
llvm::Value* emit_thread_count(llvm::IRBuilderBase& builder);

// variation.cpp

using Varying = llvm::DenseSet<const llvm::Value*>;
enum class Arrays : std::uint8_t { unplaced, placed };
// The values that may differ between lanes. Outside an entry point all parameters do.
Varying varying_values(llvm::Function& function, Arrays arrays);
// Replaces `any` of a shared value with that value. With one lane every value is shared.
void fold_shared_any(llvm::Function& function, bool one_lane);
bool is_entry(const llvm::Function& function);

// placement.cpp

// Gives each lane its own elements of the arrays that vary, and moves large arrays to the workspace,
// whose bytes it returns.
std::int64_t place_arrays(llvm::Function& function, const Shape& shape);

// widen.cpp

// Turns what varies into vectors, here and in copies of the functions that are called on such values.
void widen(llvm::Function& entry, const Shape& shape);

// avx512_math.cpp

// The first keeps from inlining the math that the second, after widening, turns into AVX-512 instructions.
void keep_avx512_math(llvm::Module& module);
void use_avx512_math(llvm::Module& module);

// vector_idioms.cpp

// Rewrites the vector operations that LLVM would do one lane at a time, or repack between blocks.
void choose_vector_idioms(llvm::Function& function, const Shape& shape);

// gpu_idioms.cpp

// Spells 64-bit rotations and widening products in 32-bit instructions.
void choose_gpu_idioms(llvm::Function& function);
// Reads doubles from constant memory, where building each in a register would take two instructions.
void pool_constants(llvm::Module& module);

// scalars.cpp

// Turns the `mote.*` calls that are left, which are all on scalars, into instructions.
void lower_scalar_calls(llvm::Function& function, const Shape& shape);

}  // namespace mote::kernels::codegen
