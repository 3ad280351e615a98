// From a kernel's IR to machine code or PTX.
//
// Each entry point takes (begin, end, workspace, tables) and then the launch's words: behind one pointer on a CPU,
// and as a parameter each on a GPU. It runs the particles [begin, end), and there is at least one.
#pragma once

#include <string>

#include "kernels/backend.hpp"

namespace llvm {
class Module;
}

namespace mote::kernels::codegen {

inline constexpr const char* kernel_name = "kernel";
inline constexpr const char* tabulate_name = "tabulate";

enum class Format : std::uint8_t { object, text };

struct Code {
  std::string bytes;
  Needs needs;
};

Code cpu_code(llvm::Module& module, const CpuTarget& target, Format format);
Code gpu_code(llvm::Module& module);

}  // namespace mote::kernels::codegen
